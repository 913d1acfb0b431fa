package state

import (
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/textutil/hostrule"
	"sluice/workflow"
)

// Balance returns the task's own budget and what it has spent, including its running jobs.
func (t *Task) Balance() workflow.Balance {
	b := workflow.Balance{Budget: workflow.Overlaid(t.Plan.Budget, t.Budget), Spent: t.Cost}
	for _, j := range []*Job{t.job, t.aheadJob} {
		if j != nil {
			b.Spent = b.Spent.Plus(j.Spent)
		}
	}
	return b
}

// Balance returns the workflow's budget, and what its tasks have spent. Without a budget nothing is added up.
func (r *Run) Balance() workflow.Balance {
	b := workflow.Balance{Budget: workflow.Overlaid(r.Plan.Budget, r.Budget)}
	if b.Budget != (workflow.Budget{}) {
		for _, t := range r.Tasks {
			b.Spent = b.Spent.Plus(t.Balance().Spent)
		}
	}
	return b
}

// Allowance is what an agent of t may still spend, by the task's budget and the workflow's.
func (r *Run) Allowance(t *Task) workflow.Budget {
	return workflow.Tighter(t.Balance().Left(), r.Balance().Left())
}

// Exhausted reports whether t's budget or the workflow's is used up.
func (r *Run) Exhausted(t *Task) bool { return t.Balance().Empty() || r.Balance().Empty() }

// BudgetHold returns the hold for a task that is [Run.Exhausted].
func (r *Run) BudgetHold(t *Task) *workflow.Hold {
	whose, b := "workflow's", r.Balance()
	if !b.Empty() {
		whose, b = "task's", t.Balance()
	}
	spent := fmt.Sprintf("%d of %d tokens", b.Spent.Tokens, b.Budget.Tokens)
	if b.Left().USD < 0 {
		spent = fmt.Sprintf("$%.2f of $%g", b.Spent.USD, b.Budget.USD)
	}
	return &workflow.Hold{Reason: workflow.BudgetExhausted, Cause: fmt.Sprintf("The %s budget is used up: %s.", whose, spent),
		Budget: workflow.Overlaid(t.Balance().Enough(), r.Balance().Enough())}
}

// Hosts returns the hosts that the run's steps may reach.
func (r *Run) Hosts() []string { return slices.Concat(r.Plan.Policy.AllowHosts, r.AllowedHosts) }

// NotAllowed returns those of the refused hosts that /allow would open. Any other has a private address,
// or has been allowed since.
func (r *Run) NotAllowed(refused []string) []string {
	allowed := r.Hosts()
	return lists.Keep(refused, func(host string) bool { return !hostrule.Covers(allowed, host) })
}

// RefusedHosts lists what the run was refused, first what its holds name.
func (r *Run) RefusedHosts() []string {
	held, all := r.Hold.RefusedHosts(), []string(nil)
	for _, t := range r.Tasks {
		held, all = lists.Union(held, t.Hold().RefusedHosts()...), lists.Union(all, t.Output.RefusedHosts...)
	}
	return lists.Union(held, all...)
}
