package run

import (
	"cmp"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// Update has the integration branch take the target branch in.
func Update(s *step.Step) {
	switch r := s.Run; {
	case r.Single() && !r.Tasks[0].Over():
		UpdateTaskNext(s, r.Tasks[0])
	case r.OpenUpdate() == nil:
		addUpdate(s)
	}
}

// addUpdate adds the follow-up that merges the target branch in. The merge is the making of its
// branch, so a conflict holds it as one between upstream results holds any other task.
func addUpdate(s *step.Step) {
	r := s.Run
	p := followUpPlan(r, plan.ForUpdate, UpdateTitle(r))
	p.Stages = []plan.Stage{{Name: "merge", Kind: plan.MergeStage}}
	addFollowUp(s, p)
}

// UpdateTaskNext makes an update the next thing that t does.
func UpdateTaskNext(s *step.Step, t *state.Task) {
	t.Work.UpdateDue = true
	if t.State() == state.Review || t.AwaitsPreview() {
		task.Advance(s, t)
	}
}

func UpdateTitle(r *state.Run) string {
	if r.Replaying() {
		return "Move the work onto " + r.Workspace.Base
	}
	return "Merge " + r.Workspace.Base + " in"
}

// FinishReplay moves the work onto a rewritten target branch, once no task's branch needs the old history.
func FinishReplay(s *step.Step) {
	if r := s.Run; r.Target.Replays && r.ResultIsStable() {
		Update(s)
		r.Target.Replays = false
	}
}

// TargetMergeFor describes how t takes the target branch in. Its earlier try may have left a resolution,
// which holds what that try took.
func TargetMergeFor(r *state.Run, t *state.Task) job.TargetMerge {
	return job.TargetMerge{Target: r.Workspace.Base, Known: cmp.Or(t.Work.Target, r.Target.Commit), Copy: r.CopyBranch(), Stays: r.LandsMore()}
}

// RecordTargetMerge records that the integration branch has taken the target branch in.
func RecordTargetMerge(s *step.Step, taken job.MergedTarget) {
	r := s.Run
	r.Target.Commit, r.Target.Replays = taken.Tip, taken.Merged != taken.Tip && !taken.Replayed
	switch {
	case r.Target.Replays:
		r.Target.Commit, r.Integration.From, r.Integration.Start = taken.Merged, cmp.Or(r.Integration.From, r.Integration.Start), taken.Tip
	case taken.Replayed:
		r.Integration.From, r.Integration.Start = "", taken.Tip
		if own := r.Own(); len(own) == 1 {
			own[0].Work.Baseline = taken.Tip // a rework goes back to that
		}
	}
	if r.Target.Problem == workflow.BaseRewritten {
		r.Target.Problem = ""
	}
	ProbeAgain(s)
}
