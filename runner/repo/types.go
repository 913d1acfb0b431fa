// Package repo is Sluice's git layer: a mirror of each repository, merges and pushes made in
// that mirror, and tasks' checkouts with what `setup` made for them. It knows no workflow rules.
//
// Everything it keeps on disk is a cache, and everything is safe for concurrent use, except that
// a Checkout belongs to one job at a time.
package repo

import (
	"context"
	"errors"
	"time"

	"sluice/workflow"
)

// Remote is where a repository really lives.
type Remote struct {
	URL string
	// Token is called before each request, so it should cache. Nil means no credentials.
	Token func(context.Context) (string, error)
}

// Tree is the id of a set of files.
type Tree string

// TreeOf stands for a commit's files wherever a Tree is asked for.
func TreeOf(c workflow.Commit) Tree { return Tree(c) }

// Identity is the author of a commit.
type Identity struct{ Name, Email string }

// NewCommit describes a commit. Equal descriptions give the same id on every machine.
type NewCommit struct {
	Tree    Tree
	Parents []workflow.Commit
	Message string
	Author  Identity
	At      time.Time
	// Original names the author of a commit that is made again. Author is then only its committer.
	Original *Authorship
}

// Authorship says who wrote a commit, and when.
type Authorship struct {
	Identity
	At time.Time
}

// Update moves a remote branch from Old to New.
type Update struct {
	Branch string
	Old    workflow.Commit // empty: the branch must not exist
	New    workflow.Commit // empty: delete the branch
}

// Merged is the outcome of a merge. Tree holds conflict markers where text conflicts.
type Merged struct {
	Tree      Tree
	Conflicts []string

	sides []string // the index's entries for the conflicts
}

// JoinRequest asks for the commits in Add to be merged into Onto.
type JoinRequest struct {
	Onto workflow.Commit
	Add  []workflow.Commit
	// Within lists results that are ancestors of Onto. They are fetched and used only to narrow a conflict
	// down to a pair.
	Within  []workflow.Commit
	Message string
	Author  Identity
	At      time.Time
	// AlwaysCommit makes a merge commit where a fast-forward would do.
	AlwaysCommit bool
}

// Conflict is what stopped a Join. To get past it, Join Ours into one commit (they merge
// cleanly), Merge that with Theirs, resolve Paths, commit the result with those two as parents,
// and repeat the Join with that commit among Add.
type Conflict struct {
	Ours   []workflow.Commit
	Theirs workflow.Commit
	Paths  []string
}

var (
	// ErrNoRef means that the remote has no such branch, tag or commit.
	ErrNoRef = errors.New("no such branch, tag or commit")
	// ErrStale means that a branch is not where a push expected it, or that another branch's
	// name is in its way. Nothing was pushed.
	ErrStale = errors.New("the remote's branches are not as expected")
)

// Refused is a push that the remote's hooks, rules or permissions turned down. Trying again will
// not help until a person changes something.
type Refused struct {
	Reason string // the remote's words
}

func (r *Refused) Error() string { return "push refused: " + r.Reason }
