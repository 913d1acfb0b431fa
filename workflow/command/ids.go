package command

import "strings"

// AsOnIssue reads a first line of the message that is nothing but ids as the command's tasks. On a
// task's pull request the parser has taken it for text. It reports false if there is no such line.
func (c Command) AsOnIssue() (Command, bool) {
	spec, _ := lookup(c.Name)
	if spec.Target == NoTask || len(c.IDs) > 0 || c.Name == Answer || c.Name == Confirm { // their numbers are options
		return c, false
	}
	first, below, _ := strings.Cut(c.Message, "\n")
	c.IDs, c.Message, c.Workflow = onlyIDs(first), trimMessage(below), false
	return c, len(c.IDs) > 0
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
