package commands

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

func canContinue(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	c, loop := o.Command, t.CurrentLoop()
	switch {
	case !t.Continuable():
		return s.RefuseInState(t, "so there is nothing to continue")
	case t.Hold().NeedsApprover() && !s.MayDecide(o.Origin):
		return s.RefuseNonApprover()
	case stillOverBudget(s, t, o) != nil:
		return stillOverBudget(s, t, o)
	case c.MaxRounds != 0 && loop == nil:
		return step.Refuse("Task %d is not in a loop, so `--max-rounds` does not apply.", t.ID).
			Try(o.With(func(c *command.Command) { c.MaxRounds = 0 }))
	case t.HeldFor(workflow.NoProgress) && c.Message == "":
		return step.Refuse("The loop of task %d makes no progress, which more rounds alone would not change. Give the lead an instruction.", t.ID).
			Try(o.With(func(c *command.Command) { c.Message = "WHAT TO DO DIFFERENTLY" }))
	case (c.MaxRounds != 0 || t.HeldFor(workflow.LoopCeiling)) && c.MaxRounds <= loop.Rounds:
		return step.Refuse("The loop of task %d has come to round %d, so it needs a higher limit to go on.", t.ID, loop.Rounds).
			Try(o.With(func(c *command.Command) { c.MaxRounds = loop.Rounds + state.MoreRounds }))
	}
	return nil
}

// ContinueTask continues t in its session, with fresh attempts.
func ContinueTask(s *step.Step, t *state.Task, o workflow.Invocation) {
	continueAfter(s, t, t.Hold(), o)
}

// explainHold tells the agent what it needs to know of the hold that is being lifted.
func explainHold(s *step.Step, t *state.Task, hold *workflow.Hold) {
	switch hold.Reason {
	case workflow.RetriesExhausted:
		if hold.Red != "" {
			s.Run.WorkspaceOf(t).Repairs = 1 // its note is waiting, and this is the first of the fresh attempts
			return
		}
		stage := t.CurrentStage()
		t.ReturnTo(t.StageIndex(stage.ReturnTo))
		task.InstructStage(s, t, workflow.Instruction{Text: prompt.FailedCheck(stage, hold)})
	case workflow.AgentFailed, workflow.Timeout, workflow.PushRefused, workflow.MergeConflict, workflow.BudgetExhausted:
		if t.Started() && len(t.Agent.Instructions) == 0 {
			task.InstructStage(s, t, workflow.Instruction{Text: prompt.Resumed(hold)})
		}
	default:
	}
}

// continueAfter continues t, and tells its agent of the hold unless that is nil.
func continueAfter(s *step.Step, t *state.Task, hold *workflow.Hold, o workflow.Invocation) {
	c := o.Command
	if c.MaxRounds != 0 {
		t.CurrentLoop().MaxRounds = c.MaxRounds
	}
	if t.Halting() {
		t.Job().Then = nil
		if c.Message != "" && t.Plan.HasAgent() {
			tell(s, t, o)
		}
		return
	}
	if conflict := s.Run.Conflict(t.Conflict()); conflict != nil {
		run.RetryConflict(s, conflict, c.Message)
		return
	}
	t.RenewAttempts()
	t.Output.Previews = slices.DeleteFunc(t.Output.Previews, func(p workflow.Preview) bool { return p.State == workflow.PreviewFailed })
	if hold != nil {
		explainHold(s, t, hold)
	}
	if c.Message != "" {
		task.SendBack(s, t, t.FeedbackStage(), state.Instructed, o)
	} else {
		task.Advance(s, t)
	}
}

// cannotRetarget says why a /continue cannot send the delivery to the default branch.
func cannotRetarget(s *step.Step, o workflow.Invocation) *step.Refusal {
	switch r := s.Run; {
	case !o.Command.Retarget:
		return nil
	case !s.MayDecide(o.Origin):
		return s.RefuseNonApprover()
	case !r.AwaitsTarget() || r.Workspace.Base == s.Issue.Repo.DefaultBranch:
		return step.Refuse("`--retarget` is for a run whose `baseRef` has been deleted: it delivers to the default branch instead.").
			Try(o.With(func(c *command.Command) { c.Retarget = false }))
	}
	return nil
}

// continueWithTarget does what /continue means for the hold that it lifts.
func continueWithTarget(s *step.Step, lifted *workflow.Hold, retarget bool) {
	r := s.Run
	switch {
	case retarget:
		r.Workspace.Base, r.Target.Moved = s.Issue.Repo.DefaultBranch, true
		run.ProbeAgain(s)
		run.Update(s)
	case !lifted.AboutTarget():
	case lifted.Reason == workflow.BaseDeleted:
		r.Target.Moved = true
	default:
		run.Update(s)
	}
}

func cannotLeaveQueue(s *step.Step, o workflow.Invocation) *step.Refusal {
	if o.Command.Now && s.Run.Position.MayStart {
		return step.Refuse("`--now` is for a workflow that waits in a queue, and this one does not.").
			Try(o.With(func(c *command.Command) { c.Now = false }))
	}
	return nil
}

// leaveQueue lets the run go on as if it had no queue. Those behind it move up.
func leaveQueue(s *step.Step) {
	r := s.Run
	r.Position = workflow.Position{MayStart: true}
	s.Emit(effect.Departure{Queue: r.Plan.Queue, Issue: s.Issue.Number, Run: r.Name})
}
