package workflow

import (
	"slices"

	"sluice/workflow/command"
)

// obeyOnRun carries out a command on the workflow as a whole.
func (s *step) obeyOnRun(o Order) *refusal {
	r, name := s.run, o.Command.Name
	switch {
	case r.Ended() || r.Decision != nil && (name != command.Continue || r.Hold == nil && r.Halt == ""):
		return s.final(o, nil)
	case o.Origin.Gesture == ByButton && o.Origin.Epoch != r.Epoch:
		return refuse("That button is from an earlier check, on commit `%s`, so nothing was done. The workflow is at commit `%s`.",
			o.Origin.Commit.Short(), r.Head.Commit.Short()).try(command.Command{Name: name})
	case name == command.Pause:
		return s.haltRun(o, HaltPaused, Paused)
	case name == command.Stop:
		return s.haltRun(o, HaltStopped, Stopped)
	case name == command.Continue:
		return s.continueRun(o)
	case verdicts[name] == "":
		return s.which(o, r.Tasks)
	}
	return s.decideRunBy(o)
}

// haltRun pauses or stops every task that is at work, and starts no other.
func (s *step) haltRun(o Order, halt Halt, state State) *refusal {
	r, rule := s.run, ruleFor(o.Command.Name)
	tasks := keep(r.Tasks, func(t *Task) bool { return (t.active() || t.busy()) && rule.check(s, t, o) == nil })
	if len(tasks) == 0 && (!r.holdsBack() || r.Halt == halt) {
		if r.Single() {
			return s.unfit(o, r.Tasks[0], "so there is nothing to "+string(o.Command.Name))
		}
		next := command.Status
		if r.Halt != "" {
			next = command.Continue
		}
		return refuse("Nothing is working or about to start, so there is nothing to %s.", o.Command.Name).try(command.Command{Name: next})
	}
	if state == Stopped && r.Pending != nil {
		s.dropPending([]Order{*r.Pending}, "the workflow was stopped")
		r.Pending = nil
	}
	for _, t := range tasks {
		rule.apply(s, t, o)
	}
	r.Halt = halt
	r.Epoch++
	return nil
}

// continueRun lifts the workflow's halt and hold, and continues its tasks. Those held behind a
// cancelled task stay: whoever held them wanted to decide on them apart.
func (s *step) continueRun(o Order) *refusal {
	r := s.run
	if r.Hold.needsApprover() && !s.mayDecide(o.Origin) {
		return s.notApprover()
	}
	if r.Pending != nil {
		return refuse("The `/%s` of %s waits for the working tasks, and decides the workflow then. Stop the workflow to call that off.",
			r.Pending.Command.Name, r.Pending.Origin.By).try(command.Command{Name: command.Stop, Workflow: true})
	}
	var tasks []*Task
	var refused *refusal
	for _, t := range keep(r.Tasks, func(t *Task) bool { return t.halted() || t.halting() }) {
		if t.held() && t.Hold.Reason == UpstreamCancelled {
			refused = refuse("task %d is on hold because task %d was not accepted.", t.ID, t.Hold.Upstream).
				try(command.Command{Name: command.Continue, Selector: command.Below, IDs: []int{int(t.Hold.Upstream)}})
		} else if why := s.canContinue(t, o); why != nil {
			refused = why
		} else {
			tasks = append(tasks, t)
		}
	}
	if len(tasks) == 0 && r.Halt == "" && r.Hold == nil {
		return s.nothingToContinue(o, refused)
	}
	r.Halt = ""
	for _, c := range r.Conflicts {
		if c.Hold != nil {
			s.retryConflict(c, o.Command.Message)
		}
	}
	s.liftRunHold()
	for _, t := range tasks {
		if t.halted() || t.halting() {
			s.resume(t, o)
		}
	}
	return nil
}

func (s *step) nothingToContinue(o Order, refused *refusal) *refusal {
	switch waiting := keep(s.run.Tasks, (*Task).NeedsPerson); {
	case refused != nil:
		return refused
	case len(waiting) > 0:
		return s.unfit(o, waiting[0], "and nothing is paused, stopped or on hold")
	case s.run.AtGate:
		return refuse("the workflow waits for review, and nothing is paused, stopped or on hold.").try(command.Command{Name: command.Accept})
	}
	return refuse("Nothing is paused, stopped or on hold.").try(command.Command{Name: command.Status})
}

func (s *step) liftRunHold() {
	r := s.run
	if r.Hold != nil && r.Hold.Reason == UnauthorizedGesture && r.Decision.isOrMayBe(Accept) {
		r.Pull.forgetIfClosed()
	}
	r.Hold = nil
	r.Epoch++
}

func (d *Decision) isOrMayBe(verdict Verdict) bool { return d == nil || d.Verdict == verdict }

// decideRunBy decides the workflow as the order says, now or once its working tasks are still.
func (s *step) decideRunBy(o Order) *refusal {
	r, c := s.run, o.Command
	working := keep(r.Tasks, (*Task).busy)
	if len(working) > 0 && !c.Kill && !c.AfterStep && c.Name != command.Reject {
		return refuse("the workflow has work going on in %s. Add `-k` to kill it first, or `-p` to wait for the current steps.",
			named(working)).try(killOrWait(o)...)
	}
	var refused *refusal
	if o.Command.Downstream, refused = s.downstreamOfRun(o); refused != nil {
		return refused
	}
	if refused = s.unseenOfRun(o); refused != nil {
		return refused.try(command.Command{Name: command.Accept, Workflow: c.Workflow})
	}
	waits := slices.ContainsFunc(r.Tasks, func(t *Task) bool { return t.Job != nil && !t.Over() })
	if !waits || ends(c.Name) && !c.AfterStep {
		s.decideRun(s.decision(o), o.Command)
		return nil
	}
	if r.Pending != nil {
		s.dropPending([]Order{*r.Pending}, o.Origin.By+" gave another")
	}
	r.Pending = &o
	for _, t := range working {
		s.halt(t, Paused, Remark{By: o.Origin.By})
		if c.Kill {
			s.interrupt(t)
		}
	}
	return nil
}

// unseenOfRun refuses to accept a workflow that holds anything the order's author could not have seen.
func (s *step) unseenOfRun(o Order) *refusal {
	r := s.run
	if o.Command.Name != command.Accept {
		return nil
	}
	if r.AtGate && o.Origin.Commit == "" && !o.Command.Workflow && o.Origin.At.Before(r.GateAt) {
		return refuse("You wrote that before the workflow came to its gate at commit `%s`, so nothing was accepted.", r.Head.Commit.Short())
	}
	if r.AtGate || r.OnIntegration() && !slices.ContainsFunc(r.Tasks, (*Task).busy) {
		return unseen(o.Origin, "the workflow", r.Head, "")
	}
	o.Origin.Commit = "" // it names one pull request's commit, and says nothing of the others
	for _, t := range keep(r.Tasks, undecided) {
		if refused := s.unseenOf(t, o); refused != nil {
			return refused
		}
	}
	return nil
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
