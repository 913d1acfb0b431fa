package commands

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// judgeOnRun judges a command on the workflow as a whole.
func judgeOnRun(s *step.Step, inv workflow.Invocation) (func(), *step.Refusal) {
	r, name := s.Run, inv.Command.Name
	switch {
	case r.LacksDelivery() && name == command.Cancel:
		return func() { run.End(s, inv.Origin) }, nil // there is no delivery pull request to close
	case r.Ended() || r.Decision != nil && !stillSteered(r, name):
		return nil, s.RefuseDecided(inv, nil)
	case inv.Origin.Gesture == workflow.ByButton && inv.Origin.Epoch != r.Epoch:
		return nil, step.Refuse("That button is from an earlier check, on commit `%s`, so nothing was done. The workflow is at commit `%s`.",
			inv.Origin.Commit.Short(), r.Integration.Head.Commit.Short()).Try(inv.Instead(name))
	case name == command.Pause:
		return judgeHalt(s, inv, state.HaltPaused)
	case name == command.Stop:
		return judgeHalt(s, inv, state.HaltStopped)
	case name == command.Continue:
		return judgeContinue(s, inv)
	}
	return judgeDecision(s, inv)
}

// stillSteered reports whether a command has a use on a workflow that has its decision.
func stillSteered(r *state.Run, name command.Name) bool {
	return workflow.Verdicts[name] == "" && (slices.ContainsFunc(r.FollowUps(), (*state.Task).Undecided) || r.AwaitsVerify()) ||
		name == command.Continue && (r.Hold != nil || r.Halt != "")
}

// judgeHalt pauses or stops every task that is at work, and starts no other.
func judgeHalt(s *step.Step, inv workflow.Invocation, halt state.Halt) (func(), *step.Refusal) {
	r, rule := s.Run, taskRules[inv.Command.Name]
	tasks := lists.Keep(r.Tasks, func(t *state.Task) bool { return (t.Active() || t.Busy()) && rule.check(s, t, inv) == nil })
	if len(tasks) == 0 && (!run.HoldsBack(r) || r.Halt == halt) {
		if r.Single() {
			return nil, s.RefuseInState(r.Tasks[0], "so there is nothing to "+string(inv.Command.Name))
		}
		return nil, step.Refuse("Nothing is working or about to start, so there is nothing to %s.", inv.Command.Name).Try(inv.Instead(command.Continue))
	}
	return func() {
		if halt == state.HaltStopped {
			run.DropPending(s, "the workflow was stopped")
		}
		for _, t := range tasks {
			rule.apply(s, t, inv)
		}
		r.SetHalt(halt)
	}, nil
}

// judgeContinue lifts the workflow's halt and hold, and continues its tasks. Those held behind a
// cancelled task stay: whoever held them wanted to decide on them apart.
func judgeContinue(s *step.Step, inv workflow.Invocation) (func(), *step.Refusal) {
	r := s.Run
	if r.Hold.NeedsApprover() && !s.Run.MayDecide(inv.Origin) {
		return nil, s.RefuseNonApprover()
	}
	if r.Pending != nil {
		return nil, decisionWaits(r, inv)
	}
	refused := cmp.Or(cannotRetarget(s, inv), cannotLeaveQueue(s, inv))
	if refused != nil {
		return nil, refused
	}
	var tasks []*state.Task
	for _, t := range lists.Keep(r.Tasks, (*state.Task).Continuable) {
		if t.HeldFor(workflow.UpstreamCancelled) {
			refused = cmp.Or(refused, step.Refuse("Task %d is on hold because task %d was not accepted.", t.ID, t.Hold().Upstream).
				Try(command.Command{Name: command.Continue, Selector: command.Below, IDs: []int{int(t.Hold().Upstream)}}))
		} else if why := canContinue(s, t, inv); why != nil {
			refused = cmp.Or(refused, why)
		} else {
			tasks = append(tasks, t)
		}
	}
	forRun := len(tasks) == 0 && refused == nil && inv.Command.Budget != workflow.Budget{}
	if len(tasks) == 0 && r.Halt == "" && r.Hold == nil && !forRun && !inv.Command.Retarget && !inv.Command.Now {
		return nil, cmp.Or(refused, nothingToContinue(s, inv))
	}
	if len(tasks) == 0 && !forRun {
		inv.Command.Budget = workflow.Budget{} // it is too low for the task that it was meant for
	}
	stuck := lists.Keep(r.Conflicts, func(c *state.Conflict) bool { return c.Hold != nil })
	payers := lists.Union(lists.Keep(r.Tasks, func(t *state.Task) bool {
		resolves := slices.ContainsFunc(stuck, func(c *state.Conflict) bool { return c.For == t.ID })
		return t.Balance().Empty() && (resolves || t.HeldFor(workflow.BudgetExhausted))
	}), tasks...)
	goOn := func() {
		for _, c := range stuck {
			run.RetryConflict(s, c, inFull(inv).Text)
		}
		continueWithTarget(s, r.Hold, inv.Command.Retarget)
		r.Halt = ""
		r.SetHold(nil)
		r.Retire(&r.Workspace.Pull, workflow.PullClosed) // a closed delivery is to be replaced
		if inv.Command.Now {
			leaveQueue(s)
		}
		for _, t := range tasks {
			if t.Continuable() { // it may have waited for one of those conflicts
				ContinueTask(s, t, inv)
			}
		}
	}
	return func() { withBudget(s, inv.Command.Budget, payers, goOn) }, nil
}

func nothingToContinue(s *step.Step, inv workflow.Invocation) *step.Refusal {
	switch waiting := lists.Keep(s.Run.Tasks, (*state.Task).NeedsPerson); {
	case len(waiting) > 0:
		return s.RefuseInState(waiting[0], "and nothing is paused, stopped or on hold")
	case !s.Run.Position.MayStart:
		return step.Refuse("The workflow waits for its turn in the queue, and nothing is paused, stopped or on hold.").
			Try(command.Command{Name: command.Continue, Now: true})
	case s.Run.AtGate():
		return step.Refuse("The workflow waits for review, and nothing is paused, stopped or on hold.").Try(inv.Instead(command.Accept))
	}
	return step.Refuse("Nothing is paused, stopped or on hold.").Try(step.ShowStatus)
}

// judgeDecision decides the workflow as the command says, now or once its working tasks are still.
func judgeDecision(s *step.Step, inv workflow.Invocation) (func(), *step.Refusal) {
	r, c := s.Run, inv.Command
	working := lists.Keep(r.Tasks, func(t *state.Task) bool { return t.Busy() && !t.Stopping() })
	if len(working) > 0 && !c.Kill && !c.AfterStep && c.Name != command.Reject {
		return nil, step.Refuse("The workflow has work going on in %s. %sAdd `-k` to kill it first, or `-p` to wait for the current steps.",
			state.Named(working), objections(inv.Origin, working...)).Try(killOrWait(inv)...)
	}
	ahead := lists.Keep(r.Tasks, func(t *state.Task) bool { return t.Ahead != nil && !t.Started() })
	if c.Name == command.Accept && len(ahead) > 0 && !c.Yes {
		return nil, step.Refuse("The result would lack the work done ahead in %s, %s. Repeat it with `-y` if you mean that.", state.Named(ahead), aheadNeedsGate).
			Try(inv.With(func(c *command.Command) { c.Yes = true }))
	}
	refused := unseenOfRun(s, inv)
	if refused != nil {
		return nil, refused.Try(inv.With(func(c *command.Command) { c.Workflow = c.Workflow || !r.AtGate() }))
	}
	if inv.Command.Downstream, refused = downstreamOfRun(s, inv); refused != nil {
		return nil, refused
	}
	if !slices.ContainsFunc(r.Tasks, (*state.Task).AwaitsJob) || workflow.Ends(c.Name) && !c.AfterStep {
		return func() { run.Decide(s, inv.Decision(), inv.Command) }, nil
	}
	return func() {
		run.DropPending(s, inv.Origin.By+" gave another")
		r.Pending = &inv
		if c.Kill {
			for _, t := range working {
				task.Interrupt(s, t)
			}
		}
	}, nil
}

// downstreamOfRun says what becomes of the workflows queued behind this one.
func downstreamOfRun(s *step.Step, inv workflow.Invocation) (command.Downstream, *step.Refusal) {
	switch c := inv.Command; {
	case c.Downstream != "":
		return c.Downstream, nil
	case c.Name == command.Accept || !s.Run.Position.Awaited:
		return command.Proceed, nil
	}
	return "", step.Refuse("Other workflows wait behind this one. Say what becomes of them: `proceed` lets the next one start, " +
		"`hold` keeps them until they are continued, and `cascade` gives them the same decision.").Try(downstreamChoices(inv)...)
}
