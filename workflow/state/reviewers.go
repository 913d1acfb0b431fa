package state

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// CodeOwners is who owns the files that differ at a commit, by the target branch's CODEOWNERS.
type CodeOwners struct {
	Commit workflow.Commit `json:"commit"`
	Names  []string        `json:"names,omitzero"`
}

// named returns the `reviewers` for t's gates or, with nil, for the workflow's gate and its delivery.
func (r *Run) named(t *Task) []string {
	switch {
	case t == nil && r.Single():
		t = r.Tasks[0]
	case t == nil:
		return r.Plan.Reviewers
	}
	if t.Plan.Reviewers != nil {
		return t.Plan.Reviewers
	}
	return r.Plan.Reviewers
}

// OwnersOf returns what is known of the owners of t's changes or, with nil, of the delivery's, and the head that they must be for.
func (r *Run) OwnersOf(t *Task) (*CodeOwners, workflow.Commit) {
	if t == nil {
		return &r.Delivery.Owners, r.Integration.Head.Commit
	}
	return &t.Owners, t.Work.Head.Commit
}

// LacksOwners reports whether t, or the workflow, has code owners among its reviewers who have yet to be looked up.
func (r *Run) LacksOwners(t *Task) bool {
	owners, head := r.OwnersOf(t)
	return slices.Contains(r.named(t), plan.CodeOwners) && owners.Commit != head
}

// Reviewers returns the people and teams who are named to review t or, with nil, the workflow. There may be none.
func (r *Run) Reviewers(t *Task) []string {
	named := r.named(t)
	if !slices.Contains(named, plan.CodeOwners) {
		return named
	}
	owners, _ := r.OwnersOf(t)
	return lists.Union(lists.Without(named, plan.CodeOwners), owners.Names...)
}

// ApproverTeams lists the teams whose members may decide, unless the person may do so by name.
func (r *Run) ApproverTeams(login string) []string {
	if workflow.HasLogin(r.Plan.Policy.Approvers, login) {
		return nil
	}
	return lists.Keep(r.Plan.Policy.Approvers, workflow.IsTeam)
}
