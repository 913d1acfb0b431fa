package state

import (
	"slices"

	"sluice/lists"
)

// Own returns the tasks that were submitted, without the follow-ups.
func (r *Run) Own() []*Task {
	if first := slices.IndexFunc(r.Tasks, (*Task).FollowsUp); first >= 0 {
		return r.Tasks[:first:first]
	}
	return r.Tasks
}

// FollowUps returns the tasks that were added later, oldest first.
func (r *Run) FollowUps() []*Task { return r.Tasks[len(r.Own()):] }

// FollowUpOpen reports whether a follow-up may still change the integration branch.
func (r *Run) FollowUpOpen() bool { return slices.ContainsFunc(r.FollowUps(), (*Task).Unfinished) }

// OwnDecided reports whether every submitted task is over. Follow-ups may still be open.
func (r *Run) OwnDecided() bool { return !slices.ContainsFunc(r.Own(), (*Task).Undecided) }

// TakesFollowUps reports whether feedback on the delivery would add a follow-up.
func (r *Run) TakesFollowUps() bool { return r.DeliveryOpen() && r.OwnDecided() }

// BranchIsFree reports whether the integration branch holds every result, and no task is at work
// on it or waits there for its review.
func (r *Run) BranchIsFree() bool {
	return r.BranchJob() == nil && !slices.ContainsFunc(r.Tasks, func(t *Task) bool {
		return r.AwaitsLanding(t) || t.State() == Working || t.OnIntegration() && t.Unfinished() && (t.Started() || t.Job() != nil)
	})
}

// ResultIsStable reports whether there is a result, and only a person or news from outside would change it.
func (r *Run) ResultIsStable() bool {
	return r.Integration.Delivers && !r.Ended() && r.Pending == nil && r.Hold == nil && r.Halt == "" && r.OwnDecided() && r.BranchIsFree() &&
		!slices.ContainsFunc(r.FollowUps(), func(t *Task) bool { return t.State().UnderWay() })
}

// DeliveryIsStable reports whether the delivery is open and [Run.ResultIsStable].
func (r *Run) DeliveryIsStable() bool { return r.DeliveryOpen() && r.ResultIsStable() }

// LastAgentTask returns the task whose session a follow-up goes on in. Only a one-task workflow has one.
func (r *Run) LastAgentTask() *Task {
	if own := r.Own(); len(own) == 1 && r.MentionPlan().HasAgent() {
		for _, t := range slices.Backward(r.Tasks) {
			if t.AcceptedCommit() != "" && t.Plan.HasAgent() {
				return t
			}
		}
	}
	return nil
}

// Accepted returns the tasks whose work the delivery holds.
func (r *Run) Accepted() []*Task {
	return lists.Keep(r.Tasks, func(t *Task) bool { return t.PassesOn() && !t.Updates() })
}

// OpenUpdate returns the undecided follow-up that merges the target branch in, or nil.
func (r *Run) OpenUpdate() *Task {
	return lists.Find(r.Tasks, func(t *Task) bool { return t.Updates() && !t.Over() })
}

// AwaitsUpdate reports whether t waits for an update, so that it gets the target branch as it is now.
func (r *Run) AwaitsUpdate(t *Task) bool {
	return !r.OnPersonsPull() && !t.FollowsUp() && (!t.Started() || t.Work.UpdateDue) && r.FollowUpOpen()
}

// UpdateMayStart reports whether an update can have the integration branch among undecided tasks. In a
// shared workspace none of them is ever rolled back, or shown against its baseline.
func (r *Run) UpdateMayStart() bool {
	return !r.OwnDecided() && r.BranchJob() == nil && !r.UpdateAtWork()
}

// UpdateAtWork reports whether an update is changing the integration branch.
func (r *Run) UpdateAtWork() bool {
	return slices.ContainsFunc(r.FollowUps(), func(t *Task) bool { return t.Updates() && t.UsesBranch() })
}

// LandsMore reports whether the branches of tasks have yet to be merged into the integration branch.
func (r *Run) LandsMore() bool { return !r.OnIntegration() && !r.OwnDecided() }
