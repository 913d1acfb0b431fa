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
	// One that already waits goes on waiting while the task's baseline is being made.
	return c.AfterStep && !t.AwaitsPreview && (t.busy() || t.State.underWay() && len(t.Pending) > 0)
}

// awaitsJob reports whether a job can still change what a decision on t would cover.
func (t *Task) awaitsJob() bool { return t.Job != nil && !t.Over() }

// postpone keeps a command until t's step has ended, which -k brings about.
func (s *step) postpone(t *Task, o Order) {
	t.Pending = append(t.Pending, o)
	if o.Command.Kill {
		s.interrupt(t)
	}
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

// carryOutPendingOnRun decides the workflow once the tasks that it waited for are still.
func (s *step) carryOutPendingOnRun() {
	r := s.run
	if r.Pending != nil && !slices.ContainsFunc(r.Tasks, (*Task).awaitsJob) {
		o := *r.Pending
		r.Pending, o.Origin.At = nil, s.now
		s.decideRun(o.decision(), o.Command)
	}
}

// decisionWaits refuses a command that the workflow's waiting decision would overtake.
func (r *Run) decisionWaits(o Order) *refusal {
	return refuse("The `/%s` of %s waits for the working tasks, and decides the workflow then. Stop the workflow to call that off.",
		r.Pending.Command.Name, r.Pending.Origin.By).try(o.instead(command.Stop))
}

// dropPending calls off the commands that wait for t.
func (s *step) dropPending(t *Task, because string) {
	for _, o := range t.Pending {
		s.overtaken(o, t.named()+" "+because)
	}
	t.Pending = nil
}

func (s *step) dropPendingOnRun(because string) {
	if r := s.run; r.Pending != nil {
		s.overtaken(*r.Pending, because)
		r.Pending = nil
	}
}

func (s *step) overtaken(o Order, because string) {
	s.reply(o.Origin, refuse("Your `/%s` was still waiting when %s, so it was not carried out.", o.Command.Name, because))
}
