package state

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/job"
)

// CI is how far people have agreed that CI may run on a run's work.
type CI struct {
	Always    bool `json:"always,omitzero"`    // by /run-ci --run
	Tasks     int  `json:"tasks,omitzero"`     // on the delivery, with the work of so many of the run's first tasks
	Inherited bool `json:"inherited,omitzero"` // the run resumes work that had no such agreement
}

// TrustsCI reports whether CI may run on any of the run's work.
func (r *Run) TrustsCI() bool { return r.CI.Always || r.Plan.Policy.AlwaysCI }

// ReleaseDelivery agrees that CI may run on all that the delivery holds now.
func (r *Run) ReleaseDelivery() { r.CI.Tasks, r.CI.Inherited = len(r.Tasks), false }

// DeliveryReleased reports whether a person has accepted each task in the delivery, or has let CI run on it.
func (r *Run) DeliveryReleased() bool {
	return r.TrustsCI() || !r.CI.Inherited && !slices.ContainsFunc(r.Tasks[r.CI.Tasks:], func(t *Task) bool {
		delivered := t.Started() && !t.Updates() && (t.State() == Accepted || t.Shares())
		return delivered && (t.State() != Accepted || t.Decision().By == "")
	})
}

// CIWait says why CI has not run on the head of t, or of the finished delivery if t is nil. It is nil if CI does not wait.
func (r *Run) CIWait(t *Task) *workflow.CIWait {
	switch {
	case t == nil:
		return r.Delivery.CIWait.At(r.Integration.Head.Commit)
	case t.Over():
		return nil
	}
	return t.Work.CIWait.At(t.Work.Head.Commit)
}

// DeliveryAwaitsCI reports whether only a person can have CI run on the finished delivery.
func (r *Run) DeliveryAwaitsCI() bool {
	return r.CIWait(nil) != nil && !r.Ended() && !r.DeliveryReleased() && !r.FollowUpOpen()
}

// CIWaitsAt reports whether the commit is a head on which CI waits.
func (r *Run) CIWaitsAt(commit workflow.Commit) bool {
	return r.CIWait(nil).At(commit) != nil || slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.Work.CIWait.At(commit) != nil })
}

// CIGuard lists the pull requests in which CI must not run on t's new work, or on the delivery if t is nil, unless that is safe.
func (r *Run) CIGuard(t *Task) job.CIGuard {
	delivery := job.Pull{Head: r.Workspace.Branch, Base: r.Workspace.Base}
	switch {
	case r.TrustsCI(), (t == nil || t.Updates()) && r.DeliveryReleased():
		return nil
	case t == nil || t.OnIntegration():
		return job.CIGuard{delivery}
	}
	guard := job.CIGuard{{Head: t.Workspace.Branch, Base: t.Workspace.Base, Fixed: true}}
	if r.Rules.Own.AppendOnly { // no marker could be taken off the delivery again, so the work has to wait here
		guard = append(guard, delivery)
	}
	return guard
}
