package agent

import (
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"sluice/workflow"
)

// ErrBudget ends a turn whose agent would have gone on with nothing left of its allowance.
var ErrBudget = errors.New("the budget is used up")

// spent is the turn's cost so far.
func (r *run) spent() (cost workflow.Cost) {
	cost.USD, _ = r.cost.usd()
	if r.model != nil {
		cost.Tokens, _ = r.model.Tokens()
	}
	return cost
}

func (r *run) reportSpent() {
	if r.turn.Spent != nil {
		r.turn.Spent(r.spent())
	}
}

func (r *run) overBudget() bool {
	select {
	case <-r.turn.Exhausted:
		return true
	default:
		left := workflow.Left(r.turn.Allowance, r.spent())
		return left.USD < 0 || left.Tokens < 0
	}
}

// admit refuses the agent's next call to its model if the budget is used up.
func (r *run) admit() error {
	if r.profile.reportsPrices && r.turn.Allowance.USD != 0 {
		r.cost.await(r.model.Completed())
	}
	if r.overBudget() {
		return ErrBudget
	}
	return nil
}

// onUpdate handles a session update. The calls of an agent without a gateway can't be seen, so such an agent
// is stopped at its first action after the budget is used up.
func (r *run) onUpdate(update gjson.Result) {
	if update.Get("sessionUpdate").String() == "usage_update" {
		r.cost.report(update.Get("cost"))
	} else if r.model == nil && r.overBudget() {
		r.stop(ErrBudget)
	}
}

// stopWhenExhausted stops an agent without a gateway, since it could go on spending without any update.
func (r *run) stopWhenExhausted(ctx context.Context) {
	select {
	case <-r.turn.Exhausted:
		r.stop(ErrBudget)
	case <-ctx.Done():
	}
}
