package workflow

import (
	"cmp"

	"sluice/workflow/command"
)

// verdicts maps the commands that decide to what they decide.
var verdicts = map[command.Name]Verdict{
	command.Accept: Accept, command.Cancel: Cancel, command.Defer: Defer, command.Reject: Reject,
}

// ends reports whether a command ends work without accepting it.
func ends(name command.Name) bool { return verdicts[name] != "" && name != command.Accept }

func (o Order) decision() Decision {
	return Decision{Verdict: verdicts[o.Command.Name], By: o.Origin.By, At: o.Origin.At, Note: o.Command.Message}
}

// decide gives t its final decision.
func (s *step) decide(t *Task, d Decision) {
	t.Decision = &d
	s.drop(t, State(d.Verdict))
}

// drop ends everything that t was doing or waiting for.
func (s *step) drop(t *Task, state State) {
	s.interrupt(t)
	s.move(t, state)
	s.withdrawForms(t)
	s.dropPending(t, "was "+string(state))
	t.Notes = nil
	if state == Accepted || !t.Started() {
		t.Chores = nil
	}
}

// decideBy decides t as the order says, and with it the workflow that it is the only task of.
func (s *step) decideBy(t *Task, o Order, commit Commit) {
	d := o.decision()
	d.Commit = commit
	s.decide(t, d)
	if s.run.Single() {
		s.decideRun(d, o.Command)
	}
}

func (s *step) canAccept(t *Task, o Order) *refusal {
	r := s.run
	switch {
	case o.Command.Downstream != "" && !r.Single():
		return refuse("Accepting a task always lets the tasks after it go on, so `--downstream` does not apply.").
			try(o.with(func(c *command.Command) { c.Downstream = "" }))
	case !t.Started() && t.held():
		return s.notStarted(t, o)
	case !t.Started() && len(o.Command.IDs) == 0 && !t.busy():
		return refuse("task %d has not run, so nothing waits for review. Name it to record it as accepted without running.", t.ID).
			try(o.with(func(c *command.Command) { c.IDs = []int{int(t.ID)} }))
	case o.Origin.At.Before(t.GatePassedAt):
		return refuse("You wrote that when task %d was at a gate that it has passed since, so nothing more was accepted.", t.ID).
			try(s.on(t, command.Accept)...)
	}
	if refused := s.unseenOf(t, o); refused != nil {
		return refused.try(s.on(t, command.Accept)...)
	}
	return nil
}

func (s *step) accept(t *Task, o Order) {
	if t.Gate != GateOfStage {
		s.decideBy(t, o, t.Head.Commit)
		return
	}
	t.Stages[t.Stage].By, t.GatePassedAt = o.Origin.By, s.now
	t.pass(o.Command.Message)
	if t.CurrentStage() == nil && s.gateFor(t) == "" {
		s.decideBy(t, o, t.Head.Commit) // the last gate was all that it waited for
	} else {
		s.advance(t)
	}
}

// notStarted refuses a command that needs work to act on.
func (s *step) notStarted(t *Task, o Order) *refusal {
	refused := refuse("task %d has not run, so there is no work of it to review. It can be cancelled, deferred or rejected.", t.ID)
	if c := o.Command; asksForChanges(c.Name) && c.Message != "" {
		amend := s.on(t, command.Amend)[0]
		amend.Message = c.Message
		refused.try(amend)
	}
	return refused.try(s.on(t, command.Continue, command.Cancel)...)
}

func (s *step) canEnd(_ *Task, o Order) *refusal {
	if o.Command.Name == command.Reject && o.Command.Code == command.CodeDiscard && !s.run.Single() {
		return refuse("A rejected task always keeps a snapshot. To keep none, cancel it.").
			try(o.with(func(c *command.Command) { c.Code = "" }),
				o.with(func(c *command.Command) { c.Name, c.Downstream = command.Cancel, cmp.Or(c.Downstream, command.Cascade) }))
	}
	return nil
}

// downstream says what becomes of whatever waits for the tasks, asking where there is no default.
func (s *step) downstream(o Order, tasks []*Task) (command.Downstream, *refusal) {
	r, c := s.run, o.Command
	switch {
	case r.Single() && verdicts[c.Name] != "":
		return s.downstreamOfRun(o)
	case !ends(c.Name) || c.Downstream != "":
		return c.Downstream, nil
	case c.Name != command.Cancel:
		return command.Cascade, nil
	}
	picked := map[*Task]bool{}
	for _, t := range tasks {
		picked[t] = true
	}
	waiting := keep(r.below(tasks...), func(t *Task) bool { return !t.Over() && !picked[t] })
	if len(waiting) == 0 {
		return command.Proceed, nil
	}
	return "", refuse("Say what becomes of %s, downstream of %s: `proceed` runs them without its result, `hold` keeps them "+
		"until you continue them, and `cascade` cancels them too.", named(waiting), named(tasks)).try(downstreamChoices(o)...)
}

func downstreamChoices(o Order) []command.Command {
	var choices []command.Command
	for _, value := range []command.Downstream{command.Proceed, command.Hold, command.Cascade} {
		choices = append(choices, o.with(func(c *command.Command) { c.Downstream = value }))
	}
	return choices
}

// end cancels, defers or rejects t.
func (s *step) end(t *Task, o Order) {
	r := s.run
	s.decideBy(t, o, "")
	s.setAside(t, o.Origin, o.Command.Code == command.CodeDiscard)
	switch o.Command.Downstream {
	case command.Hold:
		for _, next := range r.waitingOn(t) {
			s.hold(next, &Hold{Reason: UpstreamCancelled, Upstream: t.ID,
				Cause: "It depends on " + t.named() + ", which was " + t.Decision.said() + "."})
		}
	case command.Cascade:
		d := *t.Decision
		d.Cause = t.named()
		for _, below := range keep(r.below(t), undecided) {
			s.decide(below, d)
		}
	default:
	}
}
