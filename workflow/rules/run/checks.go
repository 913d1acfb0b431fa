package run

import (
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// StartVerify checks the result once it rests, and stops a check of one that is going to change. Results that pass
// alone can fail together, so the workflow's `verify` also runs on the whole.
func StartVerify(s *step.Step) {
	r := s.Run
	wanted := r.AwaitsVerify() && r.ResultIsStable() && !r.FollowUpOpen()
	if j := state.Running[job.Verify](r); j != nil && (!wanted || j.Commit != r.Integration.Head.Commit) {
		s.Abandon(j)
	}
	if !wanted || r.Verifying() || !r.Finished() {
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
	verify.Environment.Base = r.Target.Commit
	for _, t := range r.Tasks {
		verify.Environment.Timeout = max(verify.Environment.Timeout, t.Plan.Timeout)
	}
	s.StartJob(verify).Commit = verify.Commit
}

// OnVerified gives a failed `verify` to a follow-up, or holds the workflow if no agent can help.
func OnVerified(s *step.Step, j *state.Job, e job.Verified) {
	r, commit := s.Run, j.Commit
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
	task.InstructStage(s, t, prompt.FailedMerged(r.Plan.Verify, e.Failure))
	t.Feedback.Items = append(t.Feedback.Items, state.FeedbackItem{Kind: state.Unverified})
}

// DropStaleFailure lifts the hold for a failed `verify` once the result has changed, or is going to.
func DropStaleFailure(s *step.Step) {
	r := s.Run
	if r.Hold != nil && r.Hold.Red != "" && (r.Hold.Red != r.Integration.Head.Commit || slices.ContainsFunc(r.FollowUps(), (*state.Task).Undecided)) {
		r.SetHold(nil)
	}
}

// keptRed bounds how many failed commits a run remembers beyond one for each task.
const keptRed = 16

// OnCIPassed has a red commit's checks read again.
func OnCIPassed(s *step.Step, e event.CIPassed) {
	if !s.Enter(e.Run) {
		return
	}
	if red := s.Run.RedAt(e.Commit); red != nil && (len(red.Failing) > 0 || s.Run.CIJob(red.Commit) != nil) {
		red.Stale = true
	}
}

// OnCIFailed marks the commit for [StartRepairs].
func OnCIFailed(s *step.Step, e event.CIFailed) {
	if s.Enter(e.Run) && !s.Run.Ended() {
		red := recheckCI(s.Run, e.Commit)
		red.Unread, red.Quiet = true, false
	}
}

// OnCIUnknown has a finished delivery's checks read again, to be sure.
func OnCIUnknown(s *step.Step, _ event.CIUnknown) {
	if r := s.Issue.Latest(); r != nil && r.Awaits() != "" {
		said := r.Awaits() == state.AwaitsMerge || r.Awaits() == state.AwaitsApproval
		recheckCI(r, r.Integration.Head.Commit).Quiet = said
		s.Run = r
	}
}

// recheckCI records that the commit's checks may not stand as they were last read.
func recheckCI(r *state.Run, commit workflow.Commit) *state.RedCommit {
	if known := r.RedAt(commit); known != nil {
		known.Stale = true
		return known
	}
	if len(r.Red) >= len(r.Tasks)+keptRed {
		r.Red = lists.Keep(r.Red, func(red *state.RedCommit) bool {
			return red.Commit == r.Integration.Head.Commit || slices.ContainsFunc(r.Tasks, func(t *state.Task) bool { return t.Work.Head.Commit == red.Commit })
		})
	}
	red := &state.RedCommit{Commit: commit, Stale: true}
	r.Red = append(r.Red, red)
	return red
}

// repairer says who can take up a failure now: a task or, with none, a new follow-up. News that
// nobody can take up waits, since its commit may yet come to rest as a head.
func repairer(r *state.Run, red *state.RedCommit) (t *state.Task, can bool) {
	if r.Ended() || r.Pending != nil || r.Plan.Policy.FixCI == 0 || r.CIWaitsAt(red.Commit) {
		return nil, false
	}
	if t = r.Task(red.Task); t != nil {
		return t, t.State().UnderWay() && (!t.Started() || t.Work.Head.Commit == red.Commit)
	}
	for _, t := range r.Tasks {
		ownWork := t.Work.Head.Commit == red.Commit && red.Commit != t.Work.Placeholder && red.Commit != t.Work.Baseline
		if ownWork && t.State() == state.Review && !t.Route.TakenOver && t.Plan.HasAgent() && (!t.OnIntegration() || r.Integration.Head.Commit == red.Commit) {
			return t, r.Halt == ""
		}
	}
	return nil, r.Integration.Head.Commit == red.Commit && r.DeliveryIsStable() && r.Delivery.Linear == red.Commit
}

// StartRepairs has the output of failed checks fetched, for the heads that can be repaired, and for
// a delivery that would otherwise be called ready.
func StartRepairs(s *step.Step) {
	r := s.Run
	for _, red := range lists.Keep(r.Red, func(red *state.RedCommit) bool { return (red.Unread || red.Stale) && r.CIJob(red.Commit) == nil }) {
		if t, can := repairer(r, red); can && red.Unread {
			readCI(s, red, t)
		} else if red.Stale && red.Commit == r.Integration.Head.Commit && r.Awaits() != "" {
			readCI(s, red, nil)
		}
	}
}

func readCI(s *step.Step, red *state.RedCommit, t *state.Task) {
	red.Unread, red.Stale = false, false
	s.StartJob(job.ReadCI{
		Ticket: s.Ticket(t), Branch: s.Run.WorkspaceOf(t).Branch, Commit: red.Commit, Ignored: s.Run.Plan.Policy.IgnoreChecks,
	}).Commit = red.Commit
}

// DropStaleRepairs calls off a repair that waits for a person, once the head that failed is history.
func DropStaleRepairs(s *step.Step) {
	for _, t := range s.Run.FollowUps() {
		if t.Held() && !t.Started() && t.Hold().Red != "" && t.Hold().Red != s.Run.Integration.Head.Commit {
			task.Drop(s, t, state.StatusNotRun)
		}
	}
}

// OnCIRead gives the failures that are new to whoever can repair them.
func OnCIRead(s *step.Step, j *state.Job, e job.CIRead) {
	r := s.Run
	red := r.RedAt(j.Commit)
	switch {
	case red == nil:
		return
	case e.Failure != nil && red.Quiet: // nothing has said that CI fails
		e.Outdated = true
	case e.Failure != nil:
		e.Failures = []job.CIFailure{{Name: "CI", Output: "Its output could not be read. " + e.Failure.Cause}}
	}
	if !e.Outdated {
		red.Record(e.Failures)
	}
	news := lists.Keep(e.Failures, func(f job.CIFailure) bool {
		return !slices.Contains(red.Checks, f.Name) && !r.Plan.Policy.IgnoreChecks.Match(f.Name)
	})
	t, can := repairer(r, red)
	if len(news) == 0 || !can {
		red.Unread = red.Unread || len(news) > 0
		return
	}
	red.Checks = lists.Union(red.Checks, job.CheckNames(news)...)
	if red.Task != 0 {
		task.Forward(s, t, task.AddWork(s, t, prompt.FailedCI(prompt.CIOutput(news)))) // one more failure, for the attempt that is under way
		return
	}
	if t == nil {
		t = FollowUpWithAgent(s, plan.ForCI, "Fix CI")
	}
	red.Task = t.ID
	repair(s, t, red, prompt.CIOutput(news))
}

// repair sends a failure back to t's agent or, once the attempts are used up, calls a person.
func repair(s *step.Step, t *state.Task, red *state.RedCommit, output string) {
	attempts := &s.Run.WorkspaceOf(t).Repairs
	t.RenewAttempts()
	t.ReturnTo(t.FeedbackStage())
	task.InstructStage(s, t, prompt.FailedCI(output))
	if *attempts >= s.Run.Plan.Policy.FixCI {
		task.Hold(s, t, &workflow.Hold{Reason: workflow.RetriesExhausted, Red: red.Commit, Output: output, Cause: fmt.Sprintf(
			"CI still fails on `%s`, and the attempts at a repair are used up (`fixCI: %d`).", red.Commit.Short(), s.Run.Plan.Policy.FixCI)})
		return
	}
	*attempts++
	t.Feedback.Items = append(t.Feedback.Items, state.FeedbackItem{Kind: state.Repaired})
	task.Advance(s, t)
}

// StartReviews has the reviews read for each result that is ready, and after a merge that may have lacked one.
func StartReviews(s *step.Step) {
	r, a := s.Run, &s.Run.Delivery.Approval
	due := r.Workspace.Pull.State == workflow.PullMerged || r.DeliveryOpen() && r.Hold == nil && r.Ready()
	if !due || r.TrustsSubmitter() || a.Pull == r.Workspace.Pull && a.Commit == r.Integration.Head.Commit {
		return
	}
	known := a.Pull.Number == r.Workspace.Pull.Number && a.Commit == r.Integration.Head.Commit && !r.ReadsReviews()
	if a.Pull, a.Commit = r.Workspace.Pull, r.Integration.Head.Commit; !known || a.Missing() {
		a.Unread = true
		readReviews(s)
	}
}

// readReviews replaces a reading that is under way, which may be too early.
func readReviews(s *step.Step) {
	r := s.Run
	s.Issue.RemoveJobs(state.Running[job.ReadReviews](r))
	s.StartJob(job.ReadReviews{Ticket: s.Ticket(nil), Pull: r.Delivery.Approval.Pull.Number, Base: r.Workspace.Base})
}

// OnDeliveryReviewed also serves an archived run, since the news of a review can come after that of the merge.
func OnDeliveryReviewed(s *step.Step, e event.DeliveryReviewed) {
	if s.Run = s.Issue.Run(e.Run); s.Run == nil || s.Run.TrustsSubmitter() {
		return
	}
	r := s.Run
	if r.SubmittedBy(e.Approver) {
		s.Emit(effect.Dismiss{Pull: e.Pull, Review: e.Review, Base: r.Workspace.Base})
	}
	if r.Delivery.Approval.Pull.Number == e.Pull {
		readReviews(s)
	}
}

// OnReviewsRead records whether the delivery has its approval, and says so once if it was merged without.
func OnReviewsRead(s *step.Step, e job.ReviewsRead) {
	r, a := s.Run, &s.Run.Delivery.Approval
	if e.Failure != nil {
		if !r.Ended() && r.Workspace.Pull.State == workflow.PullOpen {
			a.Commit = "" // ask again once the hold is lifted
			Hold(s, e.Failure)
		}
		return
	}
	a.Unread, a.Required, r.Rules.Target = false, e.Required, e.Target
	a.Given = slices.ContainsFunc(e.Approvers, func(login string) bool { return !r.SubmittedBy(login) })
	if a.Missing() && a.Pull.State == workflow.PullMerged && !a.Announced {
		a.Announced = true
		s.Emit(effect.Reply{Thread: a.Pull.Number, To: r.Submission.By, Text: fmt.Sprintf("This pull request was merged without the review that `%s` "+
			"requires: nobody other than %s, who submitted the workflow, had approved it. Have somebody else review the merged work.",
			r.Workspace.Base, textutil.Listed(r.Submitters(), "and"))})
	}
}
