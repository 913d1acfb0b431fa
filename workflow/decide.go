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

func (s *step) decision(o Order) Decision {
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
	s.dropPending(t.Pending, named([]*Task{t})+" was "+string(state))
	t.Pending, t.Notes, t.Conflict = nil, nil, ""
	if state == Accepted && t.Job == nil {
		t.Chores = nil
	}
	if t.Unpushed != nil && (state == Accepted || s.run.Plan.Shared) {
		s.announce(t, t.Branch, Snapshot{Bundle: t.Unpushed.Bundle, Commit: t.Unpushed.Commit}, false)
		t.Unpushed = nil
	}
}

// decideBy decides t as the order says, and with it the workflow that it is the only task of.
func (s *step) decideBy(t *Task, o Order, commit Commit) {
	d := s.decision(o)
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
	case !t.Started() && t.halted():
		return s.notStarted(t, o)
	case !t.Started() && len(o.Command.IDs) == 0 && !t.busy():
		return refuse("task %d has not run, so nothing waits for review. Name it to record it as accepted without running.", t.ID).
			try(o.with(func(c *command.Command) { c.IDs = []int{int(t.ID)} }))
	case t.Gate == GateOfStage && o.Origin.At.Before(t.GatePassedAt):
		return refuse("You wrote that before task %d came to the gate `%s`, so that gate was not passed.", t.ID, t.CurrentStage().Name).
			try(s.on(o, t, command.Accept)...)
	}
	if refused := s.unseenOf(t, o); refused != nil {
		return refused.try(s.on(o, t, command.Accept)...)
	}
	return nil
}

// unseenOf refuses to accept a head of t that the order's author could not have seen.
func (s *step) unseenOf(t *Task, o Order) *refusal {
	if !t.Started() || t.busy() && o.Origin.Commit == "" {
		return nil // with -k or -p its author takes whatever there will be
	}
	var tip Commit
	if s.run.OnIntegration() {
		tip = s.run.Head.Commit // other tasks may have moved the shared branch past its commit
	}
	return unseen(o.Origin, named([]*Task{t}), t.Head, tip)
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
	return s.unfit(o, t, "and there is no work of it to review. It can be continued, cancelled, deferred or rejected")
}

func (s *step) canEnd(_ *Task, o Order) *refusal {
	if o.Command.Name == command.Reject && o.Command.Code == command.CodeDiscard && !s.run.Single() {
		return refuse("A rejected task always keeps a snapshot. To keep none, cancel it.").
			try(o.with(func(c *command.Command) { c.Code = "" }),
				o.with(func(c *command.Command) { c.Name, c.Kill, c.Downstream = command.Cancel, !c.AfterStep, command.Cascade }))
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
				Cause: "It depends on " + named([]*Task{t}) + ", which was " + t.Decision.said() + "."})
		}
	case command.Cascade:
		d := *t.Decision
		d.Cause = cmp.Or(d.Cause, named([]*Task{t}))
		for _, below := range keep(r.below(t), undecided) {
			s.decide(below, d)
		}
	default:
	}
}
