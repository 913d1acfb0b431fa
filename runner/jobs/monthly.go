package jobs

import (
	"context"
	"fmt"

	"sluice/runner/spend"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// monthly is one of the operator's budgets for a month, and whose it is.
type monthly struct {
	workflow.Balance
	whose string
}

func (a *attempt) repoBudget() workflow.Budget {
	return a.Settings.RepoBudget(a.home.Repo.FullName())
}

func (a *attempt) hasMonthlyBudget() bool {
	return a.Settings.MonthlyBudget != workflow.Budget{} || a.repoBudget() != workflow.Budget{}
}

// monthlyAllowance tells the other jobs what this one has spent, and returns what is left of the month's budgets.
// It returns a hold if one is used up, or can't be measured for the agent.
func (a *attempt) monthlyAllowance(ctx context.Context, agent plan.Agent, spent workflow.Cost) (left workflow.Budget, _ *workflow.Hold, err error) {
	if !a.hasMonthlyBudget() {
		return left, nil, nil
	}
	now := a.GitHub.Now()
	if err := (spend.Running{At: now, Repo: a.home.Repo.ID, Cost: spent}).Report(ctx, a.Queue, a.queued.ID); err != nil {
		return left, nil, err
	}
	month, err := spend.SoFar(ctx, a.Queue, now)
	if err != nil {
		return left, nil, err
	}
	meters := a.Settings.Operator().MetersOf(agent)
	for _, m := range []monthly{
		{workflow.Balance{Budget: a.repoBudget(), Spent: month.Repos[a.home.Repo.ID]}, "this repository"},
		{workflow.Balance{Budget: a.Settings.MonthlyBudget, Spent: month.Server}, "the server"},
	} {
		if a.ahead.confined() { // it leaves as much as it takes
			m.Budget, m.Spent = workflow.Half(m.Left(), a.ahead.spent.Plus(spent)), workflow.Cost{}
		}
		hold := &workflow.Hold{Reason: workflow.BudgetExhausted, Monthly: true}
		switch measured := meters.Measured(m.Budget); {
		case m.Empty() && a.ahead.confined():
			hold.Cause = "Work ahead has used its half of a monthly budget."
		case m.Empty(): // it gives no figures, since the server's are about other repositories too
			a.Log.Warn("a monthly budget is used up", "of", m.whose, "repo", a.home.Repo.FullName())
			hold.Cause = fmt.Sprintf("The budget of %s for %s is used up. Only Sluice's operator can raise it.", m.whose, now.UTC().Month())
		case m.Budget != workflow.Budget{} && measured == workflow.Budget{}:
			hold.Cause = fmt.Sprintf("The monthly budget of %s can't be measured for the agent `%s`. Sluice's operator has to give it in a unit that the agent reports for its model.", m.whose, agent.Name)
		default:
			left = workflow.Tighter(left, meters.Measured(m.Left()))
			continue
		}
		return left, hold, nil
	}
	return left, nil, nil
}

// leaveMonthlyBudget follows the job's outcome, which adds its cost to the month's sums.
func (a *attempt) leaveMonthlyBudget(ctx context.Context) {
	if !a.hasMonthlyBudget() {
		return
	}
	if err := spend.Ended(ctx, a.Queue, a.queued.ID); err != nil {
		a.Log.Warn("a job's spend counts twice against the monthly budget, for a day", "job", a.queued.ID, "error", err)
	}
}
