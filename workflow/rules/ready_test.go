package rules_test

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// recordVerdict makes a review of a delivery its author's latest.
func (w *world) recordVerdict(p *pull, by string, approves bool) {
	if p.subject.Task != 0 {
		return
	}
	reviewed := event.DeliveryReviewed{Run: p.subject.Run, Pull: p.Number}
	if p.approvers = only(p.approvers, func(login string) bool { return login != by }); approves {
		p.approvers, reviewed.Approver = append(p.approvers, by), by
	}
	w.send(p.issue, reviewed)
}

func (w *world) dismiss(words []string) bool {
	p := w.pull(w.thread("delivery"))
	if p != nil {
		w.recordVerdict(p, words[0], false)
	}
	return p != nil
}

func (w *world) approvedByOther(number int, submitters ...string) bool {
	return slices.ContainsFunc(w.pull(number).approvers, func(login string) bool { return !slices.Contains(submitters, login) && login != "eve" })
}

func (w *world) readReviews(e job.ReadReviews) job.ReviewsRead {
	writers := only(w.pull(e.Pull).approvers, func(login string) bool { return login != "eve" })
	return job.ReviewsRead{Result: w.result(e.Ticket, "reading"), Required: w.guarded, Approvers: writers}
}

// checkMergeable makes sure that what is called ready to merge is open, has no failed check and has its review.
func (w *world) checkMergeable(r *state.Run) {
	if r.Phase() != state.PhaseReady {
		return
	}
	if failing := w.red[r.Integration.Head.Commit]; r.Workspace.Pull.State != workflow.PullOpen || len(failing) > 0 {
		w.fail("the delivery is ready to merge, but it is %q and fails %v", r.Workspace.Pull.State, failing)
	}
	if w.guarded && !r.ReadsReviews() && r.Plan.Policy.SelfReview != plan.SelfAlways && !w.approvedByOther(r.Workspace.Pull.Number, r.Submitters()...) {
		w.fail("the delivery is ready to merge without its review")
	}
}
