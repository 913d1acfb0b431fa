package rig

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/standin"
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

// CommentOnLine starts a review thread, and returns its comment.
func (p Person) CommentOnLine(pull int, path string, line int, body string) gjson.Result {
	p.T.Helper()
	comment := OnLine(path, line, body)
	comment["commit_id"] = p.w.Head(pull)
	return p.Do(http.MethodPost, fmt.Sprint("/pulls/", pull, "/comments"), comment)
}

// ReplyUnder answers in the review thread that starts with a comment, and returns the reply.
func (p Person) ReplyUnder(pull int, first gjson.Result, body string) gjson.Result {
	p.T.Helper()
	return p.Do(http.MethodPost, fmt.Sprint("/pulls/", pull, "/comments/", first.Get("id").Int(), "/replies"), Object{"body": body})
}

// AwaitReplyUnder waits until Sluice has answered with all the words in the review thread that starts with a comment.
func (w *World) AwaitReplyUnder(pull int, first gjson.Result, words ...string) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("a reply in the thread with %q", words), func() bool {
		return slices.ContainsFunc(w.List("/pulls/%d/comments", pull), func(c gjson.Result) bool {
			return c.Get("in_reply_to_id").Int() == first.Get("id").Int() && c.Get("user.login").Str == standin.BotLogin && Has(c.Get("body").Str, words...)
		})
	})
}

// Resolve resolves the review thread that starts with a comment.
func (p Person) Resolve(pull int, first gjson.Result) {
	p.T.Helper()
	owner, name, _ := strings.Cut(p.w.GitHub.FullName(), "/")
	_, found := p.send(http.MethodPost, p.w.GitHub.GraphQLURL, Object{"query": fmt.Sprintf(
		`{repository(owner:%q name:%q){pullRequest(number:%d){reviewThreads(first:100){nodes{id comments(first:1){nodes{id}}}}}}}`, owner, name, pull)})
	thread := found.Get(fmt.Sprintf(`data.repository.pullRequest.reviewThreads.nodes.#(comments.nodes.0.id==%q).id`, first.Get("node_id").Str))
	_, reply := p.send(http.MethodPost, p.w.GitHub.GraphQLURL, Object{"query": fmt.Sprintf(`mutation{resolveReviewThread(input:{threadId:%q}){thread{id}}}`, thread.Str)})
	if reply.Get("errors").Exists() {
		p.T.Fatalf("resolving a thread: %s", reply.Raw)
	}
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
