package model

import (
	"cmp"

	"sluice/standin/internal/git"
)

// ForkPull describes a pull request from somebody's fork, with one commit on top of its base.
type ForkPull struct {
	Branch, Base string // the fork's branch, and the one here; both default to the default branch
	Title, Body  string
	Files        map[string]string
}

// OpenForkPull opens a pull request from a user's fork. Nothing can move its head.
func (r *Repository) OpenForkPull(by *User, request ForkPull) (*Pull, error) {
	p := &Pull{HeadRef: cmp.Or(request.Branch, r.DefaultBranch), BaseRef: cmp.Or(request.Base, r.DefaultBranch)}
	base := r.Git.Branch(p.BaseRef)
	if base == nil {
		return nil, Invalid("PullRequest", "base", "")
	}
	var err error
	if p.Issue, err = r.newIssue(by, "PullRequest", IssueChange{Title: &request.Title, Body: Text{&request.Body}}); err != nil {
		return nil, err
	}
	draft := git.Draft{Parents: []*git.Commit{base}, Files: request.Files, Message: request.Title, Author: by.Signature(), Committer: by.Signature()}
	if p.Head, err = r.Git.Write(draft); err != nil {
		return nil, err
	}
	if r.forks[by] == nil {
		node := Node{ID: r.hub.NextID(), Created: Now(), Updated: Now()}
		r.forks[by] = &Repository{Node: node, Owner: by, Name: r.Name, DefaultBranch: r.DefaultBranch, Pushed: Now()}
	}
	p.Fork = r.forks[by]
	r.markPushed(p.Head)
	return p, r.addPull(p)
}

// HeadRepo is the repository that holds a pull request's head.
func (r *Repository) HeadRepo(p *Pull) *Repository { return cmp.Or(p.Fork, r) }

// headTip is the tip of a pull request's branch, or nil if that is gone.
func (r *Repository) headTip(p *Pull) *git.Commit {
	if p.Fork != nil {
		return p.Head
	}
	return r.Git.Branch(p.HeadRef)
}
