package command

import (
	"regexp"
	"strings"
)

const leadingNumber = `(?:(?:tasks?|t|prs?|pull requests?) ?)?#?\d+(?:(?:\p{Pd}|\.\.)#?\d+)?\b`

var (
	leadingNumbers = regexp.MustCompile(`(?i)^` + leadingNumber + `(?:(?:,? and |,? & |, ?| +)` + leadingNumber + `)*`)
	numberOrRange  = regexp.MustCompile(`\d+(?:(?:\p{Pd}|\.\.)#?\d+)?`)
	afterNumbers   = regexp.MustCompile(`^[ ,:;.!\p{Pd}]*`)
)

// Numbers are what a message starts with, as in "2 please", "#5" or "task 2, 3: why".
type Numbers struct {
	All   []int
	Links bool   // written the way pull requests are
	Alone bool   // nothing else is on their line
	Rest  string // the message without them
}

// Numbers reads the start of a message that may have been meant to name tasks. It finds none if
// the command names its tasks already, or cannot.
func (c Command) Numbers() Numbers {
	spec, _ := lookup(c.Name)
	if spec.Target == NoTask || len(c.IDs) > 0 || c.Name == Answer || c.Name == Confirm { // their numbers are options
		return Numbers{}
	}
	text := trimGap(c.Message)
	head := leadingNumbers.FindString(text)
	rest := afterNumbers.ReplaceAllString(text[len(head):], "")
	next, _ := cutWord(rest)
	n := Numbers{Links: strings.ContainsAny(head, "#pP"), Alone: next == "", Rest: trimMessage(rest)}
	for _, word := range numberOrRange.FindAllString(head, -1) {
		n.All = append(n.All, onlyIDs(word)...)
	}
	return n
}

// onlyIDs reads a line such as "2", "#2, 3" or "task 2". It returns nil if there is anything else on it.
func onlyIDs(line string) []int {
	line = strings.TrimSpace(line)
	if ids, length := looseIDs(line); length == len(line) {
		return ids
	}
	r := reader{spec: Spec{Target: ManyTasks}, place: OnIssue, rest: line}
	for r.readIDs() {
	}
	if trimGap(r.rest) != "" {
		return nil
	}
	return distinct(r.IDs)
}

// TakesSelector reports whether the command can name other tasks on a task's pull request.
func (n Name) TakesSelector() bool {
	spec, _ := lookup(n)
	return spec.Target == ManyTasks
}
