package workflow

import (
	"fmt"

	"sluice/workflow/command"
)

const issueClosedText = "The issue was closed."

func (e PullOpened) apply(s *step) {
	t := s.task(e.Subject)
	if s.run == nil || s.run.Archived {
		return
	}
	r, pull := s.run, s.run.pullOf(t)
	if pull.Number != 0 && (!e.Again || pull.Number != e.Number || pull.State == PullMerged) {
		return
	}
	*pull = Pull{e.Number, PullOpen}
	branch := r.Integration
	if t != nil {
		branch = t.Branch
	}
	if t == nil && e.Head != "" && e.Head != r.Head.Commit || e.Again {
		s.emit(Look{r.Name, branch}) // GitHub reports no push to a branch without an open pull request
	}
}

func (e PullEnded) apply(s *step) {
	t := s.task(e.Subject)
	if s.run == nil || s.run.Archived {
		return
	}
	pull, o := s.run.pullOf(t), e.Origin
	if pull.Number != 0 && (pull.Number != e.Pull.Number || pull.State != PullOpen) || o.ID != "" && s.issue.Ignores(o) {
		return
	}
	*pull = e.Pull
	if t != nil && e.Pull.State == PullMerged {
		t.BaseMerged = t.result() != "" && (o.By == "" || o.Commit == t.result())
	}
	if o.By == "" {
		return
	}
	s.issue.Heard = append(s.issue.Heard, o.ID)
	if t != nil {
		s.taskPullEnded(t, o)
	} else if !s.run.Ended() {
		s.deliveryEnded(o)
	}
}

func unauthorized(o Origin) *Hold {
	did := map[Gesture]string{ByMerging: "merged", ByClosing: "closed"}[o.Gesture]
	return &Hold{Reason: UnauthorizedGesture,
		Cause: fmt.Sprintf("%s %s pull request #%d, but may not decide here, so that decided nothing.", o.By, did, o.Thread)}
}

func (s *step) taskPullEnded(t *Task, o Origin) {
	switch {
	case t.Over():
		t.BaseMerged = t.BaseMerged || o.Gesture == ByMerging
		if (o.Gesture == ByMerging) != (t.result() != "") && t.Decision != nil {
			s.reply(o, s.final(Order{Origin: o}, t))
		}
	case !s.mayDecide(o):
		s.interrupt(t)
		s.hold(t, unauthorized(o))
	case o.Gesture == ByMerging:
		t.Head.advance(o.Commit, s.now)
		t.BaseMerged = true
		s.decideBy(t, Order{o, command.Command{Name: command.Accept}}, o.Commit)
	default:
		s.end(t, Order{o, command.Command{Name: command.Cancel, Kill: true, Downstream: command.Hold}})
	}
}

func (s *step) deliveryEnded(o Origin) {
	r := s.run
	switch {
	case r.Decision == nil && !s.mayDecide(o), !o.Writer && o.Gesture == ByClosing:
		s.holdRun(unauthorized(o))
	case r.Decision != nil:
		r.EndedAt = s.now
	case o.Gesture == ByClosing:
		s.cancelRun(o)
	default:
		d := Decision{Verdict: Accept, By: o.By, At: o.At}
		r.Head.advance(o.Commit, s.now)
		for _, t := range keep(r.Tasks, func(t *Task) bool { return r.OnIntegration() && t.upForReview() }) {
			d.Commit = t.Head.Commit
			s.decide(t, d)
		}
		r.EndedAt = s.now
		s.decideRun(d, command.Command{})
	}
}

// cancelRun is `/cancel --workflow -k --downstream proceed`, for a gesture that means it.
func (s *step) cancelRun(o Origin) {
	s.decideRun(Decision{Verdict: Cancel, By: o.By, At: o.At}, command.Command{Downstream: command.Proceed})
}

func (e IssueClosed) apply(s *step) {
	r := s.issue.Latest()
	if r == nil || r.Decision != nil || e.Origin.At.Before(r.SubmittedAt) || s.issue.Ignores(e.Origin) {
		return
	}
	s.run, s.issue.Heard = r, append(s.issue.Heard, e.Origin.ID)
	if !e.Indirect && s.mayDecide(e.Origin) {
		s.cancelRun(e.Origin)
		return
	}
	for _, t := range keep(r.Tasks, (*Task).busy) {
		s.halt(t, Stopped, Remark{e.Origin.By, issueClosedText})
	}
	r.Halt = HaltClosed
	r.Epoch++
}

func (IssueReopened) apply(s *step) {
	r := s.issue.Latest()
	if r == nil || r.Halt != HaltClosed {
		return
	}
	s.run, r.Halt = r, ""
	r.Epoch++
	for _, t := range r.Tasks {
		if t.Halted != nil && t.Halted.Text == issueClosedText {
			s.resume(t, Order{})
		}
	}
}

func (e HeadMoved) apply(s *step) {
	if !s.enter(e.Run) || s.run.Ended() {
		return
	}
	r := s.run
	if e.Branch == r.Integration && r.Start != "" && e.Head.Commit != r.Head.Commit {
		r.Head.advance(e.Head.Commit, e.Head.At)
		r.Delivers = true
	}
	for _, t := range r.Tasks {
		if t.Branch != e.Branch || !t.active() {
			continue
		}
		if t.Job != nil {
			t.Job.Pushed = true
		}
		// In a shared workspace a push is no part of any one task.
		if e.Head.Commit != t.Head.Commit && (r.Single() || !r.Plan.Shared) {
			t.Head.advance(e.Head.Commit, e.Head.At)
			s.emit(Measure{s.subject(t), t.Baseline, e.Head.Commit})
		}
	}
}

func (e Measured) apply(s *step) {
	if t := s.task(e.Subject); t != nil && t.Head.Commit == e.Commit {
		t.Changes = e.Changes
	}
}
