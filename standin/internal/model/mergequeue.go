package model

import (
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/standin/internal/git"
)

// MergeGroup is a pull request's merge, which waits on a branch of its own for the required checks.
type MergeGroup struct {
	Pull             *Pull
	By               *User
	Ref              string
	Base, From, Head *git.Commit // Head merges From, the pull request's head, into Base
}

// Enqueue adds a pull request to its base's merge queue, which holds one at a time.
func (r *Repository) Enqueue(by *User, p *Pull) (*MergeGroup, error) {
	switch {
	case r.Role(by) < Write:
		return nil, r.Need(by, Write)
	case !r.hasRule(p.BaseRef, throughQueue):
		return nil, Unprocessable("The base branch has no merge queue")
	case p.State == Closed || p.Draft || r.Blocked(p) || r.LacksChecks(p) || r.LacksSignatures(p):
		return nil, errNotMergeable
	case slices.ContainsFunc(r.groups, func(g *MergeGroup) bool { return g.Pull.BaseRef == p.BaseRef }):
		return nil, Unprocessable("The stand-in's merge queue holds one pull request at a time")
	}
	// Without the id, two groups of the same second would share a commit, and so its checks.
	head, err := r.mergeCommit(by, p, MergeRequest{Message: fmt.Sprintf("%s\n\nMerge group %d", p.Title, r.hub.NextID())})
	if err != nil {
		return nil, err
	}
	g := &MergeGroup{Pull: p, By: by, Base: r.Git.Branch(p.BaseRef), From: p.Head, Head: head}
	g.Ref = fmt.Sprintf("%sgh-readonly-queue/%s/pr-%d-%s", git.Heads, p.BaseRef, p.Number, g.Base.SHA)
	if err := r.moveRefs(by, []git.Update{r.Git.Move(g.Ref, head.SHA)}, nil); err != nil {
		return nil, err
	}
	r.groups = append(r.groups, g)
	r.emit(Event{Name: MergeGroupEvent, Action: "checks_requested", Sender: by, MergeGroup: g})
	return g, r.settleGroup(head)
}

// settleGroup merges the group at a commit once it has passed its checks, and drops one that has
// failed or is out of date.
func (r *Repository) settleGroup(c *git.Commit) error {
	g := lists.Find(r.groups, func(g *MergeGroup) bool { return g.Head == c })
	if g == nil {
		return nil
	}
	p, checks := g.Pull, r.requiredOn(g.Pull.BaseRef)
	failed := slices.ContainsFunc(checks, func(check RequiredCheck) bool { return r.standingOf(c, check) == failing })
	dropped := failed || p.State == Closed || p.Head != g.From || r.Git.Branch(p.BaseRef) != g.Base
	if !dropped && r.unmet(c, checks) != "" {
		return nil
	}
	r.groups = lists.Without(r.groups, g)
	if err := r.moveRefs(g.By, []git.Update{r.Git.Move(g.Ref, git.Zero)}, nil); err != nil || dropped {
		return err
	}
	return r.moveRefs(g.By, []git.Update{r.Git.Move(git.Heads+p.BaseRef, c.SHA)}, p)
}
