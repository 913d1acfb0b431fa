package state

import (
	"slices"

	"sluice/workflow"
)

// Phase sums a run up in a word.
type Phase string

// The phases of a run.
const (
	PhaseQueued   Phase = "queued"
	PhaseWorking  Phase = "working"
	PhaseNeedsYou Phase = "needs you"
	PhaseReady    Phase = "ready to merge"
	PhaseDone     Phase = "done"
	PhaseRejected Phase = "rejected"
)

// Phase says where the run stands. It needs a person as soon as any part of it does.
func (r *Run) Phase() Phase {
	switch awaited := r.Awaits(); {
	case r.Decision != nil && r.Decision.Verdict == workflow.Reject:
		return PhaseRejected
	case r.Ended():
		return PhaseDone
	case r.Hold != nil || r.Halt != "" || r.AtGate() || slices.ContainsFunc(r.Tasks, (*Task).NeedsPerson):
		return PhaseNeedsYou
	case awaited == AwaitsGreenCI || awaited == AwaitsApproval:
		return PhaseNeedsYou
	case awaited == AwaitsMerge:
		return PhaseReady
	case !r.Position.MayStart || r.OnlyAwaitsWorkers():
		return PhaseQueued
	}
	return PhaseWorking
}

// Ready reports whether the workflow is accepted, all its results are on the integration branch,
// no follow-up is open, and the whole has been checked.
func (r *Run) Ready() bool {
	return r.Decision != nil && r.Decision.Verdict == workflow.Accept && !slices.ContainsFunc(r.Tasks, r.AwaitsLanding) &&
		!r.FollowUpOpen() && r.Checked()
}

// Checked reports whether the integration branch is known to fit its target, and to pass the workflow's `verify`.
func (r *Run) Checked() bool { return !r.Integration.Delivers || r.Fits() && r.verified() }

// AwaitsLanding reports whether t's accepted result has yet to reach the integration branch.
func (r *Run) AwaitsLanding(t *Task) bool {
	return t.AcceptedCommit() != "" && !t.Merged.IntoIntegration && !t.OnIntegration()
}

func (r *Run) verified() bool {
	return r.Plan.Verify == "" || r.Delivery.Verified == r.Integration.Head.Commit
}

// AwaitsVerify reports whether the tasks have left a result that has yet to pass.
func (r *Run) AwaitsVerify() bool { return r.Integration.Delivers && !r.verified() && r.OwnDecided() }

// Fits reports whether the result could go to the target branch when that was last looked at.
func (r *Run) Fits() bool {
	return r.Target.Problem == "" && (r.Target.Probed == r.Integration.Head.Commit || r.Ended())
}

// AwaitsTarget reports whether no delivery pull request can be open, because its base is gone.
func (r *Run) AwaitsTarget() bool { return r.Target.Problem == workflow.BaseDeleted }

// Replaying reports whether an update is known to need more than a merge.
func (r *Run) Replaying() bool { return r.Target.Problem != "" || r.Target.Replays }

// HeldAsRestored reports whether the run waits for a person because its state was found to be old.
func (r *Run) HeldAsRestored() bool {
	return r.Hold != nil && r.Hold.Reason == workflow.StateRestored ||
		slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.HeldFor(workflow.StateRestored) })
}
