package actions

import (
	"regexp"
	"strings"
)

// An answer is a truth that may be unknown. Its order makes "and" the least of two, and "or" the greatest.
type answer int

const (
	no answer = iota - 1
	maybe
	yes
)

func answerOf(truth bool) answer {
	if truth {
		return yes
	}
	return no
}

// facts are the values of the github context that are known before a workflow starts.
type facts map[string]string

// anyNumber stands for a pull request's number in a fact.
const anyNumber = "\x00"

func eventFacts(e event) facts { return facts{"github.event_name": string(e)} }

func pushFacts(branch string) facts {
	known := eventFacts(push)
	known["github.ref"] = "refs/heads/" + branch
	known["github.event.ref"] = "refs/heads/" + branch
	known["github.head_ref"] = ""
	known["github.base_ref"] = ""
	known["github.ref_name"] = branch
	known["github.ref_type"] = "branch"
	return known
}

func pullFacts(branch, base string) facts {
	known := eventFacts(pullRequest)
	known["github.head_ref"] = branch
	known["github.base_ref"] = base
	known["github.ref"] = "refs/pull/" + anyNumber + "/merge"
	known["github.ref_name"] = anyNumber + "/merge"
	known["github.ref_type"] = "branch"
	return known
}

// mergeFacts are those of a pull request that is closed by its merge. Its ref is then the base's.
func mergeFacts(branch, base string) facts {
	known := pushFacts(base)
	known["github.event_name"] = string(pullRequest)
	known["github.head_ref"] = branch
	known["github.base_ref"] = base
	delete(known, "github.event.ref")
	return known
}

// parseCondition reads a job's "if". Any text around the braces, even a line's end, makes it a string, which is true.
func parseCondition(text string) expression {
	if inner, ok := strings.CutPrefix(text, "${{"); ok && strings.HasSuffix(inner, "}}") {
		text = strings.TrimSuffix(inner, "}}")
	}
	if strings.Contains(text, "${{") {
		return expression{}
	}
	return parseExpression(text)
}

// comparisons take two texts in lower case, since GitHub ignores case.
var comparisons = map[string]func(a, b string) bool{
	"==":         func(a, b string) bool { return a == b },
	"!=":         func(a, b string) bool { return a != b },
	"startswith": strings.HasPrefix,
	"endswith":   strings.HasSuffix,
	"contains":   strings.Contains,
}

func (known facts) decide(e expression) answer {
	switch {
	case e.form == reference && e.text == "false":
		return no
	case e.form == reference && e.text == "true":
		return yes
	case e.form != operation:
		return maybe
	case e.text == "==" && asksForDependabot(e.operands[0], e.operands[1]):
		return no
	case e.text == "!":
		return -known.decide(e.operands[0])
	case e.text == "&&":
		return min(known.decide(e.operands[0]), known.decide(e.operands[1]))
	case e.text == "||":
		return max(known.decide(e.operands[0]), known.decide(e.operands[1]))
	}
	if compare, ok := comparisons[e.text]; ok && len(e.operands) == 2 {
		a, knowsA := known.textOf(e.operands[0])
		b, knowsB := known.textOf(e.operands[1])
		if knowsA && knowsB && !turnsOnNumber(a, b) && !turnsOnNumber(b, a) {
			return answerOf(compare(strings.ToLower(a), strings.ToLower(b)))
		}
	}
	return maybe
}

// asksForDependabot recognizes the usual condition of a job that merges Dependabot's pull requests, which are never Sluice's.
func asksForDependabot(who, name expression) bool {
	return who.form == reference && (who.text == "github.actor" || who.text == "github.event.pull_request.user.login") &&
		name.form == literal && strings.EqualFold(name.text, "dependabot[bot]")
}

func (known facts) textOf(e expression) (text string, ok bool) {
	if e.form == reference {
		text, ok = known[e.text]
		return text, ok
	} else if e.form == operation && e.text == "||" { // the first that is not empty
		if text, ok = known.textOf(e.operands[0]); !ok || text != "" {
			return text, ok
		}
		return known.textOf(e.operands[1])
	}
	return e.text, e.form == literal
}

// turnsOnNumber reports whether a pull request's number in a could decide its comparison with b.
func turnsOnNumber(a, b string) bool {
	return strings.Contains(a, anyNumber) && strings.ContainsAny(b, "0123456789") && !branchOrTag.MatchString(b)
}

var branchOrTag = regexp.MustCompile(`^refs/(heads|tags)/\S*$`)
