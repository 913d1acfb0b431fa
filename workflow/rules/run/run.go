// Package run changes a run as a whole: it begins it, merges and checks its results, keeps it up with its target
// branch, decides it and cleans up after it.
//
// The Start functions run after every event, so each must do nothing unless its job is due.
package run

import (
	"cmp"
	"slices"
	"time"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// Conclude brings the workflow to its gate, its decision and its end as each falls due.
func Conclude(s *step.Step) {
	r := s.Run
	if r.Halt != state.HaltClosed && !HoldsBack(r) {
		r.Halt = ""
	}
	if r.Decision == nil && len(r.Undecided()) == 0 {
		finishTasks(s)
	}
	if r.Decision == nil || r.Ended() {
		return
	}
	switch {
	case r.Decision.Verdict != workflow.Accept || r.Ready() && (!r.Integration.Delivers || r.Workspace.Pull.State == workflow.PullMerged):
		r.EndedAt = s.Now
	case r.Integration.Delivers:
		r.Delivery.WantsPull = r.Delivery.WantsPull || showsResult(r)
		if r.Hold == nil {
			r.Retire(&r.Workspace.Pull, workflow.PullClosed)
		}
	}
}

// showsResult reports whether a delivery pull request may open. It waits for the finished result, so that it
// does not show what a rewritten target has dropped. Another hold needs the pull request, to be shown on.
func showsResult(r *state.Run) bool {
	shownHold := r.Hold != nil && r.Hold.Reason != workflow.CIUnsafe // to open it would start CI
	return r.Target.Problem == "" && !r.Target.Replays && (r.Finished() || r.Fits() && r.FollowUpOpen() || shownHold || slices.ContainsFunc(r.Conflicts, (*state.Conflict).HoldsRun))
}

// HoldsBack reports whether there is anything left that a halt would keep from starting.
func HoldsBack(r *state.Run) bool {
	return slices.ContainsFunc(r.Tasks, func(t *state.Task) bool { return !t.Over() && !t.Started() }) ||
		slices.ContainsFunc(r.Conflicts, func(c *state.Conflict) bool { return c.BlocksRun }) || r.AwaitsVerify()
}

// finishTasks moves on from the last task's decision.
func finishTasks(s *step.Step) {
	r := s.Run
	if r.Single() {
		Decide(s, *r.Tasks[0].Decision(), command.Command{})
		return
	}
	// In a shared workspace a killed step still leaves its work on the branch.
	landed := !slices.ContainsFunc(r.Tasks, func(t *state.Task) bool { return r.AwaitsLanding(t) || t.OnIntegration() && t.Unfinished() })
	r.Delivery.WantsPull = r.Delivery.WantsPull || r.Integration.Delivers && showsResult(r)
	switch {
	case !landed || r.Hold != nil || r.Halt != "" || r.AtGate() || r.Plan.Gated && !r.Checked():
	case r.Plan.Gated:
		r.GateAt = s.Now
		r.Epoch++
	default:
		Decide(s, workflow.Decision{Verdict: verdictOfTasks(r), At: s.Now}, command.Command{})
	}
}

// verdictOfTasks is what an ungated workflow comes to: accepted if any task was.
func verdictOfTasks(r *state.Run) workflow.Verdict {
	verdict := r.Tasks[0].Decision().Verdict
	for _, t := range r.Own() {
		if t.Decision().Verdict == workflow.Accept {
			return workflow.Accept
		}
		if t.Decision().Verdict != verdict {
			verdict = workflow.Cancel
		}
	}
	return verdict
}

// Decide gives the workflow its decision. how is the command, if there was one.
func Decide(s *step.Step, d workflow.Decision, how command.Command) {
	r := s.Run
	DropPending(s, "the workflow was "+d.Said())
	decideOpen(s, d, how)
	d.Commit = ""
	if d.Verdict == workflow.Accept {
		d.Commit = r.Integration.Head.Commit
	}
	if d.Verdict == workflow.Accept && d.By != "" {
		r.ReleaseDelivery()
	}
	r.Decision, r.GateAt, r.Halt, r.Integration.Discard = &d, time.Time{}, "", how.Code == command.CodeDiscard
	if r.Hold != nil && (d.Verdict != workflow.Accept || r.Hold.Reason != workflow.MergeConflict && r.Hold.Reason != workflow.PushRefused) {
		r.Hold = nil
	}
	r.Epoch++
	ProbeAgain(s) // it may have waited long at its gate
	if r.Plan.Queue != "" {
		s.Emit(effect.Departure{Queue: r.Plan.Queue, Issue: s.Issue.Number, Run: r.Name, Decision: d, Downstream: how.Downstream})
	}
}

// decideOpen gives the decision to the undecided tasks that have run. Those that never started get none.
func decideOpen(s *step.Step, d workflow.Decision, how command.Command) {
	for _, t := range s.Run.Undecided() {
		switch own := d; {
		case !t.Started():
			task.Drop(s, t, state.StatusNotRun)
		case s.Run.Ended():
			task.Halt(s, t, state.Halted{Halt: state.HaltStopped, By: d.By, Reason: "The delivery pull request was merged."})
		case d.Verdict == workflow.Accept:
			own.Commit = t.Work.Head.Commit
			task.Decide(s, t, own)
		default:
			task.Decide(s, t, own)
			task.AddRollback(s, t, workflow.Origin{At: d.At}, how.Code == command.CodeDiscard)
		}
	}
}

// Cancel is `/cancel --workflow -k --downstream proceed`, for a gesture that means it.
func Cancel(s *step.Step, o workflow.Origin) {
	Decide(s, workflow.Decision{Verdict: workflow.Cancel, By: o.By, At: o.At}, command.Command{Downstream: command.Proceed})
}

// End ends the run whether or not it has its decision, and keeps its integration branch.
func End(s *step.Step, o workflow.Origin) {
	if s.Run.Decision == nil {
		Cancel(s, o)
	} else {
		EndDelivery(s, workflow.Decision{Verdict: workflow.Cancel, By: o.By, At: o.At})
	}
}

// EndDelivery ends a run that has its decision. Follow-ups that are still open get the given one.
func EndDelivery(s *step.Step, d workflow.Decision) {
	if d.Verdict == workflow.Accept {
		s.Run.EndedAt = s.Now // the delivery was merged, so unfinished work is only stopped
	}
	decideOpen(s, d, command.Command{})
	s.Run.EndedAt, s.Run.Halt = s.Now, ""
}

// DropPending calls off the decision that waits for working tasks, and tells its author why.
func DropPending(s *step.Step, because string) {
	if r := s.Run; r.Pending != nil {
		task.ReplyNotCarriedOut(s, *r.Pending, because)
		r.Pending = nil
	}
}

// Hold holds the workflow, which in a one-task workflow is its undecided task. While a run is held, no result
// is merged, no follow-up starts, and it comes to no gate or automatic decision. Its other tasks go on.
func Hold(s *step.Step, hold *workflow.Hold) {
	switch r := s.Run; {
	case r.Single() && !r.Tasks[0].Over():
		task.Hold(s, r.Tasks[0], hold)
	case r.Hold.NeedsApprover() && !hold.NeedsApprover():
		// Anybody could lift the new hold. Its cause is met again once the old one is lifted.
	default:
		r.SetHold(hold)
	}
}

// Begin has the integration branch created, once no earlier run can get in its way.
func Begin(s *step.Step) {
	r := s.Run
	begin := job.Begin{BaseRef: r.Plan.BaseRef, Integration: r.Workspace.Branch, Message: runMessage(s, "Start: "+cmp.Or(r.Plan.Name, s.Issue.Title))}
	if source := s.Issue.Source(r); r.BranchJob() == nil && !awaitsNames(s.Issue, r) && (source == nil || resumeFrom(&begin, source)) {
		begin.Ticket, begin.Image = s.Ticket(nil), r.Plan.Policy.Image
		s.StartJob(begin)
	}
}

// resumeFrom has a run begin where its source has ended. It reports false while that one's jobs
// can still move its integration branch.
func resumeFrom(b *job.Begin, source *state.Run) bool {
	switch {
	case !source.Cleanup.Done && slices.ContainsFunc(source.Tasks, func(t *state.Task) bool {
		landing := source.BranchJob() != nil || t.Workspace.Pull.Number == 0 && source.Hold == nil
		return t.OnIntegration() && t.UsesBranch() || source.AwaitsLanding(t) && landing
	}):
		return false
	case source.Workspace.Pull.State == workflow.PullMerged:
		b.BaseRef = source.Workspace.Base // the work is there, perhaps squashed
	case source.Integration.Delivers:
		b.Resumed = &job.Resumed{
			Branch: source.Workspace.Branch, Head: source.Integration.Head.Commit, Start: source.Integration.Start, DeliversTo: source.Workspace.Base,
		}
	default:
		b.BaseRef = source.Plan.BaseRef
	}
	return true
}

// awaitsNames reports whether r names a branch of its own choice while an earlier run, which may
// have had the same, has yet to be cleaned up.
func awaitsNames(i *state.Issue, r *state.Run) bool {
	names := func(t *state.Task) bool { return t.Plan.Branch != "" }
	return slices.ContainsFunc(r.Tasks, names) &&
		slices.ContainsFunc(i.Runs, func(earlier *state.Run) bool {
			return earlier != r && !earlier.Cleanup.Done && slices.ContainsFunc(earlier.Tasks, names)
		})
}

// OnBegun records where the run starts, and what it takes over from the run that it resumes.
func OnBegun(s *step.Step, e job.Begun) {
	if r := s.Run; e.Failure == nil {
		r.Integration.Start, r.Workspace.Base, r.Target.Commit = e.Start, cmp.Or(e.Target, s.Issue.Repo.DefaultBranch), e.Base
		if source := s.Issue.Source(r); source != nil {
			r.Workspace.Base, r.Integration.From, r.Integration.Delivers = source.Workspace.Base, e.From, e.From != ""
			if e.From != "" {
				r.Target.Commit, r.Target.Replays, r.Submission.Inherits = source.Target.Commit, source.Target.Replays, source.Submitters()
				r.CI.Inherited = !source.DeliveryReleased()
				recheckCI(r, e.From) // CI may have failed on it before this run could hear of that
			}
			CarryOver(s, source)
		}
		r.Integration.Placeholder, r.Image = e.Placeholder, e.Image
		r.Integration.Head.Advance(cmp.Or(e.Placeholder, e.From, e.Start), s.Now)
	} else if r.Decision == nil {
		Hold(s, e.Failure)
	}
}

// CarryOver skips the tasks that an earlier run has accepted. It is done again when the run begins,
// for a result that was still on its way to the integration branch.
func CarryOver(s *step.Step, from *state.Run) {
	for _, t := range s.Run.Undecided() {
		if earlier := from.Carries(t.ID); earlier != nil {
			d := *earlier.Decision()
			d.Commit, d.CarriedFrom = "", cmp.Or(d.CarriedFrom, from.Name)
			task.Decide(s, t, d)
			t.Output.Summary, t.Output.Account.Description = earlier.Output.Summary, earlier.Output.Account.Description
		}
	}
}
