package commands

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

func canContinue(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	c, loop := inv.Command, t.CurrentLoop()
	switch {
	case !t.Continuable():
		return s.RefuseInState(t, "so there is nothing to continue")
	case t.Hold().NeedsApprover() && !s.Run.MayDecide(inv.Origin):
		return s.RefuseNonApprover()
	case t.HeldFor(workflow.BudgetExhausted) && t.Hold().Monthly && c.Budget != workflow.Budget{}:
		return step.Refuse("Task %d waits for a monthly budget, which only Sluice's operator can raise, so `--budget` does not apply.", t.ID).
			Try(inv.With(func(c *command.Command) { c.Budget = workflow.Budget{} }))
	case stillOverBudget(s, t, inv) != nil:
		return stillOverBudget(s, t, inv)
	case c.MaxRounds != 0 && loop == nil:
		return step.Refuse("Task %d is not in a loop, so `--max-rounds` does not apply.", t.ID).
			Try(inv.With(func(c *command.Command) { c.MaxRounds = 0 }))
	case t.HeldFor(workflow.NoProgress) && !inv.HasWords():
		return step.Refuse("The loop of task %d makes no progress, which more rounds alone would not change. Give the lead an instruction.", t.ID).
			Try(inv.With(func(c *command.Command) { c.Message = "WHAT TO DO DIFFERENTLY" }))
	case (c.MaxRounds != 0 || t.HeldFor(workflow.LoopCeiling)) && c.MaxRounds <= loop.Rounds:
		return step.Refuse("The loop of task %d has come to round %d, so it needs a higher limit to go on.", t.ID, loop.Rounds).
			Try(inv.With(func(c *command.Command) { c.MaxRounds = loop.Rounds + state.MoreRounds }))
	}
	return nil
}

// ContinueTask continues t in its session, with fresh attempts.
func ContinueTask(s *step.Step, t *state.Task, inv workflow.Invocation) {
	continueAfter(s, t, t.Hold(), inv)
}

// explainHold tells the agent what it needs to know of the hold that is being lifted.
func explainHold(s *step.Step, t *state.Task, hold *workflow.Hold) {
	switch hold.Reason {
	case workflow.RetriesExhausted:
		if hold.Red != "" {
			s.Run.WorkspaceOf(t).Repairs = 1 // its instruction is waiting, and this is the first of the fresh attempts
			return
		}
		stage := t.CurrentStage()
		t.ReturnTo(t.StageIndex(stage.ReturnTo))
		task.InstructStage(s, t, prompt.FailedCheck(stage, hold))
	case workflow.AgentFailed, workflow.Timeout, workflow.PushRefused, workflow.MergeConflict, workflow.BudgetExhausted:
		if t.Started() && len(t.Agent.Instructions) == 0 {
			task.InstructStage(s, t, prompt.Resumed(hold))
		}
	default:
	}
}

// continueAfter continues t, and tells its agent of the hold unless that is nil.
func continueAfter(s *step.Step, t *state.Task, hold *workflow.Hold, inv workflow.Invocation) {
	c := inv.Command
	if c.MaxRounds != 0 {
		t.CurrentLoop().MaxRounds = c.MaxRounds
	}
	if t.Halting() {
		t.Job().Then = nil
		if inv.HasWords() && t.Plan.HasAgent() {
			tell(s, t, inv)
		}
		return
	}
	if conflict := s.Run.Conflict(t.Conflict()); conflict != nil {
		run.RetryConflict(s, conflict, inFull(inv).Text)
		return
	}
	t.RenewAttempts()
	t.Output.Previews = slices.DeleteFunc(t.Output.Previews, func(p workflow.Preview) bool { return p.State == workflow.PreviewFailed })
	if hold != nil {
		explainHold(s, t, hold)
	}
	if inv.HasWords() {
		task.SendBack(s, t, t.FeedbackStage(), state.Instructed, inv)
	} else {
		task.Advance(s, t)
	}
}

// cannotRetarget says why a /continue cannot send the delivery to the default branch.
func cannotRetarget(s *step.Step, inv workflow.Invocation) *step.Refusal {
	switch r := s.Run; {
	case !inv.Command.Retarget:
		return nil
	case !s.Run.MayDecide(inv.Origin):
		return s.RefuseNonApprover()
	case !r.AwaitsTarget() || r.Workspace.Base == s.Issue.Repo.DefaultBranch:
		return step.Refuse("`--retarget` is for a run whose `baseRef` has been deleted: it delivers to the default branch instead.").
			Try(inv.With(func(c *command.Command) { c.Retarget = false }))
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

func cannotLeaveQueue(s *step.Step, inv workflow.Invocation) *step.Refusal {
	if inv.Command.Now && s.Run.Position.MayStart {
		return step.Refuse("`--now` is for a workflow that waits in a queue, and this one does not.").
			Try(inv.With(func(c *command.Command) { c.Now = false }))
	}
	return nil
}

// leaveQueue lets the run go on as if it had no queue. Those behind it move up.
func leaveQueue(s *step.Step) {
	r := s.Run
	r.Position = workflow.Position{MayStart: true}
	s.Emit(effect.Departure{Queue: r.Plan.Queue, Issue: s.Issue.Number, Run: r.Name})
}

// budgetsMeant says which budgets a new total is for: those of the tasks and the workflow that are
// used up. If none is, it is for the tasks' own, and failing those for the workflow's.
func budgetsMeant(r *state.Run, tasks ...*state.Task) (own []*state.Task, shared bool) {
	own, shared = lists.Keep(tasks, func(t *state.Task) bool { return t.Balance().Empty() }), r.Balance().Empty()
	if len(own) == 0 && !shared {
		own = lists.Keep(tasks, func(t *state.Task) bool { return t.Balance().Budget != workflow.Budget{} })
	}
	return own, shared || len(own) == 0
}

// balancesWith returns the task's balance and the workflow's as /continue --budget would leave them.
func balancesWith(r *state.Run, t *state.Task, total workflow.Budget) (own, shared workflow.Balance) {
	own, shared = t.Balance(), r.Balance()
	tasks, forRun := budgetsMeant(r, t)
	if forRun {
		shared = workflow.Balance{Budget: workflow.Overlaid(shared.Budget, total), Spent: r.Cost()}
	}
	if len(tasks) > 0 {
		own.Budget = workflow.Overlaid(own.Budget, total)
	}
	return own, shared
}

// stillOverBudget refuses a /continue that would only run into a budget, or sets one that cannot be kept.
func stillOverBudget(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	total := inv.Command.Budget
	own, shared := balancesWith(s.Run, t, total)
	switch {
	case total.USD != 0 && t.Cost.USDUnknown && t.Cost.USD == 0 && t.Balance().Budget.USD == 0 && s.Run.Balance().Budget.USD == 0:
		return step.Refuse("The agent of task %d does not report money, so a budget in dollars could not be kept.", t.ID).
			Try(inv.With(func(c *command.Command) {
				c.Budget = workflow.Budget{Tokens: max(total.Tokens, 2*shared.Spent.Tokens, 2*t.Cost.Tokens)}
			}))
	case total.Tokens != 0 && t.Cost.TokensUnknown && t.Cost.Tokens == 0:
		return step.Refuse("The agent of task %d does not report tokens, so a budget in tokens could not be kept.", t.ID).
			Try(inv.With(func(c *command.Command) { c.Budget.Tokens = 0 }))
	case (own.Empty() || shared.Empty()) && (total != workflow.Budget{} || t.HeldFor(workflow.BudgetExhausted)):
		return step.Refuse("Task %d needs a higher budget to go on. Give the new total, which includes what has been spent.", t.ID).
			Try(inv.With(func(c *command.Command) {
				c.Budget = workflow.Overlaid(workflow.Overlaid(total, own.Enough()), shared.Enough())
			}))
	}
	return nil
}

// withBudget sets a new total once for all the tasks of a command, and then carries it out. Afterwards
// the other tasks go on that only the workflow's budget held.
func withBudget(s *step.Step, total workflow.Budget, tasks []*state.Task, do func()) {
	if total == (workflow.Budget{}) {
		do()
		return
	}
	r := s.Run
	own, shared := budgetsMeant(r, tasks...)
	for _, t := range own {
		t.Budget = workflow.Overlaid(t.Budget, total)
	}
	if shared {
		r.Budget = workflow.Overlaid(r.Budget, total)
	}
	do()
	for _, t := range r.Tasks {
		if t.Ahead != nil && t.Ahead.Stop == state.StopBudget {
			t.Ahead.Stop = ""
		}
		if t.HeldFor(workflow.BudgetExhausted) && !t.Hold().Monthly && !r.Exhausted(t) {
			ContinueTask(s, t, workflow.Invocation{})
		}
	}
}
