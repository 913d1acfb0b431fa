package workflow

import (
	"cmp"

	"sluice/workflow/command"
)

func (e Misspoke) apply(s *step) {
	if s.admit(e.Origin) {
		s.emit(Reply{e.Origin.Thread, e.Origin.By, e.Problem.Cause, e.Problem.Try})
	}
}

func (e Commanded) apply(s *step) {
	o := s.locate(e)
	if !s.admit(o.Origin) {
		return
	}
	if act, refused := s.judge(o, e.Subject.Task); refused != nil {
		s.reply(o.Origin, refused)
	} else if !s.stopsForUnheard(o) {
		act()
		s.acknowledge(o.Origin)
	}
}

// locate enters the command's run. A button has no thread of its own, so it gets its subject's.
func (s *step) locate(e Commanded) Order {
	o := e.Order
	s.run = cmp.Or(s.issue.Run(e.Subject.Run), s.issue.Latest())
	if s.run == nil {
		o.Origin.Thread = cmp.Or(o.Origin.Thread, s.issue.Number)
		return o
	}
	t := s.run.Task(e.Subject.Task)
	o.Origin.Thread = cmp.Or(o.Origin.Thread, s.issue.Thread(s.run, t))
	if t != nil && s.run.Direct(t) && !s.run.Single() {
		o.Command.IDs = []int{int(t.ID)} // so that a reply's commands name it
	}
	return o
}

// judge returns what a command would do, or why it cannot. It changes nothing, so a refused
// command never does. here is the task on whose own pull request it was given, if any.
func (s *step) judge(o Order, here TaskID) (act func(), refused *refusal) {
	switch name := o.Command.Name; {
	case name == command.Help:
		return func() { s.emit(ShowHelp{o.Origin.Thread}) }, nil
	case name == command.Inbox:
		return func() { s.emit(ShowInbox{o.Origin.Thread}) }, nil
	case s.stopsPlanner(o):
		return s.stopPlanner, nil
	case s.run == nil:
		return nil, refuse("No workflow is running on this issue." + reopenFirst).try(command.Command{Name: command.Submit})
	case name == command.Status:
		return func() { s.issue.StatusPosts++ }, nil
	case s.approvesAccepted(o, here):
		return nil, silence
	case ruleFor(name).decides && !s.mayDecide(o.Origin):
		return nil, s.notApprover()
	case name == command.Accept && s.reviewsOwn(o.Origin):
		return nil, refuse("You submitted this workflow, and this repository has `selfReview: never`, so somebody else has to accept it. " +
			"You can still ask for changes.").
			try(o.with(func(c *command.Command) { c.Name, c.Downstream, c.Workflow = command.RequestChanges, "", false }))
	case name == command.Stop && s.stopsReplies(o):
		return func() { s.stopReplies(o) }, nil
	case s.run.Plan.Shared && (name == command.Rework || o.Command.Code != ""):
		return nil, nothingToTakeBack(o)
	case name == command.Allow:
		return s.judgeAllow(o)
	case name == command.Update:
		return s.judgeUpdate(o, here)
	case s.run.needsFollowUp(o, here):
		return s.judgeFollowUp(o)
	}
	tasks, refused := s.pick(o, here)
	switch {
	case refused != nil:
		return nil, refused
	case tasks == nil:
		return s.judgeOnRun(o)
	}
	return s.judgeOnTasks(o, tasks)
}

func nothingToTakeBack(o Order) *refusal {
	return refuse("In a shared workspace a task's changes are already on the shared branch, so a review cannot " +
		"roll them back or fold them: `/rework` and `--code` do not apply. Ask the agent to undo them instead.").
		try(o.with(func(c *command.Command) {
			c.Code = ""
			if c.Name == command.Rework {
				c.Name = command.RequestChanges
			}
		}))
}

// judgeOnTasks lets a command apply to all the tasks, or to none.
func (s *step) judgeOnTasks(o Order, tasks []*Task) (func(), *refusal) {
	rule := ruleFor(o.Command.Name)
	tasks, refused := s.narrow(o, rule, tasks)
	if refused != nil {
		return nil, refused
	}
	for _, t := range tasks {
		if refused := s.check(rule, t, o); refused != nil {
			return nil, refused
		}
	}
	if o.Command.Downstream, refused = s.downstream(o, tasks); refused != nil {
		return nil, refused
	}
	apply := func() {
		for _, t := range tasks {
			switch {
			case t.Over() && !rule.anyTime: // a cascade from one of the others has reached it
			case o.Command.Name == command.Continue && !t.continuable(): // it waited for the same conflict as another
			case rule.reviews && t.mustWait(o):
				s.postpone(t, o)
			default:
				rule.apply(s, t, o)
			}
		}
	}
	return func() { s.withBudget(o.Command.Budget, tasks, apply) }, nil
}

// check says why a command cannot apply to t.
func (s *step) check(rule rule, t *Task, o Order) *refusal {
	c := o.Command
	switch {
	case !rule.anyTime && (t.Over() || s.run.Ended()):
		return s.final(o, t)
	case o.Origin.Gesture == ByButton && c.Form == 0 && o.Origin.Epoch != t.Epoch:
		return refuse("That button is from an earlier check, on commit `%s`, so nothing was done. Task %d %s, at commit `%s`.",
			o.Origin.Commit.Short(), t.ID, s.run.described(t), t.Head.Commit.Short()).try(s.on(t, c.Name)...)
	case o.Origin.Gesture == ByButton && c.Name == command.RequestChanges:
		ask := s.on(t, c.Name)[0]
		ask.Message = "WHAT TO CHANGE"
		return refuse("What needs to change? Say so in a comment or a review, and the same agent session goes on from there.").try(ask)
	case rule.reviews && t.busy() && !t.stopping() && !c.Kill && !c.AfterStep && c.Name != command.Reject && !t.takesMoreFeedback(o):
		return refuse("task %d is working. %sAdd `-k` to kill it first, or `-p` to wait for its current step.",
			t.ID, objections(o.Origin, t)).try(killOrWait(o)...)
	}
	return rule.check(s, t, o)
}

func killOrWait(o Order) []command.Command {
	return []command.Command{
		o.with(func(c *command.Command) { c.Kill = true }),
		o.with(func(c *command.Command) { c.AfterStep = true }),
	}
}
