package commands

import (
	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// budgetsMeant says which budgets a new total is for: those of the tasks and the workflow that are
// used up. If none is, it is for the tasks' own, and failing those for the workflow's.
func budgetsMeant(r *state.Run, tasks ...*state.Task) (own []*state.Task, shared bool) {
	own, shared = lists.Keep(tasks, func(t *state.Task) bool { return t.Balance().Empty() }), r.Balance().Empty()
	if len(own) == 0 && !shared {
		own = lists.Keep(tasks, func(t *state.Task) bool { return t.Balance().Budget != workflow.Budget{} })
	}
	return own, shared || len(own) == 0
}

// balancesWith returns the task's purse and the workflow's as /continue --budget would leave them.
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
func stillOverBudget(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	total := o.Command.Budget
	own, shared := balancesWith(s.Run, t, total)
	switch {
	case total.USD != 0 && t.Cost.USDUnknown && t.Cost.USD == 0 && t.Balance().Budget.USD == 0 && s.Run.Balance().Budget.USD == 0:
		return step.Refuse("The agent of task %d does not report money, so a budget in dollars could not be kept.", t.ID).
			Try(o.With(func(c *command.Command) {
				c.Budget = workflow.Budget{Tokens: max(total.Tokens, 2*shared.Spent.Tokens, 2*t.Cost.Tokens)}
			}))
	case total.Tokens != 0 && t.Cost.TokensUnknown && t.Cost.Tokens == 0:
		return step.Refuse("The agent of task %d does not report tokens, so a budget in tokens could not be kept.", t.ID).
			Try(o.With(func(c *command.Command) { c.Budget.Tokens = 0 }))
	case (own.Empty() || shared.Empty()) && (total != workflow.Budget{} || t.HeldFor(workflow.BudgetExhausted)):
		return step.Refuse("Task %d needs a higher budget to go on. Give the new total, which includes what has been spent.", t.ID).
			Try(o.With(func(c *command.Command) {
				c.Budget = workflow.Overlaid(workflow.Overlaid(total, own.Enough()), shared.Enough())
			}))
	}
	return nil
}

// withBudget sets a new total once for all the tasks of a command, and then has it act. Afterwards
// the other tasks go on that only the workflow's budget held.
func withBudget(s *step.Step, total workflow.Budget, tasks []*state.Task, act func()) {
	if total == (workflow.Budget{}) {
		act()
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
	act()
	for _, t := range r.Tasks {
		if t.HeldFor(workflow.BudgetExhausted) && !r.Exhausted(t) {
			ContinueTask(s, t, workflow.Invocation{})
		}
	}
}
