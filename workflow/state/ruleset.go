package state

import (
	"fmt"
	"slices"

	"sluice/workflow/ruleset"
)

// OwnBranches lists the branches that the run may create. One name stands for each kind whose names are not known yet.
func (r *Run) OwnBranches() []ruleset.OwnBranch {
	branches := []ruleset.OwnBranch{{Name: r.Workspace.Branch}}
	for _, t := range r.Tasks {
		if !t.OnIntegration() {
			branches = append(branches, ruleset.OwnBranch{Name: t.Workspace.Branch})
		}
		if t.Workspace.Base != "" {
			branches = append(branches, ruleset.OwnBranch{Name: t.Workspace.Base})
		}
	}
	if r.Tasks[0].Workspace.Base != "" {
		branches = append(branches, ruleset.OwnBranch{Name: r.Branch(ConflictStem(0))})
	}
	return append(branches, ruleset.OwnBranch{Name: r.Branch("snapshots/" + r.Tasks[0].Plan.Stem() + "-20060102T150405000Z"), Use: ruleset.Written})
}

// ForeseenWork describes the commits that the run is going to make, for the repository's rules to be held against.
// It skips the tasks that are done, as in a run that resumes another.
func (r *Run) ForeseenWork(done func(*Task) bool) (work ruleset.Work) {
	for _, t := range slices.DeleteFunc(slices.Clone(r.Tasks), done) {
		commit := func(subject string) ruleset.Commit {
			return ruleset.Commit{Task: t.ID, Text: subject, Stamp: fmt.Sprintf("%s/%d/1", r.Name, t.ID), SignOff: r.Plan.Policy.SignOff}
		}
		work.Own = append(work.Own, commit("Start: "+t.Plan.Title), commit("Wait for a person to start CI"))
		if !t.Plan.HasAgent() {
			work.Results = append(work.Results, commit(t.Plan.Title))
		}
		if !t.OnIntegration() && r.independent(slices.DeleteFunc(r.Dependencies(t), done)) {
			work.Own, work.Joins = append(work.Own, commit("Merge the results upstream of: "+t.Plan.Title)), append(work.Joins, t.ID)
		}
	}
	return work
}

// independent reports whether none of the tasks will hold the results of all the others.
func (r *Run) independent(tasks []*Task) bool {
	if len(tasks) < 2 {
		return false
	}
	above := r.Above(tasks...)
	return len(slices.DeleteFunc(tasks, func(t *Task) bool { return slices.Contains(above, t) })) > 1
}
