package state

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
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
	case r.Ended(), r.OnPersonsPull() && !slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.Unfinished() || t.AwaitsAppend() }):
		return PhaseDone
	case r.Hold != nil || r.Halt != "" || r.AtGate() || r.Decision != nil && r.DeliveryAwaitsCI() || slices.ContainsFunc(r.Tasks, (*Task).NeedsPerson):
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
// no follow-up is open, the whole has been checked, and CI does not wait.
func (r *Run) Ready() bool {
	return r.Decision != nil && r.Decision.Verdict == workflow.Accept && !slices.ContainsFunc(r.Tasks, r.AwaitsLanding) &&
		!r.FollowUpOpen() && r.Checked() && (r.CIWait(nil) == nil || r.Workspace.Pull.State == workflow.PullMerged)
}

// Checked reports whether the integration branch is [Run.Finished], and passes the workflow's `verify`.
func (r *Run) Checked() bool { return !r.Integration.Delivers || r.Finished() && r.verified() }

// Finished reports whether the result fits its target, and has the history that it is delivered with.
func (r *Run) Finished() bool {
	return r.Fits() && (r.Delivery.Linear == r.Integration.Head.Commit || r.Ended())
}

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

// Awaited is what the delivery of an accepted, finished result waits for.
type Awaited string

// What a delivery can wait for, in order.
const (
	AwaitsGitHub   Awaited = "GitHub" // for its pull request to open, or to say how its CI or its reviews stand
	AwaitsGreenCI  Awaited = "CI"
	AwaitsApproval Awaited = "approval"
	AwaitsMerge    Awaited = "merge"
)

// Awaits says what the delivery waits for. It is empty unless the run is live and [Run.Ready].
func (r *Run) Awaits() Awaited {
	switch red := r.RedHead(); {
	case r.Ended() || !r.Ready():
		return ""
	case r.Workspace.Pull.State != workflow.PullOpen:
		return AwaitsGitHub
	case len(red.Failing) > 0:
		return AwaitsGreenCI
	case (red.Stale || r.CIJob(red.Commit) != nil) && !red.Quiet || r.Delivery.Approval.Unread:
		return AwaitsGitHub
	case r.Delivery.Approval.Missing():
		return AwaitsApproval
	}
	return AwaitsMerge
}

// LacksDelivery reports whether the run has its decision, and no open pull request whose merge would end it.
func (r *Run) LacksDelivery() bool {
	return !r.Ended() && r.Decision != nil && r.Workspace.Pull.State != workflow.PullOpen
}

// DeliveryOpen reports whether the delivery pull request is open, and no decision waits to be carried out.
func (r *Run) DeliveryOpen() bool {
	return !r.Ended() && r.Workspace.Pull.State == workflow.PullOpen && r.Pending == nil
}

// Submitters lists everybody whose own work the run would deliver.
func (r *Run) Submitters() []string {
	return lists.Union(slices.Clone(r.Submission.Inherits), r.Submission.By)
}

// SubmittedBy reports whether the person is one of [Run.Submitters].
func (r *Run) SubmittedBy(login string) bool { return workflow.HasLogin(r.Submitters(), login) }

// TrustsSubmitter reports whether a submitter's approval counts towards a required review.
func (r *Run) TrustsSubmitter() bool { return r.Plan.Policy.SelfReview == plan.SelfAlways }

// ApprovalUnknown reports whether Sluice has yet to learn if the delivery lacks an approval.
func (r *Run) ApprovalUnknown() bool {
	return r.Delivery.Approval.Unread && r.ReadsReviews() || r.LacksDelivery() && !r.TrustsSubmitter()
}

// ReadsReviews reports whether the delivery's reviews are being read.
func (r *Run) ReadsReviews() bool { return Running[job.ReadReviews](r) != nil }

// RedCommit is a commit on which CI has failed. However many checks fail on it, it takes one attempt.
type RedCommit struct {
	Commit workflow.Commit `json:"commit"`
	Unread bool            `json:"unread,omitzero"`
	Task   workflow.TaskID `json:"task,omitzero"`   // the one that was given it
	Checks []string        `json:"checks,omitzero"` // those that it was told of

	Failing []string `json:"failing,omitzero"` // the checks that failed when it was last read
	Stale   bool     `json:"stale,omitzero"`   // a check has ended since
	Times   int      `json:"times,omitzero"`   // how often it has turned red
	Quiet   bool     `json:"quiet,omitzero"`   // it is read only to be sure, so what has been said stands meanwhile
}

// Record sets which checks fail now.
func (red *RedCommit) Record(failures []job.CIFailure) {
	if len(red.Failing) == 0 && len(failures) > 0 {
		red.Times++
	}
	red.Failing = lists.Union(nil, job.CheckNames(failures)...)
}

// RedAt returns what is known of CI's failures on the commit, or nil.
func (r *Run) RedAt(commit workflow.Commit) *RedCommit {
	return lists.Find(r.Red, func(red *RedCommit) bool { return red.Commit == commit })
}

// RedHead tells of CI's failures on the delivery's head. It is zero if there have been none.
func (r *Run) RedHead() RedCommit { return *cmp.Or(r.RedAt(r.Integration.Head.Commit), &RedCommit{}) }
