package rig

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"sluice/standin"
)

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID       int64
	By, Body string
}

// Comments lists a thread's comments, oldest first.
func (w *World) Comments(thread int) (comments []Comment) {
	for _, c := range w.List("/issues/%d/comments", thread) {
		comments = append(comments, Comment{c.Get("id").Int(), c.Get("user.login").Str, c.Get("body").Str})
	}
	return comments
}

// Said lists Sluice's comments on a thread that have all the words.
func (w *World) Said(thread int, words ...string) []Comment {
	return slices.DeleteFunc(w.Comments(thread), func(c Comment) bool { return c.By != standin.BotLogin || !Has(c.Body, words...) })
}

// Has reports whether the text has all the words.
func Has(text string, words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// AwaitComment waits for a comment of Sluice's that has all the words, and returns the latest.
func (w *World) AwaitComment(thread int, words ...string) Comment {
	w.T.Helper()
	return w.AwaitCommentAfter(thread, 0, words...)
}

// AwaitCommentAfter is AwaitComment for a comment that is newer than the given one.
func (w *World) AwaitCommentAfter(thread int, after int64, words ...string) (latest Comment) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("a comment on #%d with %q", thread, words), func() bool {
		if said := w.Said(thread, words...); len(said) > 0 {
			latest = said[len(said)-1]
		}
		return latest.ID > after
	})
	return latest
}

// Body returns a comment's text as it is now.
func (w *World) Body(comment int64) string {
	return w.Get("/issues/comments/%d", comment).Get("body").Str
}

// AwaitBody waits until a comment has all the words, and returns its text.
func (w *World) AwaitBody(comment int64, words ...string) (body string) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("comment %d to have %q", comment, words), func() bool {
		body = w.Body(comment)
		return Has(body, words...)
	})
	return body
}

// AwaitStatus waits until the issue's status comment has all the words, and returns it.
func (w *World) AwaitStatus(issue int, words ...string) string {
	w.T.Helper()
	return w.AwaitComment(issue, append(words, "## Sluice: ")...).Body
}

// AwaitLabel waits until Sluice's one label on the issue is "sluice: " and the phase.
func (w *World) AwaitLabel(issue int, phase string) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("#%d to be labelled %s", issue, phase), func() bool {
		labels := w.Get("/issues/%d", issue).Get(`labels.#(name%"sluice: *")#.name`).Array()
		return len(labels) == 1 && labels[0].Str == "sluice: "+phase
	})
}

// pullMarker is in the body of each of Sluice's pull requests. It has the issue, the run and the task.
var pullMarker = regexp.MustCompile(`<!-- sluice:pull (\d+)/[\d-]+/(\d+) -->`)

// FindPull returns the number of the latest pull request of an issue's task, or zero.
// Task 0 stands for the delivery.
func (w *World) FindPull(issue, task int) int {
	for _, thread := range w.List("/issues?state=all&direction=desc") { // far smaller than the list of pull requests
		marker := pullMarker.FindStringSubmatch(thread.Get("body").Str)
		if marker != nil && marker[1] == fmt.Sprint(issue) && marker[2] == fmt.Sprint(task) && thread.Get("pull_request").Exists() {
			return int(thread.Get("number").Int())
		}
	}
	return 0
}

// Pull waits for a task's pull request, and returns its number.
func (w *World) Pull(issue, task int) (number int) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("the pull request of task %d of #%d", task, issue), func() bool {
		number = w.FindPull(issue, task)
		return number != 0
	})
	return number
}

// Delivery waits for the delivery pull request, and returns its number.
func (w *World) Delivery(issue int) int {
	w.T.Helper()
	return w.Pull(issue, 0)
}

// Delivered waits until the delivery pull request is ready to merge, and returns its number.
func (w *World) Delivered(issue int) int {
	w.T.Helper()
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Accepted")
	Eventually(w.T, "the delivery to be out of draft", func() bool { return !w.Get("/pulls/%d", pull).Get("draft").Bool() })
	return pull
}

// AwaitPull waits until a pull request is "merged", or "closed" without that.
func (w *World) AwaitPull(pull int, want string) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("#%d to be %s", pull, want), func() bool {
		found := w.Get("/pulls/%d", pull)
		if found.Get("merged").Bool() {
			return want == "merged"
		}
		return found.Get("state").Str == want
	})
}

// Head is the commit that a pull request is at.
func (w *World) Head(pull int) string { return w.Get("/pulls/%d", pull).Get("head.sha").Str }

// Card is a pull request's body.
func (w *World) Card(pull int) string { return w.Get("/pulls/%d", pull).Get("body").Str }

// AwaitCard waits until a pull request's body has all the words.
func (w *World) AwaitCard(pull int, words ...string) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("the card of #%d to have %q", pull, words), func() bool { return Has(w.Card(pull), words...) })
}

// Files lists the paths in a pull request's diff.
func (w *World) Files(pull int) (paths []string) {
	for _, file := range w.List("/pulls/%d/files", pull) {
		paths = append(paths, file.Get("filename").Str)
	}
	slices.Sort(paths)
	return paths
}

// Check is Sluice's check on a pull request's head.
type Check struct {
	ID                                        int64
	Commit, Status, Conclusion, Title, LogURL string
	Summary, Text                             string
}

// Check returns the check on the pull request's present head, or the zero value.
func (w *World) Check(pull int) Check {
	run := w.Get("/commits/%s/check-runs", w.Head(pull)).Get(`check_runs.#(name%"sluice/*")#|#(name!="sluice/config")`)
	return Check{
		ID: run.Get("id").Int(), Commit: run.Get("head_sha").Str, Status: run.Get("status").Str, Conclusion: run.Get("conclusion").Str,
		Title: run.Get("output.title").Str, LogURL: run.Get("details_url").Str,
		Summary: run.Get("output.summary").Str, Text: run.Get("output.text").Str,
	}
}

// AwaitCheck waits until the title of the check on the pull request's head starts as given.
func (w *World) AwaitCheck(pull int, title string) Check {
	w.T.Helper()
	return w.AwaitNewCheck(pull, Check{}, title)
}

// AwaitNewCheck is AwaitCheck for a check run other than an earlier one.
func (w *World) AwaitNewCheck(pull int, old Check, title string) (check Check) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("the check %q on #%d", title, pull), func() bool {
		check = w.Check(pull)
		return check.ID != old.ID && strings.HasPrefix(check.Title, title)
	})
	return check
}

// Log fetches the page behind a check's link.
func (w *World) Log(check Check) string {
	w.T.Helper()
	status, page := FetchPage(w.T, check.LogURL)
	if status != http.StatusOK {
		w.T.Fatalf("reading %s: status %d", check.LogURL, status)
	}
	return html.UnescapeString(page)
}

// AwaitLog waits until the log of a pull request's task has all the words.
func (w *World) AwaitLog(pull int, words ...string) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprintf("the log of #%d to have %q", pull, words), func() bool {
		check := w.Check(pull)
		return check.ID != 0 && Has(w.Log(check), words...)
	})
}

// CountCalls counts the App's requests so far whose "METHOD path" has all the words.
func (w *World) CountCalls(words ...string) (count int) {
	for _, call := range w.GitHub.Calls() {
		if Has(call.Method+" "+call.Path, words...) {
			count++
		}
	}
	return count
}
