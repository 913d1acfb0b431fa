package task

import (
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// AddRollback has t's work snapshotted and its branch put back to the baseline. A discard covers
// only the head that its author could have seen.
func AddRollback(s *step.Step, t *state.Task, o workflow.Origin, discard bool) {
	if !t.Started() || t.Shares() {
		return
	}
	t.Work.Rollbacks = append(t.Work.Rollbacks, RollbackFor(o, t.Work.Head, discard))
}

func RollbackFor(o workflow.Origin, head workflow.Head, discard bool) state.Rollback {
	if discard && !o.At.Before(head.At) {
		return state.Rollback{Discard: head.Commit}
	}
	return state.Rollback{}
}

// rollbackWaits reports whether t's branch must stay as it is for now. A pull request that is going
// to be closed is closed first, so that it still shows the work.
func rollbackWaits(r *state.Run, t *state.Task) bool {
	if t.Over() && t.FollowsUp() && !r.Ended() {
		return r.Hold != nil
	}
	return !t.Started() || t.State() == state.Held || t.Over() && r.WorkspaceOf(t).Pull.State == workflow.PullOpen
}

// RollbackCommit is the commit that t's chore goes back to.
func RollbackCommit(t *state.Task) workflow.Commit {
	if t.Over() && t.FollowsUp() {
		return t.Work.StartedOn
	}
	return t.Work.Baseline
}

// StartRollbacks rolls branches back.
func StartRollbacks(s *step.Step) {
	for _, t := range s.Run.Tasks {
		if len(t.Work.Rollbacks) == 0 || t.Job() != nil || rollbackWaits(s.Run, t) {
			continue
		}
		s.StartJob(job.RollBack{
			Ticket: s.Ticket(t), Branch: t.Workspace.Branch, Head: t.Work.Head.Commit, Baseline: RollbackCommit(t), Snapshot: s.SnapshotName(t.Plan.Stem()),
			Discard: t.Work.Rollbacks[0].Discard, Unpushed: t.Work.Unpushed, Message: s.Message(t, t.Route.Round, t.Plan.Title),
			Bare: t.FollowsUp() && RollbackCommit(t) != s.Run.Integration.Start,
		})
	}
}

// AnnounceUnpushed says where work is that GitHub refused and that no job will take up again.
func AnnounceUnpushed(s *step.Step) {
	for _, t := range s.Run.Tasks {
		if t.Work.Unpushed != nil && t.Job() == nil && len(t.Work.Rollbacks) == 0 && (t.Over() || s.Run.Ended()) {
			AnnounceSnapshot(s, t, t.Workspace.Branch, workflow.Snapshot{Bundle: t.Work.Unpushed.Bundle, Commit: t.Work.Unpushed.Commit}, false)
			t.Work.Unpushed = nil
		}
	}
}

// AnnounceSnapshot records a snapshot and says where it is. t is nil for one of the workflow's own.
func AnnounceSnapshot(s *step.Step, t *state.Task, branch string, snapshot workflow.Snapshot, slipped bool) {
	baseline := s.Run.Integration.Start
	if t != nil {
		t.Work.Snapshots, baseline = append(t.Work.Snapshots, snapshot), t.Work.Baseline
	}
	s.Emit(effect.SnapshotNotice{Subject: s.Run.Subject(t), Thread: s.Issue.Thread(s.Run, t), Snapshot: snapshot, Branch: branch, Baseline: baseline, Late: slipped})
}

func AnnounceLate(s *step.Step, slips []job.LateCommits) {
	for _, slip := range slips {
		AnnounceSnapshot(s, s.Run.Task(slip.Task), slip.Branch, slip.Snapshot, true)
	}
}
