package workflow

import (
	"cmp"
	"fmt"
	"math"

	"sluice/workflow/command"
)

// Budget is the most that may be spent. A zero part sets no limit. In an allowance, a negative
// part is one that is used up.
type Budget = command.Budget

// overlaid returns the budget with the parts that the other one sets.
func overlaid(b, other Budget) Budget {
	return Budget{USD: cmp.Or(other.USD, b.USD), Tokens: cmp.Or(other.Tokens, b.Tokens)}
}

// purse is a budget, and what has been spent of it.
type purse struct {
	budget Budget
	spent  Cost
}

func (t *Task) purse() purse {
	p := purse{overlaid(t.Plan.Budget, t.Budget), t.Cost}
	if t.Job != nil {
		p.spent = p.spent.Plus(t.Job.Spent)
	}
	return p
}

func (r *Run) purse() purse {
	p := purse{budget: overlaid(r.Plan.Budget, r.Budget)}
	if p.budget != (Budget{}) {
		for _, t := range r.Tasks {
			p.spent = p.spent.Plus(t.purse().spent)
		}
	}
	return p
}

func left[N int64 | float64](limit, spent N) N {
	switch {
	case limit == 0:
		return 0
	case spent >= limit:
		return -1
	}
	return limit - spent
}

func (p purse) left() Budget {
	return Budget{USD: left(p.budget.USD, p.spent.USD), Tokens: left(p.budget.Tokens, p.spent.Tokens)}
}

// Left is the allowance that remains of a budget.
func Left(budget Budget, spent Cost) Budget { return purse{budget, spent}.left() }

func (p purse) empty() bool { return p.left().USD < 0 || p.left().Tokens < 0 }

// enough returns a total for each part that is used up: twice what has been spent.
func (p purse) enough() (b Budget) {
	if p.left().USD < 0 {
		b.USD = math.Ceil(2 * p.spent.USD)
	}
	if p.left().Tokens < 0 {
		b.Tokens = 2 * p.spent.Tokens
	}
	return b
}

func tighter[N int64 | float64](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// allowance is what an agent of t may still spend, by the task's budget and the workflow's.
func (r *Run) allowance(t *Task) Budget {
	own, shared := t.purse().left(), r.purse().left()
	return Budget{USD: tighter(own.USD, shared.USD), Tokens: tighter(own.Tokens, shared.Tokens)}
}

func (r *Run) exhausted(t *Task) bool { return t.purse().empty() || r.purse().empty() }

func (r *Run) budgetHold(t *Task) *Hold {
	whose, p := "workflow's", r.purse()
	if !p.empty() {
		whose, p = "task's", t.purse()
	}
	spent := fmt.Sprintf("%d of %d tokens", p.spent.Tokens, p.budget.Tokens)
	if p.left().USD < 0 {
		spent = fmt.Sprintf("$%.2f of $%g", p.spent.USD, p.budget.USD)
	}
	return &Hold{Reason: BudgetExhausted, Cause: fmt.Sprintf("The %s budget is used up: %s.", whose, spent),
		Budget: overlaid(t.purse().enough(), r.purse().enough())}
}

// overBudget holds a task whose agent was refused a call, unless the budget has been raised since.
func (s *step) overBudget(t *Task) *Hold {
	if s.run.exhausted(t) {
		return s.run.budgetHold(t)
	}
	s.note(t, Note{Text: interruptedText})
	return nil
}

// Spending is what an agent's job has used so far. Its outcome gives the whole.
type Spending struct {
	Ticket
	Cost Cost `json:"cost"`
}

// apply stops the agents that share a budget, since each was allowed all that was left of it.
func (e Spending) apply(s *step) {
	t := s.task(e.Subject)
	if t == nil || t.Job == nil || t.Job.ID != e.Job || e.Cost.Tokens < t.Job.Spent.Tokens {
		return
	}
	t.Job.Spent = e.Cost
	if !s.run.purse().empty() {
		return
	}
	for _, u := range s.run.Tasks {
		if u.Job != nil && u.Job.Role != "" && !u.Job.Exhausted {
			u.Job.Exhausted = true
			s.emit(Signal{Ticket: Ticket{s.run.Subject(u), u.Job.ID}, Exhausted: true})
		}
	}
}

// pursesSet returns the task's purse and the workflow's as /continue --budget would leave them.
// The new total is for whichever is used up; if neither is, for the task's own budget if it has one.
func (r *Run) pursesSet(t *Task, total Budget) (own, shared purse) {
	own, shared = t.purse(), r.purse()
	forTask := own.empty() || !shared.empty() && own.budget != Budget{}
	if !forTask || shared.empty() {
		shared = purse{overlaid(shared.budget, total), r.Cost()}
	}
	if forTask {
		own.budget = overlaid(own.budget, total)
	}
	return own, shared
}

// stillOverBudget refuses a /continue that would only run into a budget, or sets one that cannot be kept.
func (s *step) stillOverBudget(t *Task, o Order) *refusal {
	total := o.Command.Budget
	own, shared := s.run.pursesSet(t, total)
	switch {
	case total.USD != 0 && t.Cost.USDUnknown && t.Cost.USD == 0 && t.purse().budget.USD == 0 && s.run.purse().budget.USD == 0:
		return refuse("the agent of task %d does not report money, so a budget in dollars could not be kept.", t.ID).
			try(o.with(func(c *command.Command) {
				c.Budget = Budget{Tokens: max(total.Tokens, 2*shared.spent.Tokens, 2*t.Cost.Tokens)}
			}))
	case total.Tokens != 0 && t.Cost.TokensUnknown && t.Cost.Tokens == 0:
		return refuse("the agent of task %d does not report tokens, so a budget in tokens could not be kept.", t.ID).
			try(o.with(func(c *command.Command) { c.Budget.Tokens = 0 }))
	case (own.empty() || shared.empty()) && (total != Budget{} || t.heldFor(BudgetExhausted)):
		return refuse("task %d needs a higher budget to go on. Give the new total, which includes what has been spent.", t.ID).
			try(o.with(func(c *command.Command) { c.Budget = overlaid(overlaid(total, own.enough()), shared.enough()) }))
	}
	return nil
}

// setBudget sets the new total, and lets the other tasks go on that only the workflow's budget held.
func (s *step) setBudget(t *Task, o Order) {
	r := s.run
	if o.Command.Budget == (Budget{}) {
		return
	}
	own, shared := r.pursesSet(t, o.Command.Budget)
	t.Budget, r.Budget = own.budget, shared.budget
	for _, u := range r.Tasks {
		if u != t && u.heldFor(BudgetExhausted) && !r.exhausted(u) {
			s.goOn(u, Order{})
		}
	}
}
