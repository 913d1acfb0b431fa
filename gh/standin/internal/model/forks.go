package model

import (
	"cmp"

	"sluice/gh/standin/internal/git"
)

// ForkPull describes a pull request from somebody's fork, with one commit on top of its base.
type ForkPull struct {
	Branch, Base string // the fork's branch, and the one here; both default to the default branch
	Title, Body  string
	Files        map[string]string
}

// OpenForkPull opens a pull request from a user's fork. Nothing can move its head.
func (h *Hub) OpenForkPull(by *User, request ForkPull) (*Pull, error) {
	p := &Pull{HeadRef: cmp.Or(request.Branch, h.Repo.DefaultBranch), BaseRef: cmp.Or(request.Base, h.Repo.DefaultBranch)}
	base := h.Git.Branch(p.BaseRef)
	if base == nil {
		return nil, Invalid("PullRequest", "base", "")
	}
	var err error
	if p.Issue, err = h.newIssue(by, "PullRequest", IssueChange{Title: &request.Title, Body: Text{&request.Body}}); err != nil {
		return nil, err
	}
	draft := git.Draft{Parents: []*git.Commit{base}, Files: request.Files, Message: request.Title, Author: by.Signature(), Committer: by.Signature()}
	if p.Head, err = h.Git.Write(draft); err != nil {
		return nil, err
	}
	if by.fork == nil {
		by.fork = &Repository{Owner: by, Name: h.Repo.Name, DefaultBranch: h.Repo.DefaultBranch, Pushed: Now()}
		by.fork.Node = Node{ID: h.NextID(), Created: Now(), Updated: Now()}
	}
	p.Fork = by.fork
	h.markPushed(p.Head)
	return p, h.addPull(p)
}

// HeadRepo is the repository that holds a pull request's head.
func (h *Hub) HeadRepo(p *Pull) *Repository { return cmp.Or(p.Fork, &h.Repo) }

// headTip is the tip of a pull request's branch, or nil if that is gone.
func (h *Hub) headTip(p *Pull) *git.Commit {
	if p.Fork != nil {
		return p.Head
	}
	return h.Git.Branch(p.HeadRef)
}
