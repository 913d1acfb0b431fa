package workflow

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// TaskID names a task within its workflow. Zero stands for the workflow itself.
type TaskID int

// Subject is a task of a run or, with no task, its workflow.
type Subject struct {
	Run  string `json:"run"`
	Task TaskID `json:"task,omitzero"`
}

// Gesture is the way in which a person gave a command.
type Gesture string

// The gestures.
const (
	ByComment Gesture = "comment"
	ByReview  Gesture = "review"
	ByButton  Gesture = "button"
	ByTick    Gesture = "tick"
	ByMerging Gesture = "merge"
	ByClosing Gesture = "close"
	ByLabel   Gesture = "label" // opening a labelled issue, or labelling it
	ByEditing Gesture = "edit"
)

// Origin says who did something, where and when.
type Origin struct {
	Gesture Gesture   `json:"gesture"`
	ID      string    `json:"id"`            // the same whenever the same act is reported
	Node    string    `json:"node,omitzero"` // what can carry a reaction
	URL     string    `json:"url,omitzero"`
	Thread  int       `json:"thread,omitzero"` // zero for a button
	By      string    `json:"by"`
	Writer  bool      `json:"writer,omitzero"`
	Team    string    `json:"team,omitzero"`   // of the approvers, which they are in
	At      time.Time `json:"at"`              // by GitHub's clock
	Commit  Commit    `json:"commit,omitzero"` // what a review, button or merge was about
	Epoch   int       `json:"epoch,omitzero"`  // of a button's check

	Threads []ReviewThread `json:"threads,omitzero"` // of a review's inline comments
	Under   int64          `json:"under,omitzero"`   // the review thread in which it was said, and is answered
}

// ActID is the [Origin.ID] of an act: the same whenever the same act is reported.
func ActID[ID int64 | string](gesture Gesture, id ID) string { return fmt.Sprint(gesture, "/", id) }

// HasLogin reports whether the login is listed. GitHub ignores its letter case.
func HasLogin(logins []string, login string) bool {
	return slices.ContainsFunc(logins, func(other string) bool { return strings.EqualFold(other, login) })
}

// IsTeam reports whether a name is ORG/SLUG, and so no login.
func IsTeam(name string) bool { return strings.Contains(name, "/") }
