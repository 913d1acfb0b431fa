package task

import (
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// AddRollback has t's work snapshotted and its branch put back to the baseline.
func AddRollback(s *step.Step, t *state.Task, o workflow.Origin, discard bool) {
	if t.Started() && !t.Shares() {
		t.Work.Rollbacks = append(t.Work.Rollbacks, RollbackFor(o, t.Work.Head, discard))
	}
}

// RollbackFor returns the rollback that a person asks for. A discard covers only the head that its author could
// have seen.
func RollbackFor(o workflow.Origin, head workflow.Head, discard bool) state.Rollback {
	if discard && !o.At.Before(head.At) {
		return state.Rollback{Discard: head.Commit}
	}
	return state.Rollback{}
}

// AnnounceUnpushed says where work is that GitHub refused and that no job will take up again.
func AnnounceUnpushed(s *step.Step) {
	for _, t := range s.Run.Tasks {
		if t.Work.Unpushed != nil && !t.UsesBranch() && (t.Over() || s.Run.Ended()) {
			AnnounceSnapshot(s, t, t.Workspace.Branch, workflow.Snapshot{Bundle: t.Work.Unpushed.Bundle, Commit: t.Work.Unpushed.Commit}, false)
			t.Work.Unpushed = nil
		}
	}
}

// AnnounceSnapshot records a snapshot and says where it is. t is nil for one of the workflow's own.
func AnnounceSnapshot(s *step.Step, t *state.Task, branch string, snapshot workflow.Snapshot, late bool) {
	baseline := s.Run.Integration.Start
	if t != nil {
		t.Work.Snapshots, baseline = append(t.Work.Snapshots, snapshot), t.Work.Baseline
	}
	s.Emit(effect.SnapshotNotice{Subject: s.Run.Subject(t), Thread: s.Issue.Thread(s.Run, t),
		Snapshot: snapshot, Branch: branch, Baseline: baseline, Late: late})
}

// AnnounceLate says where the commits are that came after a decision.
func AnnounceLate(s *step.Step, all []job.LateCommits) {
	for _, late := range all {
		AnnounceSnapshot(s, s.Run.Task(late.Task), late.Branch, late.Snapshot, true)
	}
}
