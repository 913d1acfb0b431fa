package commands

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// judgeRunCI lets CI run on the heads where it waits. Any writer may, since their own push would start it too.
func judgeRunCI(s *step.Step, inv workflow.Invocation, here workflow.TaskID) (func(), *step.Refusal) {
	r, forRun := s.Run, command.Command{Name: command.RunCI, ForRun: true}
	switch {
	case r.Ended():
		return nil, s.RefuseDecided(inv, nil)
	case inv.Command.ForRun:
		return func() { trustCI(s) }, nil
	case r.DeliveryAwaitsCI() && here == 0 && len(inv.Command.IDs) == 0:
		return judgeDeliveryRelease(s, inv)
	}
	tasks := r.Tasks
	if here != 0 || len(inv.Command.IDs) > 0 {
		var refused *step.Refusal
		if tasks, refused = pick(s, inv, here); refused != nil {
			return nil, refused
		}
	}
	tasks = lists.Keep(tasks, func(t *state.Task) bool { return r.CIWait(t) != nil })
	switch {
	case len(tasks) == 0:
		return nil, step.Refuse("No result waits for `/run-ci` here. Add `--run` to let CI run on all of this run's work from now on.").Try(forRun)
	case len(tasks) > 1 && len(inv.Command.IDs) == 0 && !tasks[0].Shares():
		return nil, which(inv, tasks)
	}
	for _, t := range tasks {
		if t.Busy() || t.Shares() && slices.ContainsFunc(r.Tasks, (*state.Task).Busy) {
			return nil, step.Refuse("The branch of task %d is being worked on, so its code is going to change. Add `--run` to let CI run on whatever comes.", t.ID).
				Try(forRun)
		} else if refused := unseen(inv.Origin, t.Named(), r.HeadOf(t.Workspace.Branch), "", ciNotStarted); refused != nil {
			return nil, refused.Try(inv.Command)
		}
	}
	return func() {
		for _, t := range tasks {
			r.CIWait(t).Released = true
		}
	}, nil
}

const ciNotStarted = "CI was not started"

// judgeDeliveryRelease lets CI run on the finished delivery.
func judgeDeliveryRelease(s *step.Step, inv workflow.Invocation) (func(), *step.Refusal) {
	if inv.Command.ForCommit {
		return nil, step.Refuse("The work is accepted already, so `-m` can't set its message, and " + ciNotStarted + ". You can edit the " +
			"pull request's title, or write the message when you squash.").Try(command.Command{Name: command.RunCI})
	}
	if refused := unseen(inv.Origin, "the delivery", s.Run.Integration.Head, "", ciNotStarted); refused != nil {
		return nil, refused.Try(command.Command{Name: command.RunCI})
	}
	return s.Run.ReleaseDelivery, nil
}

// acceptReleasesCI reports whether an accept or an approval has nothing left to do but to start the delivery's CI.
func acceptReleasesCI(r *state.Run, inv workflow.Invocation, here workflow.TaskID) bool {
	return inv.Command.Name == command.Accept && r.Decision != nil && r.DeliveryAwaitsCI() && here == 0 && len(inv.Command.IDs) == 0
}

// trustCI lets CI run on all of the run's work, and goes on with what was held for lack of that.
func trustCI(s *step.Step) {
	s.Run.CI.Always = true
	if s.Run.Hold != nil && s.Run.Hold.Reason == workflow.CIUnsafe {
		s.Run.SetHold(nil)
	}
	for _, t := range s.Run.Tasks {
		if t.HeldFor(workflow.CIUnsafe) {
			ContinueTask(s, t, workflow.Invocation{})
		}
	}
}
