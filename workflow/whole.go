package workflow

import (
	"cmp"
	"slices"

	"sluice/workflow/command"
)

// judgeOnRun judges a command on the workflow as a whole.
func (s *step) judgeOnRun(o Order) (func(), *refusal) {
	r, name := s.run, o.Command.Name
	switch {
	case r.LacksDelivery() && name == command.Cancel:
		return func() { s.endRun(o.Origin) }, nil // there is no delivery pull request to close
	case r.Ended() || r.Decision != nil && !r.stillSteered(name):
		return nil, s.final(o, nil)
	case o.Origin.Gesture == ByButton && o.Origin.Epoch != r.Epoch:
		return nil, refuse("That button is from an earlier check, on commit `%s`, so nothing was done. The workflow is at commit `%s`.",
			o.Origin.Commit.Short(), r.Head.Commit.Short()).try(o.instead(name))
	case name == command.Pause:
		return s.judgeHalt(o, HaltPaused)
	case name == command.Stop:
		return s.judgeHalt(o, HaltStopped)
	case name == command.Continue:
		return s.judgeContinue(o)
	}
	return s.judgeDecision(o)
}

// LacksDelivery reports whether the run has its decision, and no open pull request whose merge would end it.
func (r *Run) LacksDelivery() bool {
	return !r.Ended() && r.Decision != nil && r.Pull.State != PullOpen
}

// stillSteered reports whether a command has a use on a workflow that has its decision.
func (r *Run) stillSteered(name command.Name) bool {
	return verdicts[name] == "" && (slices.ContainsFunc(r.FollowUps(), undecided) || r.awaitsVerify()) ||
		name == command.Continue && (r.Hold != nil || r.Halt != "")
}

// judgeHalt pauses or stops every task that is at work, and starts no other.
func (s *step) judgeHalt(o Order, halt Halt) (func(), *refusal) {
	r, rule := s.run, ruleFor(o.Command.Name)
	tasks := keep(r.Tasks, func(t *Task) bool { return (t.active() || t.busy()) && rule.check(s, t, o) == nil })
	if len(tasks) == 0 && (!r.holdsBack() || r.Halt == halt) {
		if r.Single() {
			return nil, s.unfit(r.Tasks[0], "so there is nothing to "+string(o.Command.Name))
		}
		return nil, refuse("Nothing is working or about to start, so there is nothing to %s.", o.Command.Name).try(o.instead(command.Continue))
	}
	return func() {
		if halt == HaltStopped {
			s.dropPendingOnRun("the workflow was stopped")
		}
		for _, t := range tasks {
			rule.apply(s, t, o)
		}
		r.Halt = halt
		r.Epoch++
	}, nil
}

// judgeContinue lifts the workflow's halt and hold, and continues its tasks. Those held behind a
// cancelled task stay: whoever held them wanted to decide on them apart.
func (s *step) judgeContinue(o Order) (func(), *refusal) {
	r := s.run
	if r.Hold.needsApprover() && !s.mayDecide(o.Origin) {
		return nil, s.notApprover()
	}
	if r.Pending != nil {
		return nil, r.decisionWaits(o)
	}
	refused := cmp.Or(s.cannotRetarget(o), s.cannotLeaveLine(o))
	if refused != nil {
		return nil, refused
	}
	var tasks []*Task
	for _, t := range keep(r.Tasks, (*Task).continuable) {
		if t.heldFor(UpstreamCancelled) {
			refused = cmp.Or(refused, refuse("task %d is on hold because task %d was not accepted.", t.ID, t.Hold.Upstream).
				try(command.Command{Name: command.Continue, Selector: command.Below, IDs: []int{int(t.Hold.Upstream)}}))
		} else if why := s.canContinue(t, o); why != nil {
			refused = cmp.Or(refused, why)
		} else {
			tasks = append(tasks, t)
		}
	}
	forRun := len(tasks) == 0 && refused == nil && o.Command.Budget != Budget{}
	if len(tasks) == 0 && r.Halt == "" && r.Hold == nil && !forRun && !o.Command.Retarget && !o.Command.Now {
		return nil, cmp.Or(refused, s.nothingToContinue(o))
	}
	if len(tasks) == 0 && !forRun {
		o.Command.Budget = Budget{} // it is too low for the task that it was meant for
	}
	stuck := keep(r.Conflicts, func(c *Conflict) bool { return c.Hold != nil })
	payers := union(keep(r.Tasks, func(t *Task) bool {
		resolves := slices.ContainsFunc(stuck, func(c *Conflict) bool { return c.For == t.ID })
		return t.purse().empty() && (resolves || t.heldFor(BudgetExhausted))
	}), tasks...)
	goOn := func() {
		for _, c := range stuck {
			s.retryConflict(c, o.Command.Message)
		}
		s.mendTarget(r.Hold, o.Command.Retarget)
		s.release()
		if o.Command.Now {
			s.leaveLine()
		}
		for _, t := range tasks {
			if t.continuable() { // it may have waited for one of those conflicts
				s.goOn(t, o)
			}
		}
	}
	return func() { s.withBudget(o.Command.Budget, payers, goOn) }, nil
}

func (s *step) nothingToContinue(o Order) *refusal {
	switch waiting := keep(s.run.Tasks, (*Task).NeedsPerson); {
	case len(waiting) > 0:
		return s.unfit(waiting[0], "and nothing is paused, stopped or on hold")
	case !s.run.Place.Turn:
		return refuse("the workflow waits for its turn in the queue, and nothing is paused, stopped or on hold.").
			try(command.Command{Name: command.Continue, Now: true})
	case s.run.AtGate:
		return refuse("the workflow waits for review, and nothing is paused, stopped or on hold.").try(o.instead(command.Accept))
	}
	return refuse("Nothing is paused, stopped or on hold.").try(showStatus)
}

// release lifts the workflow's own halt and hold, and so wants a closed delivery replaced.
func (s *step) release() {
	r := s.run
	r.Halt = ""
	s.liftHold()
	r.retire(&r.Pull, PullClosed)
}

// judgeDecision decides the workflow as the order says, now or once its working tasks are still.
func (s *step) judgeDecision(o Order) (func(), *refusal) {
	r, c := s.run, o.Command
	working := keep(r.Tasks, func(t *Task) bool { return t.busy() && !t.stopping() })
	if len(working) > 0 && !c.Kill && !c.AfterStep && c.Name != command.Reject {
		return nil, refuse("the workflow has work going on in %s. %sAdd `-k` to kill it first, or `-p` to wait for the current steps.",
			named(working), objections(o.Origin, working...)).try(killOrWait(o)...)
	}
	refused := s.unseenOfRun(o)
	if refused != nil {
		return nil, refused.try(o.with(func(c *command.Command) { c.Workflow = c.Workflow || !r.AtGate }))
	}
	if o.Command.Downstream, refused = s.downstreamOfRun(o); refused != nil {
		return nil, refused
	}
	if !slices.ContainsFunc(r.Tasks, (*Task).awaitsJob) || ends(c.Name) && !c.AfterStep {
		return func() { s.decideRun(o.decision(), o.Command) }, nil
	}
	return func() {
		s.dropPendingOnRun(o.Origin.By + " gave another")
		r.Pending = &o
		if c.Kill {
			for _, t := range working {
				s.interrupt(t)
			}
		}
	}, nil
}

// downstreamOfRun says what becomes of the workflows queued behind this one.
func (s *step) downstreamOfRun(o Order) (command.Downstream, *refusal) {
	switch c := o.Command; {
	case c.Downstream != "":
		return c.Downstream, nil
	case c.Name == command.Accept || !s.run.Place.Awaited:
		return command.Proceed, nil
	}
	return "", refuse("Other workflows wait behind this one. Say what becomes of them: `proceed` lets the next one start, " +
		"`hold` keeps them until they are continued, and `cascade` gives them the same decision.").try(downstreamChoices(o)...)
}
