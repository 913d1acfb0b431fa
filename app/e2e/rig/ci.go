package rig

import "net/http"

// CI acts as the repository's own CI.
func (w *World) CI() Person {
	return Person{T: w.T, w: w, Login: "github-actions[bot]", token: w.GitHub.CIToken}
}

// Head is the commit that a pull request is at.
func (w *World) Head(pull int) string { return w.Get("/pulls/%d", pull).Get("head.sha").Str }

// FailStatus sets a commit status to failure.
func (w *World) FailStatus(commit, context, description string) {
	w.T.Helper()
	w.CI().Do(http.MethodPost, "/statuses/"+commit, Object{"state": "failure", "context": context, "description": description})
}
