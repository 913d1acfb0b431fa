package commands

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// takesMoreFeedback reports whether the order only adds to a round that has yet to start.
func takesMoreFeedback(t *state.Task, o workflow.Invocation) bool {
	return o.Command.Name == command.RequestChanges && t.State() == state.Queued
}

// mustWait reports whether a review command has to wait for t's job or its coming step.
func mustWait(t *state.Task, o workflow.Invocation) bool {
	c := o.Command
	switch {
	case takesMoreFeedback(t, o), workflow.Ends(c.Name) && !c.AfterStep:
		return false
	case t.Job() != nil || len(t.Work.Rollbacks) > 0 && t.State() != state.Held:
		return true
	}
	// One that already waits goes on waiting while the task's baseline is being made.
	return c.AfterStep && !t.AwaitsPreview() && (t.Busy() || t.State().UnderWay() && len(t.Pending) > 0)
}

// postpone keeps a command until t's step has ended, which -k brings about.
func postpone(s *step.Step, t *state.Task, o workflow.Invocation) {
	t.Pending = append(t.Pending, o)
	if o.Command.Kill {
		task.Interrupt(s, t)
	}
}

// CarryOutPending applies the commands that waited for t, in the order in which they came.
func CarryOutPending(s *step.Step, t *state.Task) {
	for len(t.Pending) > 0 && !mustWait(t, t.Pending[0]) {
		o := t.Pending[0]
		t.Pending = t.Pending[1:]
		// With -k or -p its author chose whatever the step would leave.
		if o.Command.Kill || o.Command.AfterStep {
			o.Origin.At, o.Origin.Commit = s.Now, ""
		}
		rule := ruleFor(o.Command.Name)
		if refused := rule.check(s, t, o); refused != nil {
			s.Reply(o.Origin, refused)
		} else {
			rule.apply(s, t, o)
		}
	}
}

// CarryOutPendingOnRun decides the workflow once the tasks that it waited for are still.
func CarryOutPendingOnRun(s *step.Step) {
	r := s.Run
	if r.Pending != nil && !slices.ContainsFunc(r.Tasks, (*state.Task).AwaitsJob) {
		o := *r.Pending
		r.Pending, o.Origin.At = nil, s.Now
		run.Decide(s, o.Decision(), o.Command)
	}
}

// decisionWaits refuses a command that the workflow's waiting decision would overtake.
func decisionWaits(r *state.Run, o workflow.Invocation) *step.Refusal {
	return step.Refuse("The `/%s` of %s waits for the working tasks, and decides the workflow then. Stop the workflow to call that off.",
		r.Pending.Command.Name, r.Pending.Origin.By).Try(o.Instead(command.Stop))
}
