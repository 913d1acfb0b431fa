package workflow

import (
	"slices"

	"sluice/workflow/command"
)

// busy reports whether t is at work, as people see it.
func (t *Task) busy() bool { return t.State == Working || t.State == Queued && t.Started() }

// takesMoreFeedback reports whether the order only adds to a round that has yet to start.
func (t *Task) takesMoreFeedback(o Order) bool {
	return o.Command.Name == command.RequestChanges && t.State == Queued
}

// mustWait reports whether a review command has to wait for t's job or its coming step.
func (t *Task) mustWait(o Order) bool {
	c := o.Command
	switch {
	case t.takesMoreFeedback(o), ends(c.Name) && !c.AfterStep:
		return false
	case t.Job != nil || len(t.Chores) > 0 && t.State != Held:
		return true
	}
	return c.AfterStep && t.State == Queued && t.Started()
}

// carryOutPending applies the commands that waited for t, in the order in which they came.
func (s *step) carryOutPending(t *Task) {
	for len(t.Pending) > 0 && !t.mustWait(t.Pending[0]) {
		o := t.Pending[0]
		t.Pending = t.Pending[1:]
		// With -k or -p its author chose whatever the step would leave.
		if o.Command.Kill || o.Command.AfterStep {
			o.Origin.At, o.Origin.Commit = s.now, ""
		}
		rule := ruleFor(o.Command.Name)
		if refused := rule.check(s, t, o); refused != nil {
			s.reply(o.Origin, refused)
		} else {
			rule.apply(s, t, o)
		}
	}
}

// dropPendingAccepts takes back every `/accept -p` that waited for a step which then failed.
func (s *step) dropPendingAccepts(t *Task) {
	dropped := func(o Order) bool {
		if o.Command.Name != command.Accept || !o.Command.AfterStep {
			return false
		}
		s.reply(o.Origin, refuse("The step of task %d that your `/accept -p` waited for did not go well, so nothing was accepted. "+
			"Look at it first.", t.ID).try(o.with(func(c *command.Command) { c.AfterStep = false })))
		return true
	}
	t.Pending = slices.DeleteFunc(t.Pending, dropped)
	if r := s.run; r.Pending != nil && dropped(*r.Pending) {
		r.Pending = nil
	}
}

// dropPending tells the authors of waiting commands that something overtook them.
func (s *step) dropPending(orders []Order, because string) {
	for _, o := range orders {
		s.reply(o.Origin, refuse("Your `/%s` was still waiting when %s, so it was not carried out.", o.Command.Name, because))
	}
}

// carryOutPendingOnRun decides the workflow once the tasks that it waited for are still.
func (s *step) carryOutPendingOnRun() {
	r := s.run
	if r.Pending != nil && !slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.Job != nil && !t.Over() }) {
		o := *r.Pending
		r.Pending, o.Origin.At = nil, s.now
		s.decideRun(s.decision(o), o.Command)
	}
}

func (s *step) dropPendingOnRun(d Decision) {
	if r := s.run; r.Pending != nil {
		s.dropPending([]Order{*r.Pending}, "the workflow was "+d.said())
		r.Pending = nil
	}
}
