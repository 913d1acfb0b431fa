package workflow_test

import (
	"slices"

	"sluice/workflow"
)

// recordVerdict makes a review of a delivery its author's latest.
func (w *world) recordVerdict(p *pull, by string, approves bool) {
	if p.subject.Task != 0 {
		return
	}
	reviewed := workflow.DeliveryReviewed{Run: p.subject.Run, Pull: p.Number}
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

func (w *world) readReviews(e workflow.ReadReviews) workflow.ReviewsRead {
	given := w.approvedByOther(e.Pull, slices.Concat(e.Inherits, []string{e.Submitter})...)
	return workflow.ReviewsRead{Ticket: e.Ticket, Required: w.guarded, Given: given, Hold: w.fault("reading")}
}

// checkMergeable makes sure that what is called ready to merge is open, has no failed check and has its review.
func (w *world) checkMergeable(r *workflow.Run) {
	if r.Phase() != workflow.PhaseReady {
		return
	}
	if failing := w.red[r.Head.Commit]; r.Pull.State != workflow.PullOpen || len(failing) > 0 {
		w.fail("the delivery is ready to merge, but it is %q and fails %v", r.Pull.State, failing)
	}
	if w.guarded && r.Approval.Job == 0 && r.Plan.Policy.SelfReview != workflow.SelfAlways && !w.approvedByOther(r.Pull.Number, r.Submitters()...) {
		w.fail("the delivery is ready to merge without its review")
	}
}
