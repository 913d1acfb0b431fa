package run

import (
	"cmp"
	"fmt"

	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// OnBaseMoved marks the target branch for [StartProbe].
func OnBaseMoved(s *step.Step, e event.BaseMoved) {
	if s.Enter(e.Run) && s.Run.Integration.Start != "" {
		s.Run.Target.Moved = true
	}
}

// StartProbe looks at the target branch whenever it has moved. No webhook need tell of that, so it
// also looks before a result counts as ready.
func StartProbe(s *step.Step) {
	r := s.Run
	closing := r.Target.Problem == workflow.BaseDeleted && r.Workspace.Pull.State == workflow.PullOpen // GitHub may have given it another base
	if state.Running[job.Probe](r) == nil && !r.Ended() && !closing && (r.Target.Moved || r.Target.Probed != r.Integration.Head.Commit && r.ResultIsStable()) {
		r.Target.Moved = false
		s.StartJob(job.Probe{Ticket: s.Ticket(nil), Integration: r.Workspace.Branch, Head: r.Integration.Head.Commit,
			Target: r.Workspace.Base, Base: r.Target.Commit})
	}
}

// ProbeAgain has the target branch looked at again before the result counts as ready.
func ProbeAgain(s *step.Step) {
	s.Run.Target.Probed = ""
	if j := state.Running[job.Probe](s.Run); j != nil {
		s.Issue.RemoveJobs(j)
		s.Run.Target.Moved = true
	}
}

// OnProbed records how the result stands to the target branch, and adds an update if the two conflict.
func OnProbed(s *step.Step, e job.Probed) {
	r := s.Run
	switch {
	case r.Ended():
		return
	case e.Failure != nil:
		if r.Target.Probed = ""; r.ResultIsStable() {
			Hold(s, e.Failure)
		}
		return
	}
	r.Target.Problem = e.Problem
	if e.Base != "" && e.Head == r.Integration.Head.Commit && !r.LandsMore() {
		r.Target.Commit = e.Base // a person may have merged it in
	}
	if e.Head != r.Integration.Head.Commit || !r.ResultIsStable() {
		r.Target.Probed = "" // look again once it rests
		return
	}
	r.Target.Probed = e.Head
	if e.Base == e.Head && r.Workspace.Pull.Number == 0 {
		r.Integration.Delivers = false // the target has it all, and GitHub opens no pull request without a commit
	}
	if e.Conflicts && r.OpenUpdate() == nil {
		addUpdate(s)
	}
}

// HoldForTarget holds the workflow for as long as its target does not fit and nothing is being done
// about that. Tasks that are at work go on, even an only one.
func HoldForTarget(s *step.Step) {
	r := s.Run
	updating := r.Target.Replays || r.OpenUpdate() != nil || r.Single() && r.Tasks[0].Work.UpdateDue && !r.Tasks[0].Over()
	givenUp := r.Ended() || r.Decision != nil && r.Decision.Verdict != workflow.Accept
	stuck := r.Target.Problem == workflow.BaseDeleted || r.Target.Problem == workflow.BaseRewritten && !updating
	if r.Hold.AboutTarget() && (!stuck || r.Hold.Reason != r.Target.Problem) {
		r.SetHold(nil)
	}
	if !stuck || givenUp || r.Hold != nil || r.Target.Moved || state.Running[job.Probe](r) != nil {
		return
	}
	cause := fmt.Sprintf("The branch `%s`, which this run delivers to, has been deleted.", r.Workspace.Base)
	if r.Target.Problem == workflow.BaseRewritten {
		cause = fmt.Sprintf("The branch `%s` has been rewritten, and no longer holds the commits that this run builds on. "+
			"Delivering the work as it is would bring them back.", r.Workspace.Base)
	}
	r.SetHold(&workflow.Hold{Reason: r.Target.Problem, Cause: cause})
}

// Update has the integration branch take the target branch in.
func Update(s *step.Step) {
	switch r := s.Run; {
	case r.Single() && !r.Tasks[0].Over():
		UpdateTaskNext(s, r.Tasks[0])
	case r.OpenUpdate() == nil:
		addUpdate(s)
	}
}

// UpdateTaskNext makes an update the next thing that t does.
func UpdateTaskNext(s *step.Step, t *state.Task) {
	t.Work.UpdateDue = true
	if t.State() == state.Review || t.AwaitsPreview() {
		task.Advance(s, t)
	}
}

// UpdateMessage is the text of the commit with which t takes the target branch in. A merge has git's own
// wording, which commitlint and its kin leave alone.
func UpdateMessage(s *step.Step, t *state.Task) job.Message {
	into := t.Workspace.Branch
	if s.Run.OnPersonsPull() {
		into = s.Run.Workspace.Branch
	}
	text := fmt.Sprintf("Merge branch '%s' into %s", s.Run.Workspace.Base, into)
	if s.Run.Replaying() {
		text = s.Run.InOwnStyle("chore", updateTitle(s.Run))
	}
	return s.Message(t, t.Route.Round, text)
}

func updateTitle(r *state.Run) string {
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

// TargetMergeFor describes how t takes the target branch in. Its earlier try may have left a resolution, which
// holds what that try took.
func TargetMergeFor(r *state.Run, t *state.Task) job.TargetMerge {
	return job.TargetMerge{
		Target: r.Workspace.Base, Known: cmp.Or(t.Work.Target, r.Target.Commit), Copy: r.CopyBranch(), Stays: r.LandsMore(),
		Rebases: r.Rules.Own.Linear || r.Rules.Linear() && r.Delivery.Kept != "", CI: r.CIGuard(t),
		Unfinished: r.Delivery.Kept == "" && !r.Rules.Own.AppendOnly,
	}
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
