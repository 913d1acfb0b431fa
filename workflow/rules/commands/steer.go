package commands

import (
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

func canPause(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	if t.State().UnderWay() {
		return nil
	}
	return s.RefuseInState(t, "so there is nothing to pause")
}

func pause(s *step.Step, t *state.Task, o workflow.Invocation) {
	task.Halt(s, t, state.Halted{Halt: state.HaltPaused, By: o.Origin.By, Reason: o.Command.Message})
}

func canStop(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	if t.State().UnderWay() || t.State() == state.Asking || t.State() == state.Paused || t.State() == state.Review && t.Output.Account.ReviewRequest != "" {
		return nil
	}
	return s.RefuseInState(t, "so there is nothing to stop")
}

func stop(s *step.Step, t *state.Task, o workflow.Invocation) {
	task.Halt(s, t, state.Halted{Halt: state.HaltStopped, By: o.Origin.By, Reason: o.Command.Message})
}

func canTell(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	instead := func(name command.Name) command.Command { return o.With(func(c *command.Command) { c.Name = name }) }
	switch {
	case !t.Plan.HasAgent():
		return step.Refuse("Task %d runs a command, so there is no agent to tell.", t.ID).Try(s.CommandsFor(t, command.Stop)...)
	case t.Busy():
		return nil
	case !t.Started():
		return step.Refuse("Task %d has no agent at work yet.", t.ID).Try(instead(command.Amend))
	case t.State() == state.Asking:
		return s.RefuseInState(t, "so its agent is not at work").Try(instead(command.RequestChanges))
	case t.AwaitsContinue():
		return step.Refuse("Task %d %s, so its agent is not at work.", t.ID, step.Describe(s.Run, t)).Try(instead(command.Continue))
	}
	return step.Refuse("Task %d %s, so its agent is not at work.", t.ID, step.Describe(s.Run, t)).Try(instead(command.RequestChanges))
}

func tell(s *step.Step, t *state.Task, o workflow.Invocation) {
	t.Feedback.Told = append(t.Feedback.Told, workflow.Remark{By: o.Origin.By, Text: o.Command.Message})
	task.Forward(s, t, task.AddWork(s, t, prompt.Told(o)))
}

func canAmend(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	if !t.Plan.HasAgent() {
		return step.Refuse("Task %d runs a command, so no agent would read a requirement. Feedback reaches it as `$SLUICE_FEEDBACK`.", t.ID).
			Try(o.With(func(c *command.Command) { c.Name = command.RequestChanges }))
	}
	return nil
}

// amend adds a requirement. At a gate the person decides whether it calls for another round.
func amend(s *step.Step, t *state.Task, o workflow.Invocation) {
	t.Feedback.Amended = append(t.Feedback.Amended, workflow.Remark{By: o.Origin.By, Text: o.Command.Message})
	if t.Started() && t.State() != state.Review {
		task.AddWork(s, t, prompt.AmendedText)
	}
}
