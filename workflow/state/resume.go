package state

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/plan"
)

// Carries returns the run's own task of that id, if it was accepted and its result has come to
// the integration branch.
func (r *Run) Carries(id workflow.TaskID) *Task {
	if t := r.Task(id); t != nil && !t.FollowsUp() && t.State() == Accepted && !r.AwaitsLanding(t) {
		return t
	}
	return nil
}

func (r *Run) CarriesAll(planned *plan.Plan) bool {
	return !slices.ContainsFunc(planned.Tasks, func(p plan.Task) bool { return r.Carries(p.ID) == nil })
}

// undelivered reports whether the run has ended with work on its integration branch that was not merged.
func (r *Run) undelivered() bool {
	return r.Ended() && r.Integration.Delivers && r.Workspace.Pull.State != workflow.PullMerged
}

// LeavesWork reports whether a run of the plan that resumed this one would have something to do or to deliver.
func (r *Run) LeavesWork(plan *plan.Plan) bool {
	return !r.CarriesAll(plan) || r.undelivered() && len(plan.Tasks) > 1
}

// Resumable reports whether `/submit --resume` would work with the workflow as it is.
func (r *Run) Resumable() bool {
	return !r.Integration.Discard && r.LeavesWork(&plan.Plan{Tasks: r.Plan.Tasks[:len(r.Own())]})
}

// Source returns the run that r goes on from, or nil. One that never began is looked through.
func (i *Issue) Source(r *Run) *Run {
	source := i.Run(r.Submission.Resumes)
	if source != nil && source.Integration.Start == "" {
		return i.Source(source)
	}
	return source
}
