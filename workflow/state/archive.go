package state

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// ArchivedRun is all that is kept of a run once it is cleaned up and GitHub shows its last state:
// enough to name its decisions, and for a later run to resume it.
type ArchivedRun struct {
	Record
	Plan  *plan.Plan     `json:"plan"` // without its prompts and commands
	Tasks []ArchivedTask `json:"tasks"`

	Attached []Attached `json:"attached,omitzero"`
}

// Run returns the archived run in the form that rules and pages read.
func (a ArchivedRun) Run() *Run {
	r := &Run{Record: a.Record, Plan: a.Plan, Archived: true, Position: workflow.Position{MayStart: true}, attached: a.Attached}
	for n, t := range a.Tasks {
		r.Tasks = append(r.Tasks, &Task{
			ID: t.ID, Status: t.Status, Epoch: t.Epoch, Workspace: t.Workspace, Cost: t.Cost, Dropped: t.Dropped,
			Work:   Work{Baseline: t.Baseline, Head: t.Head, Snapshots: t.Snapshots},
			Merged: Merged{IntoIntegration: t.Landed}, Mention: t.Mention,
			Route:  Route{At: t.Stage, Stages: FreshStages(&a.Plan.Tasks[n])},
			Output: Output{Summary: t.Summary, Changes: t.Changes, Account: workflow.Account{Description: t.Description}},
		})
	}
	return r
}

// ArchivedTask is all that is kept of an archived run's task.
type ArchivedTask struct {
	ID        workflow.TaskID       `json:"id"`
	Status    Status                `json:"status"`
	Epoch     int                   `json:"epoch,omitzero"`
	Workspace Workspace             `json:"workspace"`
	Baseline  workflow.Commit       `json:"baseline,omitzero"`
	Head      workflow.Head         `json:"head,omitzero"`
	Snapshots []workflow.Snapshot   `json:"snapshots,omitzero"`
	Landed    bool                  `json:"landed,omitzero"`
	Stage     int                   `json:"stage,omitzero"`
	Summary   string                `json:"summary,omitzero"`
	Changes   []workflow.FileChange `json:"changes,omitzero"` // only the first, which shows that there was output
	Cost      workflow.Cost         `json:"cost,omitzero"`
	Dropped   workflow.Cost         `json:"dropped,omitzero"`
	Mention   *Mention              `json:"mention,omitzero"`

	Description workflow.Description `json:"description,omitzero"` // only of work that a later run may still deliver
}

// Archive returns what is kept of the run.
func (r *Run) Archive() ArchivedRun {
	a := ArchivedRun{Record: r.Record, Plan: r.Plan.WithoutTexts(), Attached: r.Attached()}
	a.Delivery.Reviews = nil // the pull request has them
	for _, t := range r.Tasks {
		var description workflow.Description
		if r.undelivered() && t.PassesOn() {
			description = t.Output.Account.Description
		}
		a.Tasks = append(a.Tasks, ArchivedTask{
			ID: t.ID, Status: t.Status, Epoch: t.Epoch, Workspace: t.Workspace, Baseline: t.Work.Baseline, Head: t.Work.Head,
			Snapshots: t.Work.Snapshots, Landed: t.Merged.IntoIntegration, Stage: t.Route.At,
			Summary: t.Output.Summary, Changes: lists.First(t.Output.Changes, 1), Cost: t.Cost, Dropped: t.Dropped, Description: description, Mention: t.Mention,
		})
	}
	return a
}

// Carries returns the run's own task of that id, if it was accepted and its result has come to
// the integration branch.
func (r *Run) Carries(id workflow.TaskID) *Task {
	if t := r.Task(id); t != nil && !t.FollowsUp() && t.State() == Accepted && !r.AwaitsLanding(t) {
		return t
	}
	return nil
}

// CarriesAll reports whether [Run.Carries] every task of the plan.
func (r *Run) CarriesAll(planned *plan.Plan) bool {
	return !slices.ContainsFunc(planned.Tasks, func(p plan.Task) bool { return r.Carries(p.ID) == nil })
}

// undelivered reports whether the run has ended with work on its integration branch that was not merged.
func (r *Run) undelivered() bool {
	return r.Ended() && r.Integration.Delivers && r.Workspace.Pull.State != workflow.PullMerged
}

// LeavesWork reports whether a run of the plan that resumed this one would have something to do or to deliver.
func (r *Run) LeavesWork(p *plan.Plan) bool {
	return !r.CarriesAll(p) || r.undelivered() && len(p.Tasks) > 1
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
