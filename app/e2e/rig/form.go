package rig

import (
	"fmt"
	"net/http"
	"strings"
)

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

// Tick ticks the boxes whose labels start as given, in one edit of the comment.
func (p Person) Tick(comment int64, labels ...string) {
	p.T.Helper()
	body := p.w.Body(comment)
	for _, label := range labels {
		if !strings.Contains(body, "- [ ] "+label) {
			p.T.Fatalf("there is no empty box %q in:\n%s", label, body)
		}
		body = strings.Replace(body, "- [ ] "+label, "- [x] "+label, 1)
	}
	p.Do(http.MethodPatch, fmt.Sprint("/issues/comments/", comment), Object{"body": body})
}

// FileOf returns a file as a pull request's head has it.
func (c Clone) FileOf(pull int, path string) string {
	c.T.Helper()
	return c.Show(c.Get("/pulls/%d", pull).Get("head.ref").Str, path)
}
