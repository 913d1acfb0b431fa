package run

import (
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// StartLinearize gives a result that rests the history that it is delivered with. It does so again when CI is released.
func StartLinearize(s *step.Step) {
	r, head := s.Run, s.Run.Integration.Head.Commit
	released := r.CIWait(nil) != nil && r.DeliveryReleased()
	if r.Ready() {
		r.Delivery.Kept = head
	}
	if !r.ResultIsStable() || !r.Fits() || r.Target.Replays || r.Delivery.Linear == head && !released {
		return
	}
	request := job.Linearize{
		Ticket: s.Ticket(nil), Branch: r.Workspace.Branch, Head: head, Start: r.Integration.Start, Base: r.Target.Commit,
		Kept: r.Delivery.Kept, CI: r.CIGuard(nil), Message: runMessage(s, ""),
	}
	for _, t := range r.Accepted() {
		if t.OnIntegration() && t.Started() {
			request.Messages = append(request.Messages, s.ResultMessage(t))
			request.Rewords = request.Rewords || t.Decision().Message != "" && t.AcceptedCommit() == head
		}
	}
	s.StartJob(request).Commit = head
}

// runMessage is the text of an empty commit that belongs to no task.
func runMessage(s *step.Step, text string) job.Message {
	return job.Message{Text: text, Stamp: s.Run.Name + "/0/0", SignOff: s.Run.Plan.Policy.SignOff}
}

// OnLinearized records the delivery's new head. It has the same files, so what was known of the old one holds for it.
func OnLinearized(s *step.Step, j *state.Job, e job.Linearized) {
	r := s.Run
	switch {
	case r.Ended():
	case e.Failure != nil:
		Hold(s, e.Failure)
	case r.Integration.Head.Commit != j.Commit:
	case e.MovedTo != "":
		r.Integration.Head.Advance(e.MovedTo, s.Now)
	default:
		r.ReplaceCommit(nil, j.Commit, e.Head)
		if r.Delivery.Linear, r.Delivery.Misworded = e.Head, e.Misworded; e.CIStarted {
			r.ReleaseDelivery()
		}
		recordDeliveryWait(r, e.CIWait)
	}
}

func recordDeliveryWait(r *state.Run, wait *workflow.CIWait) {
	if r.Delivery.CIWait = wait; wait != nil && !r.AtGate() {
		r.Epoch++
	}
}
