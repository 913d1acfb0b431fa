package workflow

import "slices"

// pullOf returns the pull request that shows t's work; a nil t stands for the workflow.
func (r *Run) pullOf(t *Task) *Pull {
	if t == nil || r.Direct(t) {
		return &r.Pull
	}
	return &t.Pull
}

// retire makes way for a new pull request where one has come to that state without a decision.
func (r *Run) retire(pull *Pull, state PullState) {
	if pull.State == state {
		r.Retired, *pull = append(r.Retired, pull.Number), Pull{}
	}
}

func (e PullOpened) apply(s *step) {
	if e.Again && s.endedDelivery(e.Subject) {
		s.deliveryReopened(e.Number)
		return
	}
	if !s.enter(e.Subject.Run) {
		return
	}
	r, t := s.run, s.run.Task(e.Subject.Task)
	pull := r.pullOf(t)
	first := pull.Number == 0 && (e.Again || !slices.Contains(r.Retired, e.Number))
	if reopened := e.Again && *pull == (Pull{e.Number, PullClosed}); !first && !reopened {
		return
	}
	*pull = Pull{e.Number, PullOpen}
	r.Retired = keep(r.Retired, func(number int) bool { return number != e.Number })
	// GitHub reports no push to a branch without an open pull request.
	switch {
	case pull != &r.Pull && e.Again:
		s.emit(Look{r.Name, t.Branch})
	case pull == &r.Pull && (e.Again || e.Head != "" && e.Head != r.Head.Commit):
		s.emit(Look{r.Name, r.Integration})
	}
	if pull == &r.Pull && e.Again {
		s.reopened()
	}
}

func (e PullEnded) apply(s *step) {
	if s.endedDelivery(e.Subject) {
		s.lateEnd(e.Pull)
		return
	}
	if !s.enter(e.Subject.Run) {
		return
	}
	r, t, o := s.run, s.run.Task(e.Subject.Task), e.Origin
	pull := r.pullOf(t)
	// The news that it has ended can come before the news of who ended it, and a merge before the news that it was reopened.
	current := pull.Number == 0 || *pull == e.Pull || pull.Number == e.Pull.Number && pull.State != PullMerged
	if !current || slices.Contains(r.Retired, e.Pull.Number) || o.By != "" && s.issue.Ignores(o) {
		return
	}
	*pull = e.Pull
	if pull == &r.Pull && r.lostTarget(e) {
		return
	}
	if o.By != "" {
		s.issue.Heard = append(s.issue.Heard, o.ID)
		if pull != &r.Pull {
			s.taskPullEnded(t, o)
		} else {
			s.deliveryEnded(o)
		}
	}
	if pull != &r.Pull && e.Pull.State == PullMerged && t.result() != "" {
		t.BaseMerged = true
	}
}
