package rig

import (
	"fmt"
	"regexp"
	"strings"
)

// AtGate waits until a task waits for review.
func (w *World) AtGate(issue, task int) (pull int, check Check) {
	w.T.Helper()
	pull = w.Pull(issue, task)
	return pull, w.AwaitCheck(pull, "Review needed")
}

// NextGate waits until a pull request waits for review at a commit other than the old check's.
func (w *World) NextGate(pull int, old Check) (check Check) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("a new result on #%d", pull), func() bool {
		check = w.Check(pull)
		return check.Commit != old.Commit && strings.HasPrefix(check.Title, "Review needed")
	})
	return check
}

// DeliverAll accepts a run's tasks in order, and returns the files that it delivers.
func (w *World) DeliverAll(issue int, tasks ...int) []string {
	w.T.Helper()
	for _, task := range tasks {
		pull, _ := w.AtGate(issue, task)
		w.Command(pull, "/accept")
	}
	return w.Files(w.Delivered(issue))
}

// CardForm waits for the form of an agent that has ended its turn, and returns the comment's id.
func (w *World) CardForm(pull int) int64 {
	w.T.Helper()
	return w.AwaitComment(pull, "## Decision needed").ID
}

// LiveForm waits for the form of an agent that is still running, and returns the comment's id.
func (w *World) LiveForm(pull int) int64 {
	w.T.Helper()
	return w.AwaitComment(pull, "## Action needed").ID
}

// OnLine is an inline comment for [Person.Review].
func OnLine(path string, line int, body string) Object {
	return Object{"path": path, "line": line, "body": body}
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)\n```")

// RestoreSnapshot runs the line from a thread's latest snapshot notice in a new clone, and returns that clone.
func (w *World) RestoreSnapshot(thread int, words ...string) Clone {
	w.T.Helper()
	notice := w.AwaitComment(thread, append(words, "kept as a snapshot")...)
	clone := w.Clone()
	clone.Git("repack", "-adq") // This leaves only what the branches hold.
	Shell(w.T, clone.Dir, nil, shellBlock.FindStringSubmatch(notice.Body)[1])
	return clone
}

// Outlast returns the pull request's check once done accepts it. A busy machine may run any program
// into a short timeout, so until then each timeout gets the command.
func (w *World) Outlast(pull int, old Check, command string, done func(Check) bool) (check Check) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("#%d to get past its timeouts", pull), func() bool {
		switch check = w.Check(pull); {
		case check.ID == old.ID || check.Status != "completed":
		case done(check):
			return true
		case strings.Contains(check.Summary, "`timeout` of"):
			old = check
			w.Command(pull, command)
		}
		return false
	})
	return check
}
