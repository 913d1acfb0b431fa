package view

import (
	"testing"
	"time"

	"sluice/workflow"
)

func TestUnknownCostIsNeverZero(t *testing.T) {
	for want, c := range map[string]workflow.Cost{
		"":                               {},
		"1s":                             {Time: time.Millisecond},
		"2h 5m · 2.5M tokens · $12.50":   {Time: 125 * time.Minute, Tokens: 2_500_000, USD: 12.5},
		"900 tokens · under $0.01":       {Tokens: 900, USD: 0.001},
		"tokens unknown · price unknown": {TokensUnknown: true, USDUnknown: true},
		"12k tokens + unknown · $1.00 + unknown": {Tokens: 12_000, USD: 1, TokensUnknown: true, USDUnknown: true},
	} {
		if got := cost(c); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
