package workflow

import (
	"fmt"
	"slices"
	"strings"

	"sluice/workflow/command"
)

const closedText = "The issue or its pull request was closed."

// reviewsOwn reports whether the person may not accept, because the workflow is their own.
func (s *step) reviewsOwn(o Origin) bool {
	return s.run.Plan.Policy.SelfReview == SelfNever && s.run.submittedBy(o.By)
}

// approvesAccepted reports whether a review only approves what is accepted already. That is
// ordinary code review and decides nothing, so it takes no right to decide.
func (s *step) approvesAccepted(o Order, here TaskID) bool {
	if o.Origin.Gesture != ByReview || o.Command.Name != command.Accept {
		return false
	}
	tasks, refused := s.pick(o, here)
	if tasks == nil {
		return refused == nil && s.run.Decision != nil && s.run.Decision.Verdict == Accept
	}
	return !slices.ContainsFunc(tasks, func(t *Task) bool { return t.State != Accepted })
}

func unauthorized(o Origin) *Hold {
	did := map[Gesture]string{ByMerging: "merged", ByClosing: "closed"}[o.Gesture]
	return &Hold{Reason: UnauthorizedGesture,
		Cause: fmt.Sprintf("%s %s pull request #%d, but may not decide here, so that decided nothing.", o.By, did, o.Thread)}
}

// mayEnd reports whether merging or closing a pull request counts as that person's decision.
func (s *step) mayEnd(o Origin) bool {
	return s.mayDecide(o) && (o.Gesture != ByMerging || !s.reviewsOwn(o))
}

func (s *step) taskPullEnded(t *Task, o Origin) {
	switch {
	case t.Over():
		if (o.Gesture == ByMerging) != (t.result() != "") && t.Decision != nil {
			s.reply(o, s.final(Order{Origin: o}, t))
		}
	case !s.mayEnd(o):
		s.hold(t, unauthorized(o))
	case o.Gesture == ByMerging:
		s.overrule(t, o)
		t.Head.advance(o.Commit, s.now)
		s.decideBy(t, Order{o, command.Command{Name: command.Accept}}, o.Commit)
	default:
		s.end(t, Order{o, command.Command{Name: command.Cancel, Kill: true, Downstream: command.Hold}})
	}
}

func (s *step) deliveryEnded(o Origin) {
	r := s.run
	switch {
	case r.Decision == nil && o.Gesture == ByClosing && strings.HasSuffix(o.By, "[bot]"):
		s.closedIndirectly(o)
	case r.Decision == nil && !s.mayEnd(o), !s.mayDecide(o) && o.Gesture == ByClosing:
		s.holdRun(unauthorized(o))
	case o.Gesture == ByClosing:
		s.endRun(o)
	default:
		s.deliveryMerged(o)
	}
}

// deliveryMerged accepts what waited for review on the integration branch, and stops the rest.
func (s *step) deliveryMerged(o Origin) {
	r, d := s.run, Decision{Verdict: Accept, By: o.By, At: o.At}
	for _, t := range keep(r.Tasks, undecided) {
		s.overrule(t, o)
	}
	if r.Decision == nil {
		r.Head.advance(o.Commit, s.now)
	}
	if r.Decision == nil && r.Single() {
		s.moveHead(r.Tasks[0], o.Commit)
	}
	for _, t := range keep(r.Tasks, (*Task).upForReview) {
		if r.Direct(t) && t.Job == nil && s.mayEnd(o) && (!t.FollowsUp() || t.Head.Commit == o.Commit) {
			d.Commit = t.Head.Commit
			s.decide(t, d)
		}
	}
	if r.Decision != nil {
		s.endDelivery(d)
		return
	}
	r.EndedAt = s.now
	s.decideRun(d, command.Command{})
}

// cancelRun is `/cancel --workflow -k --downstream proceed`, for a gesture that means it.
func (s *step) cancelRun(o Origin) {
	s.decideRun(Decision{Verdict: Cancel, By: o.By, At: o.At}, command.Command{Downstream: command.Proceed})
}

func (e IssueClosed) apply(s *step) {
	r := s.issue.Latest()
	s.issue.Closed = len(s.issue.Faults) > 0
	if r == nil || r.Decision != nil || e.Origin.At.Before(r.SubmittedAt) || s.issue.Ignores(e.Origin) {
		return
	}
	s.run, s.issue.Heard = r, append(s.issue.Heard, e.Origin.ID)
	if !e.Indirect && s.mayDecide(e.Origin) {
		s.cancelRun(e.Origin)
	} else {
		s.closedIndirectly(e.Origin)
	}
}

// closedIndirectly only stops the work: whatever closed the issue or the delivery decides nothing.
func (s *step) closedIndirectly(o Origin) {
	r := s.run
	s.dropPendingOnRun("the workflow was stopped")
	for _, t := range keep(r.Tasks, (*Task).busy) {
		s.stop(t, Order{o, command.Command{Message: closedText}})
	}
	r.Halt = HaltClosed
	r.Epoch++
}

func (IssueReopened) apply(s *step) {
	s.issue.Closed = false
	if s.run = s.issue.Latest(); s.run != nil {
		s.reopened()
	}
}

// reopened continues what closedIndirectly stopped, unless the delivery is still closed.
func (s *step) reopened() {
	r := s.run
	if r.Halt != HaltClosed || r.Pull.State == PullClosed {
		return
	}
	r.Halt = ""
	r.Epoch++
	for _, t := range r.Tasks {
		if t.continuable() && t.Halted != nil && t.Halted.Text == closedText {
			s.goOn(t, Order{})
		}
	}
}
