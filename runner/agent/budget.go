package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"sluice/config"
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
func (r *run) admit(models []string) error {
	if err := r.admitPrices(models); err != nil {
		return err
	}
	if r.profile.reportsPrices && r.turn.Allowance.USD != 0 {
		r.cost.await(r.model.Completed())
	}
	if r.overBudget() {
		return ErrBudget
	}
	return nil
}

// isPriced reports whether what the agent says of a model's cost is more than a guess.
func (r *run) isPriced(model string) bool {
	return !r.profile.reportsPrices || config.ClaudeKnowsPrice(r.settings.Provider.Kind, model)
}

// ownLimit is the allowance in dollars that the agent may enforce by its own prices.
func (r *run) ownLimit() float64 {
	if !r.isPriced(r.turn.Model) {
		return 0
	}
	return r.turn.Allowance.USD
}

// admitPrices keeps a guessed price out of the cost. A budget in dollars can't then be kept, so the call is refused,
// unless the turn's own model was known to have no price and tokens limit it.
func (r *run) admitPrices(models []string) error {
	for _, model := range models {
		if r.isPriced(model) {
			continue
		}
		if allowance := r.turn.Allowance; allowance.USD != 0 && (allowance.Tokens == 0 || r.isPriced(r.turn.Model)) {
			return fmt.Errorf("the model %.100q has no known price, so the budget in usd can't be kept: "+
				"use a model that has one, or a budget only in tokens", model)
		}
		if r.cost.distrust() && r.turn.Allowance.USD != 0 {
			r.log.logEvent(fmt.Sprintf("The model %.100q has no known price, so only the budget's tokens limit this turn.", model))
		}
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
