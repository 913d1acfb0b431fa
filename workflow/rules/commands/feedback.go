package commands

import (
	"cmp"
	"strings"
	"unicode"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

func canSendBack(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	switch {
	case t.Updates():
		return step.Refuse("Task %d only merges `%s` in, so it has no work to review.", t.ID, s.Run.Workspace.Base).
			Try(inv.With(func(c *command.Command) { c.Name, c.IDs, c.Code = command.RequestChanges, nil, "" }))
	case !t.Started() && t.Job() == nil && (!t.FollowsUp() || inv.Command.Name != command.RequestChanges):
		return notStarted(s, t, inv)
	}
	return nil
}

func requestChanges(s *step.Step, t *state.Task, inv workflow.Invocation) {
	if t.HeldFor(workflow.RetriesExhausted) {
		explainHold(s, t, t.Hold()) // the agent has not seen the last failure
	}
	task.SendBack(s, t, t.FeedbackStage(), state.ChangesRequested, inv)
}

func rework(s *step.Step, t *state.Task, inv workflow.Invocation) {
	startOver(s, t, inv)
	task.SendBack(s, t, 0, state.Reworked, inv)
}

// startOver rolls t back and forgets its sessions, but none of the feedback.
func startOver(s *step.Step, t *state.Task, inv workflow.Invocation) {
	task.AddRollback(s, t, inv.Origin, inv.Command.Code == command.CodeDiscard)
	t.Output.LeftOut, t.Output.Reviews, t.Agent.Files, t.Work.Unfinished = nil, nil, "", nil
	t.Route.Stages, t.Agent.Sessions, t.Agent.Instructions, t.Output.Account, t.Work.LastRound = state.FreshStages(t.Plan), nil, nil, workflow.Account{}, ""
}

func rollsBack(c command.Command) bool {
	return c.Code == command.CodeSnapshot || c.Code == command.CodeDiscard
}

func canRevise(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	if t.Gate() == state.GateRevised && !rollsBack(inv.Command) {
		return s.RefuseInState(t, "and is already yours: push to `"+t.Workspace.Branch+"`")
	}
	return canSendBack(s, t, inv)
}

// revise hands t over to a person: it goes to its own gate, past any stages that are left.
func revise(s *step.Step, t *state.Task, inv workflow.Invocation) {
	if rollsBack(inv.Command) {
		startOver(s, t, inv)
	}
	task.WithdrawForms(t)
	t.Route.TakenOver, t.Work.UpdateDue, t.Route.At, t.Agent.Instructions = true, false, len(t.Route.Stages), nil
	task.Advance(s, t)
}

// destination splits the message of /goto into a stage that t has reached and the reason.
// A stage's name can have spaces, so the longest name that fits wins.
func destination(t *state.Task, message string) (stage int, why string) {
	stage = -1
	for n, candidate := range t.Plan.Stages {
		size := len(candidate.Name)
		if len(message) < size || !strings.EqualFold(message[:size], candidate.Name) || stage >= 0 && size < len(t.Plan.Stages[stage].Name) {
			continue
		}
		if rest := strings.TrimLeft(message[size:], ":,"); rest == "" || strings.TrimLeftFunc(rest, unicode.IsSpace) != rest {
			stage, why = n, strings.TrimSpace(rest)
		}
	}
	return stage, why
}

func canGoto(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	if refused := canSendBack(s, t, inv); refused != nil {
		return refused
	}
	stage, why := destination(t, inv.Command.Message)
	if stage >= 0 && stage <= t.Route.At {
		return nil
	}
	refused := step.Refuse("Task %d has no stage of that name.", t.ID)
	if stage >= 0 {
		refused = step.Refuse("Task %d has not come to stage `%s` yet, and `/goto` only goes back.", t.ID, t.Plan.Stages[stage].Name)
	} else {
		_, why, _ = strings.Cut(inv.Command.Message, " ")
	}
	for _, reached := range t.Plan.Stages[:min(t.Route.At+1, len(t.Route.Stages))] {
		refused.Try(inv.With(func(c *command.Command) { c.Message = strings.TrimSpace(reached.Name + " " + why) }))
	}
	return refused
}

func goTo(s *step.Step, t *state.Task, inv workflow.Invocation) {
	stage, why := destination(t, inv.Command.Message)
	inv.Command.Message = why
	task.SendBack(s, t, stage, state.SentBack, inv)
	// The reason is for the first agent that the route now comes to, which need not be this stage's.
	if inv.HasWords() && !t.Plan.Stages[stage].HasAgent() && nextAgentStage(t) >= 0 {
		task.InstructWithFeedback(s, t)
	}
}

// nextAgentStage finds the agent that t comes to before any gate, or returns -1.
func nextAgentStage(t *state.Task) int {
	for n := t.Route.At; n < len(t.Route.Stages) && t.Plan.Stages[n].Kind != plan.GateStage; n++ {
		if t.Plan.Stages[n].HasAgent() {
			return n
		}
	}
	return -1
}

// needsFollowUp reports whether a command asks for changes to a delivery that no task could take.
func needsFollowUp(r *state.Run, inv workflow.Invocation, here workflow.TaskID) bool {
	c := inv.Command
	return workflow.AsksForChanges(c.Name) && here == 0 && len(c.IDs) == 0 && r.TakesFollowUps() && currentFollowUp(r, c.Name) == nil
}

func judgeFollowUp(s *step.Step, inv workflow.Invocation) (func(), *step.Refusal) {
	r, c := s.Run, inv.Command
	switch own := r.Own(); {
	case c.Name == command.Rework && len(own) == 1:
		return func() { redo(s, inv) }, nil
	case c.Name == command.Rework:
		return nil, step.Refuse("The delivery holds the accepted work of several tasks, which no rework takes back. Ask for changes to it, "+
			"or edit the workflow in #%d and say `/submit --resume` there.", s.Issue.Number).
			Try(inv.With(func(c *command.Command) { c.Name, c.Code = command.RequestChanges, "" }), step.SubmitResume)
	case !asksForSomething(s, inv) && r.LastAgentTask() == nil:
		return nil, step.Refuse("What needs to change? Say so in a comment or a review, and a follow-up task takes it up.").
			Try(inv.With(func(c *command.Command) { c.Message = "WHAT TO CHANGE" }))
	}
	return func() {
		t := run.FollowUpWithAgent(s, plan.ForFeedback, "Address the review by "+inv.Origin.By)
		task.SendBack(s, t, t.FeedbackStage(), state.ChangesRequested, inv)
	}, nil
}

// redo adds the follow-up that starts a one-task workflow afresh. Its rollback waits for its start.
func redo(s *step.Step, inv workflow.Invocation) {
	r := s.Run
	t := run.FollowUpLike(s, cmp.Or(r.LastAgentTask(), r.Tasks[0]), plan.ForFeedback, r.Tasks[0].Plan.Title)
	t.Work.Rollbacks = []state.Rollback{task.RollbackFor(inv.Origin, r.Integration.Head, inv.Command.Code == command.CodeDiscard)}
	task.SendBack(s, t, 0, state.Reworked, inv)
}

// judgeUpdate has the run take its target branch in. On a task's own pull request that task then does too.
func judgeUpdate(s *step.Step, inv workflow.Invocation, here workflow.TaskID) (func(), *step.Refusal) {
	r, open, t := s.Run, s.Run.OpenUpdate(), s.Run.Task(here)
	if r.Single() {
		t = r.Tasks[0]
	}
	alsoTask := t != nil && !t.OnIntegration() && t.State() == state.Review
	switch {
	case r.Ended():
		return nil, s.RefuseDecided(inv, nil)
	case r.Pending != nil:
		return nil, decisionWaits(r, inv)
	case r.Integration.Start == "":
		return nil, step.Refuse("The run has not begun. It will start from `%s` as that is then.", r.Plan.BaseRef).Try(step.ShowStatus)
	case r.AwaitsTarget():
		return nil, step.Refuse("`%s` has been deleted, so there is nothing to merge in. Restore it, or deliver to the default branch.", r.Workspace.Base).
			Try(command.Command{Name: command.Continue}, command.Command{Name: command.Continue, Retarget: true})
	case open != nil && open.AwaitsContinue():
		return nil, s.RefuseInState(open, "and it is the one that merges `"+r.Workspace.Base+"` in")
	case open != nil && !alsoTask:
		return nil, step.Refuse("Task %d is already going to merge `%s` in.", open.ID, r.Workspace.Base).Try(step.ShowStatus)
	case r.Single() && !t.Over() && t.State() != state.Review && !r.Hold.AboutTarget():
		return nil, s.RefuseInState(t, "and the only task of a workflow takes `/update` once it waits for review")
	}
	return func() {
		run.Update(s)
		if alsoTask {
			run.UpdateTaskNext(s, t)
		}
	}, nil
}
