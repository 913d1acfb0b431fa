package workflow

import (
	"slices"

	"sluice/workflow/command"
)

// loopAtHand returns the loop that t is in or would go back to, or nil.
func (t *Task) loopAtHand() *Loop {
	if stage := t.feedbackStage(); t.Plan.Stages[stage].Kind == LoopStage {
		return &t.Stages[stage].Loop
	}
	return nil
}

func (s *step) canContinue(t *Task, o Order) *refusal {
	c, loop := o.Command, t.loopAtHand()
	switch {
	case !t.continuable():
		return s.unfit(t, "so there is nothing to continue")
	case t.Hold.needsApprover() && !s.mayDecide(o.Origin):
		return s.notApprover()
	case s.stillOverBudget(t, o) != nil:
		return s.stillOverBudget(t, o)
	case c.MaxRounds != 0 && loop == nil:
		return refuse("task %d is not in a loop, so `--max-rounds` does not apply.", t.ID).
			try(o.with(func(c *command.Command) { c.MaxRounds = 0 }))
	case t.heldFor(NoProgress) && c.Message == "":
		return refuse("The loop of task %d makes no progress, which more rounds alone would not change. Give the lead an instruction.", t.ID).
			try(o.with(func(c *command.Command) { c.Message = "WHAT TO DO DIFFERENTLY" }))
	case (c.MaxRounds != 0 || t.heldFor(LoopCeiling)) && c.MaxRounds <= loop.Rounds:
		return refuse("The loop of task %d has come to round %d, so it needs a higher limit to go on.", t.ID, loop.Rounds).
			try(o.with(func(c *command.Command) { c.MaxRounds = loop.Rounds + MoreRounds }))
	}
	return nil
}

// goOn continues t in its session, with fresh attempts.
func (s *step) goOn(t *Task, o Order) {
	c, hold := o.Command, t.Hold
	if c.MaxRounds != 0 {
		t.loopAtHand().MaxRounds = c.MaxRounds
	}
	if t.halting() {
		t.Job.Then, t.Halted = "", nil
		if c.Message != "" && t.Plan.hasAgent() {
			s.tell(t, o)
		}
		return
	}
	if conflict := find(s.run.Conflicts, func(c *Conflict) bool { return c.Branch == t.Conflict }); conflict != nil {
		s.retryConflict(conflict, c.Message)
		return
	}
	t.renewAttempts()
	t.Previews = slices.DeleteFunc(t.Previews, func(p Preview) bool { return p.State == PreviewFailed })
	if hold != nil {
		s.explainHold(t, hold)
	}
	if c.Message != "" {
		s.sendBack(t, t.feedbackStage(), Instructed, o)
	} else {
		s.advance(t)
	}
}

// explainHold tells the agent what it needs to know of the hold that is being lifted.
func (s *step) explainHold(t *Task, hold *Hold) {
	switch hold.Reason {
	case RetriesExhausted:
		if hold.Red != "" {
			*s.run.repairs(t) = 1 // its note is waiting, and this is the first of the fresh attempts
			return
		}
		stage := t.CurrentStage()
		t.returnTo(t.stageIndex(stage.ReturnTo))
		s.note(t, Note{Text: failedCheckText(stage, hold)})
	case AgentFailed, Timeout, PushRefused, MergeConflict, BudgetExhausted:
		if t.Started() && len(t.Notes) == 0 {
			s.note(t, Note{Text: resumedText(hold)})
		}
	default:
	}
}
