package workflow

import (
	"slices"

	"sluice/workflow/command"
)

// rule says how one command acts on tasks.
type rule struct {
	// decides: only approvers may give it.
	decides bool
	// reviews: a working task takes it only with -k or -p.
	reviews bool
	// anyTime: it also applies to a task that is over.
	anyTime bool
	// means picks the tasks that it can mean when it is given with no id. With none, it means
	// the workflow.
	means func(*Task) bool
	// check says why it cannot apply. It changes nothing.
	check func(*step, *Task, Order) *refusal
	apply func(*step, *Task, Order)
}

// ruleFor is the table of the commands that act on tasks.
func ruleFor(name command.Name) rule {
	switch name {
	case command.Accept:
		return rule{decides: true, reviews: true, means: (*Task).upForReview, check: (*step).canAccept, apply: (*step).accept}
	case command.RequestChanges:
		return rule{decides: true, reviews: true, means: (*Task).upForReview, check: (*step).canSendBack, apply: (*step).requestChanges}
	case command.Rework:
		return rule{decides: true, reviews: true, means: (*Task).upForReview, check: (*step).canSendBack, apply: (*step).rework}
	case command.Revise:
		return rule{decides: true, reviews: true, means: (*Task).NeedsPerson, check: (*step).canRevise, apply: (*step).revise}
	case command.Goto:
		return rule{decides: true, reviews: true, means: (*Task).NeedsPerson, check: (*step).canGoto, apply: (*step).goTo}
	case command.Cancel, command.Defer, command.Reject:
		return rule{decides: true, reviews: true, check: (*step).canEnd, apply: (*step).end}
	case command.Pause:
		return rule{check: (*step).canPause, apply: (*step).pause}
	case command.Stop:
		return rule{check: (*step).canStop, apply: (*step).stop}
	case command.Continue:
		return rule{check: (*step).canContinue, apply: (*step).resume}
	case command.Tell:
		return rule{means: (*Task).busy, check: (*step).canTell, apply: (*step).tell}
	case command.Amend:
		return rule{means: undecided, check: (*step).canAmend, apply: (*step).amend}
	case command.Answer, command.Confirm, command.Decline:
		return rule{decides: true, anyTime: true, means: (*Task).asks, check: (*step).canAnswer, apply: (*step).answer}
	case command.Ask:
		return rule{anyTime: true, means: (*Task).NeedsPerson, check: (*step).canAsk, apply: (*step).ask}
	case command.Arbiter:
		return rule{means: (*Task).held, check: (*step).canArbitrate, apply: (*step).arbitrate}
	case command.Apply:
		return rule{decides: true, means: (*Task).held, check: (*step).canApply, apply: (*step).applyProposal}
	default: // Logs
		return rule{anyTime: true, means: (*Task).active, check: (*step).hasLog, apply: (*step).showLogs}
	}
}

func (e Misspoke) apply(s *step) {
	if s.admit(e.Origin) {
		s.reply(e.Origin, &refusal{e.Problem.Cause, e.Problem.Try})
	}
}

func (e Commanded) apply(s *step) {
	o := s.locate(e)
	if !s.admit(o.Origin) {
		return
	}
	if s.run != nil && ruleFor(o.Command.Name).decides && !s.mayDecide(o.Origin) {
		s.turnAway(o.Origin, s.notApprover())
	} else if refused := s.obey(o, e.Subject.Task); refused != nil {
		s.reply(o.Origin, refused)
	} else {
		s.acknowledge(o.Origin)
	}
}

// locate enters the command's run. A button has no thread of its own, so it gets its subject's.
func (s *step) locate(e Commanded) Order {
	o := e.Order
	if s.run = s.issue.Run(e.Subject.Run); s.run == nil {
		s.run = s.issue.Latest()
	}
	if o.Origin.Thread == 0 {
		o.Origin.Thread = s.issue.Number
		if s.run != nil {
			o.Origin.Thread = s.issue.Thread(s.run, s.run.Task(e.Subject.Task))
		}
	}
	if s.run != nil && e.Subject.Task != 0 && s.run.Plan.Shared && !s.run.Single() {
		o.Command.IDs = []int{int(e.Subject.Task)} // so that a reply's commands name it
	}
	return o
}

// obey carries out a command given on a task's own pull request or, with no task, elsewhere.
func (s *step) obey(o Order, here TaskID) *refusal {
	switch name := o.Command.Name; {
	case name == command.Help:
		s.emit(ShowHelp{o.Origin.Thread})
		return nil
	case name == command.Inbox:
		s.emit(ShowInbox{o.Origin.Thread})
		return nil
	case s.run == nil:
		return refuse("No workflow is running on this issue.").try(command.Command{Name: command.Submit})
	case name == command.Status:
		s.issue.StatusPosts++
		return nil
	case name == command.Stop && s.stopReplies(o):
		return nil
	case s.run.Plan.Shared && (name == command.Rework || o.Command.Code != ""):
		return refuse("In a shared workspace a task's changes are already on the shared branch, so a review cannot " +
			"roll them back or fold them: `/rework` and `--code` do not apply. Ask the agent to undo them instead.").
			try(o.with(func(c *command.Command) {
				if c.Code = ""; c.Name == command.Rework {
					c.Name = command.RequestChanges
				}
			}))
	}
	tasks, refused := s.pick(o, here)
	switch {
	case refused != nil:
		return refused
	case tasks == nil:
		return s.obeyOnRun(o)
	}
	return s.obeyOnTasks(o, tasks)
}

// obeyOnTasks applies a command to all the tasks, or to none.
func (s *step) obeyOnTasks(o Order, tasks []*Task) *refusal {
	rule := ruleFor(o.Command.Name)
	tasks, refused := s.narrow(o, rule, tasks)
	if refused != nil {
		return refused
	}
	for _, t := range tasks {
		if refused := s.check(rule, t, o); refused != nil {
			return refused
		}
	}
	if o.Command.Downstream, refused = s.downstream(o, tasks); refused != nil {
		return refused
	}
	for _, t := range tasks {
		switch {
		case t.Over() && !rule.anyTime: // a cascade from one of the others has reached it
		case rule.reviews && t.mustWait(o):
			t.Pending = append(t.Pending, o)
			if o.Command.Kill {
				s.interrupt(t)
			}
		default:
			rule.apply(s, t, o)
		}
	}
	return nil
}

// check says why a command cannot apply to t.
func (s *step) check(rule rule, t *Task, o Order) *refusal {
	c := o.Command
	switch {
	case !rule.anyTime && (t.Over() || s.run.Ended()):
		return s.final(o, t)
	case o.Origin.Gesture == ByButton && c.Form == 0 && o.Origin.Epoch != t.Epoch:
		return refuse("That button is from an earlier check, on commit `%s`, so nothing was done. Task %d %s, at commit `%s`.",
			o.Origin.Commit.Short(), t.ID, s.run.described(t), t.Head.Commit.Short()).try(s.on(o, t, c.Name)...)
	case o.Origin.Gesture == ByButton && c.Name == command.RequestChanges:
		ask := s.on(o, t, c.Name)[0]
		ask.Message = "WHAT TO CHANGE"
		return refuse("What needs to change? Say so in a comment or a review, and the same agent session goes on from there.").try(ask)
	case rule.reviews && t.busy() && !c.Kill && !c.AfterStep && c.Name != command.Reject && !t.takesMoreFeedback(o):
		return refuse("task %d is working. Add `-k` to kill it first, or `-p` to wait for its current step.", t.ID).try(killOrWait(o)...)
	}
	return rule.check(s, t, o)
}

func killOrWait(o Order) []command.Command {
	return []command.Command{
		o.with(func(c *command.Command) { c.Kill = true }),
		o.with(func(c *command.Command) { c.AfterStep = true }),
	}
}

// Branches lists the branches whose real heads the rules need before they can judge a command.
func (i *Issue) Branches(e Commanded) (run string, branches []string) {
	s := &step{issue: i}
	o := s.locate(e)
	if s.run == nil || s.run.Ended() || !ruleFor(o.Command.Name).reviews {
		return "", nil
	}
	tasks, refused := s.pick(o, e.Subject.Task)
	if refused == nil && tasks == nil {
		tasks = s.run.Tasks
		if s.run.Start != "" {
			branches = []string{s.run.Integration}
		}
	}
	for _, t := range tasks {
		if t.Started() && !t.Over() {
			branches = union(branches, t.Branch)
		}
	}
	return s.run.Name, branches
}

// KnownHead returns the commit that the run believes a branch to be at.
func (r *Run) KnownHead(branch string) Commit {
	if at := slices.IndexFunc(r.Tasks, func(t *Task) bool { return t.Branch == branch }); at >= 0 && branch != r.Integration {
		return r.Tasks[at].Head.Commit
	}
	return r.Head.Commit
}
