// Package news applies what GitHub reports: pull requests and issues that open and end, pushes, deployments, and
// signs that the state is old. Reports come in any order.
package news

import (
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/rules/commands"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// OnPullOpened records a pull request that is new, or open again.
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
	r.Delivery.Retired = lists.Without(r.Delivery.Retired, e.Number)
	// GitHub reports no push to a branch without an open pull request.
	if e.Again || pull == &r.Workspace.Pull && e.Head != "" && e.Head != r.Integration.Head.Commit {
		s.Emit(effect.ReadHead{Run: r.Name, Branch: r.WorkspaceOf(t).Branch})
	}
	if pull == &r.Workspace.Pull && e.Again {
		continueReopened(s)
	}
}

// OnPullEnded records a merge or a closing, and takes it as the decision of whoever may decide.
func OnPullEnded(s *step.Step, e event.PullEnded) {
	if endedDelivery(s, e.Subject) {
		recordLateEnd(s, e.Pull)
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

// endedDelivery enters the run, if it has ended and the subject is its delivery. It may be archived. A run that
// has ended stays so, but a person can reopen its delivery and merge it, and then it has delivered.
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

// recordLateEnd records the end of a delivery whose run had ended before it.
func recordLateEnd(s *step.Step, pull workflow.Pull) {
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

func unauthorized(o workflow.Origin) *workflow.Hold {
	did := map[workflow.Gesture]string{workflow.ByMerging: "merged", workflow.ByClosing: "closed"}[o.Gesture]
	return &workflow.Hold{Reason: workflow.UnauthorizedGesture,
		Cause: fmt.Sprintf("%s %s pull request #%d, but may not decide here, so that decided nothing.", o.By, did, o.Thread)}
}

// mayEnd reports whether merging or closing a pull request counts as that person's decision.
func mayEnd(s *step.Step, o workflow.Origin) bool {
	return s.Run.MayDecide(o) && (o.Gesture != workflow.ByMerging || !s.ReviewsOwn(o))
}

func taskPullEnded(s *step.Step, t *state.Task, o workflow.Origin) {
	switch {
	case t.Over():
		if (o.Gesture == workflow.ByMerging) != (t.AcceptedCommit() != "") && t.Decision() != nil {
			s.Reply(o, s.RefuseDecided(workflow.Invocation{Origin: o}, t))
		}
	case !mayEnd(s, o):
		task.Hold(s, t, unauthorized(o))
	case o.Gesture == workflow.ByMerging:
		commands.TellOverruled(s, t, o)
		t.Work.Head.Advance(o.Commit, s.Now)
		commands.DecideTask(s, t, workflow.Invocation{Origin: o, Command: command.Command{Name: command.Accept}}, o.Commit)
	default:
		commands.EndTask(s, t, workflow.Invocation{Origin: o, Command: command.Command{Name: command.Cancel, Kill: true, Downstream: command.Hold}})
	}
}

func deliveryEnded(s *step.Step, o workflow.Origin) {
	r := s.Run
	switch {
	case r.Decision == nil && o.Gesture == workflow.ByClosing && strings.HasSuffix(o.By, "[bot]"):
		closedIndirectly(s, o)
	case r.Decision == nil && !mayEnd(s, o), !s.Run.MayDecide(o) && o.Gesture == workflow.ByClosing:
		run.Hold(s, unauthorized(o))
	case o.Gesture == workflow.ByClosing:
		run.End(s, o)
	default:
		deliveryMerged(s, o)
	}
}

// deliveryMerged accepts what waited for review on the integration branch, and stops the rest.
func deliveryMerged(s *step.Step, o workflow.Origin) {
	r, d := s.Run, workflow.Decision{Verdict: workflow.Accept, By: o.By, At: o.At}
	for _, t := range r.Undecided() {
		commands.TellOverruled(s, t, o)
	}
	if r.Decision == nil {
		r.Integration.Head.Advance(o.Commit, s.Now)
		if r.Single() {
			task.SetHead(s, r.Tasks[0], o.Commit)
		}
	}
	for _, t := range lists.Keep(r.Tasks, (*state.Task).UpForReview) {
		if t.OnIntegration() && t.Job() == nil && mayEnd(s, o) && (!t.FollowsUp() || t.Work.Head.Commit == o.Commit) {
			d.Commit = t.Work.Head.Commit
			task.Decide(s, t, d)
		}
	}
	if r.Decision != nil {
		run.EndDelivery(s, d)
		return
	}
	r.EndedAt = s.Now
	run.Decide(s, d, command.Command{})
}

// OnIssueClosed cancels the workflow if an approver closed the issue, and otherwise only stops it.
func OnIssueClosed(s *step.Step, e event.IssueClosed) {
	r := s.Issue.Latest()
	s.Issue.Closed = len(s.Issue.Faults) > 0
	if r == nil || r.Decision != nil || e.Origin.At.Before(r.Submission.At) || s.Issue.Ignores(e.Origin) {
		return
	}
	s.Run, s.Issue.Handled = r, append(s.Issue.Handled, e.Origin.ID)
	if r.OnPersonsPull() || !e.Indirect && s.Run.MayDecide(e.Origin) {
		run.Cancel(s, e.Origin)
	} else {
		closedIndirectly(s, e.Origin)
	}
}

// closedIndirectly only stops the work: whatever closed the issue or the delivery decides nothing.
func closedIndirectly(s *step.Step, o workflow.Origin) {
	r := s.Run
	run.DropPending(s, "the workflow was stopped")
	for _, t := range lists.Keep(r.Tasks, (*state.Task).Busy) {
		task.Halt(s, t, state.Halted{Halt: state.HaltClosed, By: o.By, Reason: "The issue or its pull request was closed."})
	}
	r.SetHalt(state.HaltClosed)
}

// OnIssueReopened continues what an indirect closing stopped.
func OnIssueReopened(s *step.Step, _ event.IssueReopened) {
	s.Issue.Closed = false
	if s.Run = s.Issue.Latest(); s.Run != nil {
		continueReopened(s)
	}
}

// continueReopened continues what closedIndirectly stopped, unless the delivery is still closed.
func continueReopened(s *step.Step) {
	r := s.Run
	if r.Halt != state.HaltClosed || r.Workspace.Pull.State == workflow.PullClosed {
		return
	}
	r.SetHalt("")
	for _, t := range r.Tasks {
		if t.Halted() != nil && t.Halted().Halt == state.HaltClosed {
			commands.ContinueTask(s, t, workflow.Invocation{})
		}
	}
}
