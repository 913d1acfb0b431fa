package command

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"sluice/textutil"
)

// Budget is the most that may be spent. A zero part sets no limit.
type Budget struct {
	USD    float64 `json:"usd,omitzero"`
	Tokens int64   `json:"tokens,omitzero"`
}

// String is the budget as --budget takes it: "usd=10,tokens=2000000".
func (b Budget) String() string {
	var parts []string
	if b.USD != 0 {
		parts = append(parts, "usd="+strconv.FormatFloat(b.USD, 'f', -1, 64))
	}
	if b.Tokens != 0 {
		parts = append(parts, "tokens="+strconv.FormatInt(b.Tokens, 10))
	}
	return strings.Join(parts, ",")
}

var (
	budgetWords = regexp.MustCompile(`^(?i)(?:[\t\pZ]*(?:usd|tokens)[\t\pZ]*=[\t\pZ]*[^\s\pZ]+)+`)
	budgetParts = strings.NewReplacer("usd=", " usd=", "tokens=", " tokens=")
)

var budget = Option{
	Long: "budget", Value: "usd=N,tokens=N", Summary: "Set a budget's new total, in dollars, tokens or both",
	example: "usd=10", wanted: "a total such as `usd=10` or `tokens=2000000`", words: budgetWords,
	get: func(c *Command) string { return c.Budget.String() },
	set: func(c *Command, value string) bool {
		for part := range strings.FieldsSeq(budgetParts.Replace(strings.Join(strings.Fields(value), ""))) {
			name, digits, _ := strings.Cut(strings.TrimSuffix(part, ","), "=")
			if name == "tokens" {
				digits = textutil.Ungrouped(digits)
			}
			amount, err := strconv.ParseFloat(strings.TrimPrefix(digits, "$"), 64)
			switch valid := err == nil && amount > 0 && amount < 1e15; {
			case valid && name == "usd":
				c.Budget.USD = amount
			case valid && name == "tokens" && amount == math.Trunc(amount):
				c.Budget.Tokens = int64(amount)
			default:
				return false
			}
		}
		return value != ""
	},
}
