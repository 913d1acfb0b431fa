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

// budgetsMeant says which budgets a new total is for: those of the tasks and the workflow that are
// used up. If none is, it is for the tasks' own, and failing those for the workflow's.
func (r *Run) budgetsMeant(tasks ...*Task) (own []*Task, shared bool) {
	own, shared = keep(tasks, func(t *Task) bool { return t.purse().empty() }), r.purse().empty()
	if len(own) == 0 && !shared {
		own = keep(tasks, func(t *Task) bool { return t.purse().budget != Budget{} })
	}
	return own, shared || len(own) == 0
}

// pursesSet returns the task's purse and the workflow's as /continue --budget would leave them.
func (r *Run) pursesSet(t *Task, total Budget) (own, shared purse) {
	own, shared = t.purse(), r.purse()
	tasks, forRun := r.budgetsMeant(t)
	if forRun {
		shared = purse{overlaid(shared.budget, total), r.Cost()}
	}
	if len(tasks) > 0 {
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

// withBudget sets a new total once for all the tasks of a command, and then has it act. Afterwards
// the other tasks go on that only the workflow's budget held.
func (s *step) withBudget(total Budget, tasks []*Task, act func()) {
	if total == (Budget{}) {
		act()
		return
	}
	r := s.run
	own, shared := r.budgetsMeant(tasks...)
	for _, t := range own {
		t.Budget = overlaid(t.Budget, total)
	}
	if shared {
		r.Budget = overlaid(r.Budget, total)
	}
	act()
	for _, t := range r.Tasks {
		if t.heldFor(BudgetExhausted) && !r.exhausted(t) {
			s.goOn(t, Order{})
		}
	}
}

// canPay refuses to start an agent beside t that could not make a single call.
func (s *step) canPay(t *Task) *refusal {
	if !s.run.exhausted(t) {
		return nil
	}
	hold, raise := s.run.budgetHold(t), s.on(t, command.Continue)[0]
	if !t.continuable() && !t.purse().empty() {
		raise = command.Command{Name: command.Continue, Workflow: true}
	}
	raise.Budget = hold.Budget
	return refuse("%s So no agent can start.", hold.Cause).try(raise)
}
