package work

import (
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// StartReleases takes the skip marker off the heads on which CI may now run.
func StartReleases(s *step.Step) {
	for _, t := range s.Run.Tasks {
		wait := s.Run.CIWait(t)
		if wait != nil && (wait.Released || s.Run.TrustsCI() && !t.Held()) && !s.Run.WorksOnBranch(t) && !s.Run.Ended() {
			s.StartJob(job.ReleaseCI{Ticket: s.Ticket(t), Branch: t.Workspace.Branch, Head: wait.Commit}).Commit = wait.Commit
		}
	}
}

// OnCIReleased records t's new head, and lets a task go on that waited only for this.
func OnCIReleased(s *step.Step, t *state.Task, j *state.Job, e job.CIReleased) {
	switch {
	case e.Failure != nil && !t.Over():
		if wait := s.Run.CIWait(t); wait != nil {
			wait.Released = false
		}
		task.Hold(s, t, e.Failure)
		return
	case e.Head == "":
		s.Emit(effect.ReadHead{Run: s.Run.Name, Branch: t.Workspace.Branch})
	case t.AcceptedCommit() == "":
		s.Run.ReplaceCommit(t, j.Commit, e.Head)
	}
	for _, owner := range s.Run.Tasks {
		if owner.Work.CIWait.At(j.Commit) != nil {
			owner.Work.CIWait = nil
		}
	}
	if t.Gate() == state.GateCI || t.Gate() == state.GateOwnBranch && s.Run.OnPersonsPull() {
		task.Advance(s, t)
	}
}

// barredByRules returns the hold for a step of t that a rule against force-pushes makes unsafe or impossible.
func barredByRules(r *state.Run, t *state.Task) *workflow.Hold {
	updates := t.Updates() || t.Work.UpdateDue
	switch {
	case r.OnPersonsPull():
	case r.Rules.Own.Linear && updates && r.LandsMore():
		return &workflow.Hold{Reason: workflow.PushRefused, Cause: "A rule allows no merge commit on this run's branches, so it can take `" +
			r.Workspace.Base + "` in only once every task is decided. Exclude `sluice/**/*` from that rule, or go on without the update."}
	case r.Rules.Own.AppendOnly && updates && (r.Rules.Linear() || r.Replaying()):
		return &workflow.Hold{Reason: workflow.PushRefused, Cause: "The work has to be rebased onto `" + r.Workspace.Base +
			"`, and a rule allows no force-push to this run's branches. Exclude `sluice/**/*` from that rule."}
	}
	return nil
}
