package workflow

import (
	"cmp"
	"math"
	"time"

	"sluice/workflow/command"
)

// Cost is what agents have used. Money is known only where every round reported it.
type Cost struct {
	Time          time.Duration `json:"time,omitzero"`
	Tokens        int64         `json:"tokens,omitzero"`
	USD           float64       `json:"usd,omitzero"`
	TokensUnknown bool          `json:"tokensUnknown,omitzero"` // some round did not say
	USDUnknown    bool          `json:"usdUnknown,omitzero"`
}

// Plus adds two costs.
func (c Cost) Plus(o Cost) Cost {
	return Cost{c.Time + o.Time, c.Tokens + o.Tokens, c.USD + o.USD,
		c.TokensUnknown || o.TokensUnknown, c.USDUnknown || o.USDUnknown}
}

// Budget is the most that may be spent. A zero part sets no limit. In an allowance, a negative
// part is one that is used up.
type Budget = command.Budget

// Overlaid returns the budget with the parts that the other one sets.
func Overlaid(b, other Budget) Budget {
	return Budget{USD: cmp.Or(other.USD, b.USD), Tokens: cmp.Or(other.Tokens, b.Tokens)}
}

// Tighter returns the allowance that keeps within both.
func Tighter(a, b Budget) Budget {
	return Budget{USD: tighter(a.USD, b.USD), Tokens: tighter(a.Tokens, b.Tokens)}
}

func tighter[N int64 | float64](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// Balance is a budget, and what has been spent of it.
type Balance struct {
	Budget Budget
	Spent  Cost
}

// Left returns the allowance that remains.
func (b Balance) Left() Budget {
	return Budget{USD: remainder(b.Budget.USD, b.Spent.USD), Tokens: remainder(b.Budget.Tokens, b.Spent.Tokens)}
}

// Empty reports whether any part of the budget is used up.
func (b Balance) Empty() bool { return UsedUp(b.Left()) }

// UsedUp reports whether any part of an allowance is.
func UsedUp(allowance Budget) bool { return allowance.USD < 0 || allowance.Tokens < 0 }

// Half returns what work ahead may still take of an allowance, having spent so much already: in all, no more than it leaves.
func Half(allowance Budget, spent Cost) Budget {
	left := Left(allowance, spent)
	return Budget{USD: left.USD / 2, Tokens: cmp.Or(left.Tokens/2, left.Tokens)}
}

// Enough returns a total for each part that is used up: twice what has been spent.
func (b Balance) Enough() (total Budget) {
	if b.Left().USD < 0 {
		total.USD = math.Ceil(2 * b.Spent.USD)
	}
	if b.Left().Tokens < 0 {
		total.Tokens = 2 * b.Spent.Tokens
	}
	return total
}

func remainder[N int64 | float64](limit, spent N) N {
	switch {
	case limit == 0:
		return 0
	case spent >= limit:
		return -1
	}
	return limit - spent
}

// Left is the allowance that remains of a budget.
func Left(budget Budget, spent Cost) Budget { return Balance{budget, spent}.Left() }
