package state

import (
	"cmp"
	"fmt"

	"sluice/workflow"
)

func (t *Task) Balance() workflow.Balance {
	p := workflow.Balance{Budget: workflow.Overlaid(t.Plan.Budget, t.Budget), Spent: t.Cost}
	if t.Job() != nil {
		p.Spent = p.Spent.Plus(t.Job().Spent)
	}
	return p
}

func (r *Run) Balance() workflow.Balance {
	p := workflow.Balance{Budget: workflow.Overlaid(r.Plan.Budget, r.Budget)}
	if p.Budget != (workflow.Budget{}) {
		for _, t := range r.Tasks {
			p.Spent = p.Spent.Plus(t.Balance().Spent)
		}
	}
	return p
}

func tighter[N int64 | float64](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// Allowance is what an agent of t may still spend, by the task's budget and the workflow's.
func (r *Run) Allowance(t *Task) workflow.Budget {
	own, shared := t.Balance().Left(), r.Balance().Left()
	return workflow.Budget{USD: tighter(own.USD, shared.USD), Tokens: tighter(own.Tokens, shared.Tokens)}
}

func (r *Run) Exhausted(t *Task) bool { return t.Balance().Empty() || r.Balance().Empty() }

func (r *Run) BudgetHold(t *Task) *workflow.Hold {
	whose, p := "workflow's", r.Balance()
	if !p.Empty() {
		whose, p = "task's", t.Balance()
	}
	spent := fmt.Sprintf("%d of %d tokens", p.Spent.Tokens, p.Budget.Tokens)
	if p.Left().USD < 0 {
		spent = fmt.Sprintf("$%.2f of $%g", p.Spent.USD, p.Budget.USD)
	}
	return &workflow.Hold{Reason: workflow.BudgetExhausted, Cause: fmt.Sprintf("The %s budget is used up: %s.", whose, spent),
		Budget: workflow.Overlaid(t.Balance().Enough(), r.Balance().Enough())}
}

// MoreRounds is by how much Sluice suggests raising a loop's limit.
const MoreRounds = 10
