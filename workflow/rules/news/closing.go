package news

import (
	"fmt"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/rules/commands"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

func unauthorized(o workflow.Origin) *workflow.Hold {
	did := map[workflow.Gesture]string{workflow.ByMerging: "merged", workflow.ByClosing: "closed"}[o.Gesture]
	return &workflow.Hold{Reason: workflow.UnauthorizedGesture,
		Cause: fmt.Sprintf("%s %s pull request #%d, but may not decide here, so that decided nothing.", o.By, did, o.Thread)}
}

// mayEnd reports whether merging or closing a pull request counts as that person's decision.
func mayEnd(s *step.Step, o workflow.Origin) bool {
	return s.MayDecide(o) && (o.Gesture != workflow.ByMerging || !s.ReviewsOwn(o))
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
	case r.Decision == nil && !mayEnd(s, o), !s.MayDecide(o) && o.Gesture == workflow.ByClosing:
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
	for _, t := range lists.Keep(r.Tasks, state.Undecided) {
		commands.TellOverruled(s, t, o)
	}
	if r.Decision == nil {
		r.Integration.Head.Advance(o.Commit, s.Now)
	}
	if r.Decision == nil && r.Single() {
		task.SetHead(s, r.Tasks[0], o.Commit)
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

func OnIssueClosed(s *step.Step, e event.IssueClosed) {
	r := s.Issue.Latest()
	s.Issue.Closed = len(s.Issue.Faults) > 0
	if r == nil || r.Decision != nil || e.Origin.At.Before(r.Submission.At) || s.Issue.Ignores(e.Origin) {
		return
	}
	s.Run, s.Issue.Handled = r, append(s.Issue.Handled, e.Origin.ID)
	if !e.Indirect && s.MayDecide(e.Origin) {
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
	r.Halt = state.HaltClosed
	r.Epoch++
}

func OnIssueReopened(s *step.Step) {
	s.Issue.Closed = false
	if s.Run = s.Issue.Latest(); s.Run != nil {
		reopened(s)
	}
}

// reopened continues what closedIndirectly stopped, unless the delivery is still closed.
func reopened(s *step.Step) {
	r := s.Run
	if r.Halt != state.HaltClosed || r.Workspace.Pull.State == workflow.PullClosed {
		return
	}
	r.Halt = ""
	r.Epoch++
	for _, t := range r.Tasks {
		if t.Halted() != nil && t.Halted().Halt == state.HaltClosed {
			commands.ContinueTask(s, t, workflow.Invocation{})
		}
	}
}
