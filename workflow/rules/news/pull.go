package news

import (
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

func OnPullOpened(s *step.Step, e event.PullOpened) {
	if e.Again && endedDelivery(s, e.Subject) {
		deliveryReopened(s, e.Number)
		return
	}
	if !s.Enter(e.Subject.Run) {
		return
	}
	r, t := s.Run, s.Run.Task(e.Subject.Task)
	pull := &r.WorkspaceOf(t).Pull
	first := pull.Number == 0 && (e.Again || !slices.Contains(r.Delivery.Retired, e.Number))
	if reopened := e.Again && *pull == (workflow.Pull{Number: e.Number, State: workflow.PullClosed}); !first && !reopened {
		return
	}
	*pull = workflow.Pull{Number: e.Number, State: workflow.PullOpen}
	r.Delivery.Retired = lists.Keep(r.Delivery.Retired, func(number int) bool { return number != e.Number })
	// GitHub reports no push to a branch without an open pull request.
	switch {
	case pull != &r.Workspace.Pull && e.Again:
		s.Emit(effect.ReadHead{Run: r.Name, Branch: t.Workspace.Branch})
	case pull == &r.Workspace.Pull && (e.Again || e.Head != "" && e.Head != r.Integration.Head.Commit):
		s.Emit(effect.ReadHead{Run: r.Name, Branch: r.Workspace.Branch})
	}
	if pull == &r.Workspace.Pull && e.Again {
		reopened(s)
	}
}

func OnPullEnded(s *step.Step, e event.PullEnded) {
	if endedDelivery(s, e.Subject) {
		lateEnd(s, e.Pull)
		return
	}
	if !s.Enter(e.Subject.Run) {
		return
	}
	r, t, o := s.Run, s.Run.Task(e.Subject.Task), e.Origin
	pull := &r.WorkspaceOf(t).Pull
	// The news that it has ended can come before the news of who ended it, and a merge before the news that it was reopened.
	current := pull.Number == 0 || *pull == e.Pull || pull.Number == e.Pull.Number && pull.State != workflow.PullMerged
	if !current || slices.Contains(r.Delivery.Retired, e.Pull.Number) || o.By != "" && s.Issue.Ignores(o) {
		return
	}
	*pull = e.Pull
	if pull == &r.Workspace.Pull && lostTarget(r, e) {
		return
	}
	if o.By != "" {
		s.Issue.Handled = append(s.Issue.Handled, o.ID)
		if pull != &r.Workspace.Pull {
			taskPullEnded(s, t, o)
		} else {
			deliveryEnded(s, o)
		}
	}
	if pull != &r.Workspace.Pull && e.Pull.State == workflow.PullMerged && t.AcceptedCommit() != "" {
		t.Merged.IntoBase = true
	}
}

// endedDelivery enters the run, if it has ended and the subject is its delivery. It may be archived.
func endedDelivery(s *step.Step, subject workflow.Subject) bool {
	s.Run = s.Issue.Run(subject.Run)
	return s.Run != nil && s.Run.Ended() && subject.Task == 0
}

// deliveryReopened leaves the pull request closed in the state, so that Sluice does not close it again or wait for it.
func deliveryReopened(s *step.Step, number int) {
	r := s.Run
	if r.Delivery.Reopened || r.Workspace.Pull.State == workflow.PullMerged {
		return
	}
	r.Delivery.Reopened = true
	s.Emit(effect.Reply{Thread: number, Text: fmt.Sprintf("Run %s is over, and reopening its pull request starts nothing. "+
		"Merging it delivers the work as it is, which Sluice no longer checks. The status is in #%d.", r.Name, s.Issue.Number)})
}

// lateEnd records the end of a delivery whose run had ended before it.
func lateEnd(s *step.Step, pull workflow.Pull) {
	r := s.Run
	r.Delivery.Reopened = false
	first := r.Workspace.Pull.Number == 0 && !slices.Contains(r.Delivery.Retired, pull.Number)
	if pull.State == workflow.PullMerged || first || r.Workspace.Pull == (workflow.Pull{Number: pull.Number, State: workflow.PullOpen}) {
		r.Workspace.Pull = pull
	}
	run.StartReviews(s)
}

// lostTarget takes the end of the delivery pull request for what it is, if its base is gone: no decision.
func lostTarget(r *state.Run, e event.PullEnded) bool {
	if e.Pull.State != workflow.PullClosed || !e.BaseGone && r.Target.Problem != workflow.BaseDeleted {
		return false
	}
	r.Target.Problem = workflow.BaseDeleted
	r.Retire(&r.Workspace.Pull, workflow.PullClosed)
	return true
}
