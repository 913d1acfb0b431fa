package run

import (
	"fmt"
	"slices"
	"time"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// StartVerify checks the result once it rests, and stops a check of one that is going to change.
func StartVerify(s *step.Step) {
	r := s.Run
	wanted := r.AwaitsVerify() && r.ResultIsStable() && !r.FollowUpOpen()
	if job := state.Running[job.Verify](r); job != nil && (!wanted || job.Commit != r.Integration.Head.Commit) {
		s.Abandon(job)
	}
	if !wanted || r.Verifying() || !r.Fits() {
		return
	}
	var only *state.Task
	if r.Single() {
		only = r.Tasks[0] // its log is the one that the check shows
	}
	verify := job.Verify{
		Ticket: s.Ticket(only), Environment: s.Environment(r.Tasks[0]), Branch: r.Workspace.Branch,
		Commit: r.Integration.Head.Commit, Command: r.Plan.Verify, Passed: r.Delivery.Verified,
	}
	verify.Environment.Base, verify.Environment.Timeout = r.Target.Commit, longestTimeout(r)
	s.StartJob(verify).Commit = verify.Commit
}

func longestTimeout(r *state.Run) (longest time.Duration) {
	for _, t := range r.Tasks {
		longest = max(longest, t.Plan.Timeout)
	}
	return longest
}

func OnVerified(s *step.Step, job *state.Job, e job.Verified) {
	r, commit := s.Run, job.Commit
	if e.Failure == nil {
		r.Delivery.Verified = commit
		ProbeAgain(s) // that may have taken long
		return
	}
	hold, last := *e.Failure, r.Tasks[len(r.Tasks)-1]
	hold.Red, hold.Cause = commit, fmt.Sprintf("The workflow's `verify` did not pass on `%s`, the merged result. %s", commit.Short(), hold.Cause)
	// A follow-up ends by itself only once the check passes. If a person ended one short of that, no other is started unasked.
	gaveUp := last.Plan.FollowUp == plan.ForVerify && (last.AcceptedCommit() == "" || last.AcceptedCommit() != r.Delivery.Verified)
	if gaveUp || hold.Reason != workflow.CheckFailed && hold.Reason != workflow.Timeout {
		Hold(s, &hold)
		return
	}
	t := FollowUpWithAgent(s, plan.ForVerify, "Fix the merged result")
	t.ReturnTo(t.FeedbackStage())
	task.InstructStage(s, t, workflow.Instruction{Text: prompt.FailedMerged(r.Plan.Verify, e.Failure)})
	t.Feedback.Items = append(t.Feedback.Items, state.FeedbackItem{Kind: state.Unverified})
}

// DropStaleFailure lifts the hold for a failed `verify` once the result has changed, or is going to.
func DropStaleFailure(s *step.Step) {
	r := s.Run
	if r.Hold != nil && r.Hold.Red != "" && (r.Hold.Red != r.Integration.Head.Commit || slices.ContainsFunc(r.FollowUps(), state.Undecided)) {
		LiftHold(s)
	}
}
