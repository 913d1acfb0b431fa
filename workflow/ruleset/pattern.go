package ruleset

import (
	"regexp"
	"strconv"
	"strings"

	"sluice/lists"
)

// Operator is how a pattern is compared, under GitHub's name for it.
type Operator string

// The operators.
const (
	StartsWith Operator = "starts_with"
	EndsWith   Operator = "ends_with"
	Contains   Operator = "contains"
	Regex      Operator = "regex"
)

var verbs = map[Operator]string{StartsWith: "start with", EndsWith: "end with", Contains: "contain", Regex: "match"}

// Pattern is what a rule asks of a name, an address or a message. It has GitHub's JSON names.
type Pattern struct {
	Operator Operator `json:"operator"`
	Text     string   `json:"pattern"`
	Negate   bool     `json:"negate,omitzero"`
}

// String says what the pattern asks, as in "must start with `feat`".
func (p Pattern) String() string {
	must := "must "
	if p.Negate {
		must = "must not "
	}
	if strings.ContainsAny(p.Text, "`\r\n") {
		return must + verbs[p.Operator] + " " + strconv.Quote(p.Text)
	}
	return must + verbs[p.Operator] + " `" + p.Text + "`" // whole, and with its spaces
}

// Allows reports whether the text meets the pattern; a message must come with its last line end.
// A pattern that Sluice can't read is left for GitHub to judge.
func (p Pattern) Allows(text string) bool {
	switch p.Operator {
	case StartsWith:
		return strings.HasPrefix(text, p.Text) != p.Negate
	case EndsWith:
		return strings.HasSuffix(strings.TrimRight(text, "\n"), p.Text) != p.Negate
	case Contains:
		return strings.Contains(text, p.Text) != p.Negate
	case Regex: // GitHub's are RE2, as Go's are
		matches, err := regexp.MatchString(p.Text, text)
		return err != nil || matches != p.Negate
	}
	return true
}

// Patterns must all be met.
type Patterns []Pattern

// BrokenBy returns the patterns that the text does not meet.
func (patterns Patterns) BrokenBy(text string) Patterns {
	return lists.Keep(patterns, func(p Pattern) bool { return !p.Allows(text) })
}
