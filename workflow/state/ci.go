package state

import (
	"slices"

	"sluice/lists"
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
	return r.TrustsCI() || !r.CI.Inherited && !slices.ContainsFunc(r.Tasks[r.CI.Tasks:], r.deliversUnseen)
}

// deliversUnseen reports whether t gives the delivery code that no person has accepted. An update has some if an agent
// resolved a conflict for it.
func (r *Run) deliversUnseen(t *Task) bool {
	switch {
	case t.Updates():
		return (t.Shares() || !t.dropped()) &&
			slices.ContainsFunc(r.Conflicts, func(c *Conflict) bool { return c.For == t.ID && c.Resolution != "" && !c.ByPerson })
	case t.State() == Accepted:
		return t.Started() && t.Decision().By == ""
	}
	return t.Started() && t.Shares()
}

// CIWait says why CI has not run on the head of t, or of the finished delivery if t is nil. It is nil if CI does not wait.
func (r *Run) CIWait(t *Task) *workflow.CIWait {
	switch {
	case t == nil:
		return r.Delivery.CIWait.At(r.Integration.Head.Commit)
	case t.Over():
		return nil
	case t.Shares() && t.Started(): // CI runs on the shared branch's head, whoever has made that
		return r.waitAt(r.Integration.Head.Commit)
	}
	return t.Work.CIWait.At(t.Work.Head.Commit)
}

// DeliveryAwaitsCI reports whether only a person can have CI run on the finished delivery.
func (r *Run) DeliveryAwaitsCI() bool {
	return r.CIWait(nil) != nil && !r.Ended() && !r.DeliveryReleased() && !r.FollowUpOpen()
}

// CIWaitsAt reports whether the commit is a head on which CI waits.
func (r *Run) CIWaitsAt(commit workflow.Commit) bool {
	return r.CIWait(nil).At(commit) != nil || r.waitAt(commit) != nil
}

func (r *Run) waitAt(commit workflow.Commit) *workflow.CIWait {
	if t := lists.Find(r.Tasks, func(t *Task) bool { return t.Work.CIWait.At(commit) != nil }); t != nil {
		return t.Work.CIWait
	}
	return nil
}

// WorksOnBranch reports whether a job is at work on t's branch, or a rollback of it is due. That may be another task's.
func (r *Run) WorksOnBranch(t *Task) bool {
	return t.UsesBranch() || t.Shares() && slices.ContainsFunc(r.Tasks, (*Task).UsesBranch)
}

// CIGuard lists the pull requests in which CI must not run on t's new work, or on the delivery if t is nil, unless that is safe.
func (r *Run) CIGuard(t *Task) job.CIGuard {
	delivery := job.Pull{Head: r.Workspace.Branch, Base: r.Workspace.Base}
	switch {
	case r.OnPersonsPull() && !r.TrustsCI():
		return job.CIGuard{delivery}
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
