package run

import (
	"fmt"
	"slices"

	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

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
	a.Unread, a.Required = false, e.Required
	a.Given = slices.ContainsFunc(e.Approvers, func(login string) bool { return !r.SubmittedBy(login) })
	if a.Missing() && a.Pull.State == workflow.PullMerged && !a.Announced {
		a.Announced = true
		s.Emit(effect.Reply{Thread: a.Pull.Number, To: r.Submission.By, Text: fmt.Sprintf("This pull request was merged without the review that `%s` "+
			"requires: nobody other than %s, who submitted the workflow, had approved it. Have somebody else review the merged work.",
			r.Workspace.Base, textutil.Listed(r.Submitters(), "and"))})
	}
}
