package workflow

import "sluice/workflow/command"

func (s *step) canTell(t *Task, o Order) *refusal {
	instead := func(name command.Name) command.Command { return o.with(func(c *command.Command) { c.Name = name }) }
	switch {
	case !t.Plan.hasAgent():
		return refuse("task %d runs a command, so there is no agent to tell.", t.ID).try(s.on(t, command.Stop)...)
	case t.busy():
		return nil
	case !t.Started():
		return refuse("task %d has no agent at work yet.", t.ID).try(instead(command.Amend))
	case t.State == Asking:
		return s.unfit(t, "so its agent is not at work").try(instead(command.RequestChanges))
	case t.halted():
		return refuse("task %d %s, so its agent is not at work.", t.ID, s.run.described(t)).try(instead(command.Continue))
	}
	return refuse("task %d %s, so its agent is not at work.", t.ID, s.run.described(t)).try(instead(command.RequestChanges))
}

func (s *step) tell(t *Task, o Order) {
	t.Told = append(t.Told, Remark{o.Origin.By, o.Command.Message})
	s.pipe(t, s.addWork(t, toldText(o)))
}

// addWork leaves t's agent a note, which it must hear before the work counts as finished.
func (s *step) addWork(t *Task, text string) *Note {
	note := s.keepNote(t, Note{Text: text})
	if t.AwaitsPreview {
		s.advance(t) // that would be a preview of work that is going to change
	}
	return note
}

// pipe passes a note to t's agent if one is at work. It stays a note until the job reports
// that it got through.
func (s *step) pipe(t *Task, note *Note) {
	if t.Job != nil && t.Job.Role != "" && !t.Job.Killed {
		s.emit(Signal{Ticket: Ticket{s.run.Subject(t), t.Job.ID}, Note: note})
	}
}

func (s *step) canAmend(t *Task, o Order) *refusal {
	if !t.Plan.hasAgent() {
		return refuse("task %d runs a command, so no agent would read a requirement. Feedback reaches it as `$SLUICE_FEEDBACK`.", t.ID).
			try(o.with(func(c *command.Command) { c.Name = command.RequestChanges }))
	}
	return nil
}

// amend adds a requirement. At a gate the person decides whether it calls for another round.
func (s *step) amend(t *Task, o Order) {
	t.Amended = append(t.Amended, Remark{o.Origin.By, o.Command.Message})
	if t.Started() && t.State != Review {
		s.addWork(t, amendedText)
	}
}
