package task

import (
	"fmt"
	"slices"

	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/plan"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// Advance takes t to whatever its route has next.
func Advance(s *step.Step, t *state.Task) {
	if !t.OnIntegration() || s.Run.Single() {
		s.Run.Retire(&s.Run.WorkspaceOf(t).Pull, workflow.PullClosed)
	}
	switch stage := t.CurrentStage(); {
	case !t.Started():
		SetStatus(s, t, state.StatusBlocked)
	case s.Run.Pending != nil: // the workflow's decision comes before anything automatic
		SetStatus(s, t, state.StatusQueued)
	case len(t.OpenForms()) > 0:
		SetStatus(s, t, state.StatusAsking)
	case len(t.Work.Rollbacks) > 0 || t.Work.UpdateDue:
		SetStatus(s, t, state.StatusQueued)
	case stage == nil || stage.Kind == plan.GateStage:
		arrive(s, t)
	case stage.Kind == plan.LoopStage:
		advanceLoop(s, t)
	default:
		SetStatus(s, t, state.StatusQueued)
	}
}

// arrive brings t to a gate: a stage's, or its own at the end of the route.
func arrive(s *step.Step, t *state.Task) {
	if last := t.LastAgentStage(); len(t.Agent.Instructions) > 0 && last >= 0 {
		t.ReturnTo(last) // somebody spoke after the agent's last turn
		Advance(s, t)
		return
	}
	if t.Plan.RequirePreview && !t.Route.TakenOver && !previewReady(s, t) {
		return
	}
	if gate := GateFor(s, t); gate != "" {
		SetStatus(s, t, state.StatusReview(gate))
	} else {
		Decide(s, t, workflow.Decision{Verdict: workflow.Accept, At: s.Now, Commit: t.Work.Head.Commit})
	}
}

// GateFor says why t must wait for review, if it must.
func GateFor(s *step.Step, t *state.Task) state.Gate {
	r := s.Run
	switch {
	case t.CurrentStage() != nil:
		return state.GateOfStage
	case t.Route.TakenOver:
		return state.GateRevised
	case t.Plan.OnlyReviews(): // it has no work to accept
		return ""
	case t.ZeroOutput() && !t.Shares() && !t.OnlyAnswers():
		return state.GateZeroOutput
	case slices.ContainsFunc(t.Output.LeftOut, workflow.LeftOut.Lost):
		return state.GateLoss
	case t.HasFindings():
		return state.GateFindings
	case t.Output.Account.ReviewRequest != "":
		return state.GateRequested
	case slices.ContainsFunc(t.Criteria(), func(c state.Criterion) bool { return c.Status != state.Met }):
		return state.GateCriteria
	case t.OnlyAnswers():
		return ""
	case t.Plan.Gated || r.Single() && r.Plan.Gated:
		return state.GateSetting
	case (r.Rules.Own.AppendOnly || r.OnPersonsPull()) && r.CIWait(t) != nil: // no marker could be taken off where the work goes next
		return state.GateOwnBranch
	}
	return ""
}

// maxIdleRounds is how many rounds in a row may change nothing.
const maxIdleRounds = 2

// advanceLoop lets the loop go on, unless the lead wants a round that it may not have.
func advanceLoop(s *step.Step, t *state.Task) {
	switch loop := t.Route.Stages[t.Route.At].Loop; {
	case loop.Assignment != "" && loop.Idle >= maxIdleRounds:
		Hold(s, t, &workflow.Hold{Reason: workflow.NoProgress, Output: loop.Assignment,
			Cause: fmt.Sprintf("The last %d rounds changed no file, and the lead wants another.", loop.Idle)})
	case loop.Assignment != "" && loop.Rounds >= loop.MaxRounds:
		Hold(s, t, &workflow.Hold{Reason: workflow.LoopCeiling, Output: loop.Assignment,
			Cause: fmt.Sprintf("The loop has used all %d of its rounds, and the lead wants another.", loop.MaxRounds)})
	default:
		SetStatus(s, t, state.StatusQueued)
	}
}

// previewReady reports whether t's head has its preview. If not, t waits for it or is held.
func previewReady(s *step.Step, t *state.Task) bool {
	switch preview := t.Preview(); {
	case preview != nil && preview.State == workflow.PreviewReady:
		return true
	case preview != nil && preview.State == workflow.PreviewFailed:
		Hold(s, t, &workflow.Hold{Reason: workflow.EnvironmentUnavailable,
			Cause: fmt.Sprintf("The preview of `%s` failed to deploy to `%s`.", t.Work.Head.Commit.Short(), preview.Environment)})
	case s.Run.CIWait(t) != nil: // the time for a preview counts from CI's release
		SetStatus(s, t, state.StatusReview(state.GateCI))
	case !t.AwaitsPreview():
		SetStatus(s, t, state.StatusPreview)
		s.Emit(effect.AwaitPreview{Overdue: event.PreviewOverdue{Subject: s.Run.Subject(t), Epoch: t.Epoch, Round: t.Route.Round}})
	}
	return false
}
