package workflow

import (
	"slices"
	"time"
)

// Commit is a git commit id.
type Commit string

// Short is the id as people read it.
func (c Commit) Short() string { return string(c[:min(len(c), 7)]) }

// Head is the tip of a branch, and when it got there by GitHub's clock.
type Head struct {
	Commit   Commit    `json:"commit"`
	At       time.Time `json:"at"`
	Previous Commit    `json:"previous,omitzero"`
	Replaced Commit    `json:"replaced,omitzero"` // a commit with the same files, whose place and time it has taken
}

// Advance moves the head. A commit that it is at already keeps its earlier time.
func (h *Head) Advance(commit Commit, at time.Time) {
	if commit != h.Commit {
		*h = Head{Commit: commit, At: at, Previous: h.Commit}
	}
}

// Replace puts a commit with the same files in the place of old, if that is the head.
func (h *Head) Replace(old, replacement Commit) {
	if h.Commit == old {
		h.Commit, h.Replaced = replacement, old
	}
}

// Snapshot is work that was taken off its branch and kept. It is a branch, or a stored bundle if GitHub refused
// that.
type Snapshot struct {
	Branch string `json:"branch,omitzero"`
	Bundle string `json:"bundle,omitzero"`
	Commit Commit `json:"commit"`
}

// BundledCommit is a commit that exists only as a bundle in Sluice's storage.
type BundledCommit struct {
	Commit Commit `json:"commit"`
	Bundle string `json:"bundle"`
	// Flagged says that GitHub has found a secret in it, or in the work that it came from.
	Flagged bool `json:"flagged,omitzero"`
}

// IsFlagged reports whether there is such a commit, and it is flagged.
func (c *BundledCommit) IsFlagged() bool { return c != nil && c.Flagged }

// ChangeKind says what happened to a file.
type ChangeKind string

// The kinds of change to a file.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Removed  ChangeKind = "removed"
	Renamed  ChangeKind = "renamed"
)

// FileChange is one file of a diff.
type FileChange struct {
	Path    string     `json:"path"`
	From    string     `json:"from,omitzero"` // the old path of a renamed file
	Kind    ChangeKind `json:"kind"`
	Added   int        `json:"added,omitzero"`
	Removed int        `json:"removed,omitzero"`
	Binary  bool       `json:"binary,omitzero"`
}

// Clash is a merge that git could not make: Theirs into Ours, which merge cleanly in order.
type Clash struct {
	Ours   []Commit `json:"ours"`
	Theirs Commit   `json:"theirs"`
	Paths  []string `json:"paths"`
}

// Sides returns the commits of a clash in an order that does not depend on who met it.
func (c Clash) Sides() []Commit {
	return slices.Sorted(slices.Values(append([]Commit{c.Theirs}, c.Ours...)))
}
