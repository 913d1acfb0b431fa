package workflow

// halt pauses or stops t. A task with a job gets there when the job has reported.
func (s *step) halt(t *Task, state State, why Remark) {
	if state == Stopped {
		s.interrupt(t)
		s.withdrawForms(t)
	}
	switch {
	case t.State != Working || t.Job == nil:
		s.move(t, state)
	case t.Job.Then != Stopped:
		t.Job.Then = state
	}
	t.Halted = &why
}

// halting reports whether t is on its way to being paused or stopped.
func (t *Task) halting() bool { return t.State == Working && t.Job != nil && t.Job.Then != "" }

// stopping reports whether t has been stopped, and its job has yet to report. People see no difference.
func (t *Task) stopping() bool { return t.halting() && t.Job.Then == Stopped }

func (t *Task) continuable() bool { return t.halted() || t.halting() }

func (s *step) canPause(t *Task, _ Order) *refusal {
	if t.State.underWay() {
		return nil
	}
	return s.unfit(t, "so there is nothing to pause")
}

func (s *step) pause(t *Task, o Order) { s.halt(t, Paused, Remark{o.Origin.By, o.Command.Message}) }

func (s *step) canStop(t *Task, _ Order) *refusal {
	if t.State.underWay() || t.State == Asking || t.State == Paused || t.State == Review && t.Account.ReviewRequest != "" {
		return nil
	}
	return s.unfit(t, "so there is nothing to stop")
}

func (s *step) stop(t *Task, o Order) {
	s.dropPending(t, "was stopped")
	s.halt(t, Stopped, Remark{o.Origin.By, o.Command.Message})
}
