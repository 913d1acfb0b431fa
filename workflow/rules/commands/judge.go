package commands

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

func OnBadCommand(s *step.Step, e event.BadCommand) {
	if s.Admit(e.Origin) {
		s.Emit(effect.Reply{Thread: e.Origin.Thread, To: e.Origin.By, Text: e.Problem.Cause, Try: e.Problem.Try})
	}
}

func OnCommanded(s *step.Step, e event.Commanded) {
	o := locate(s, e)
	if !s.Admit(o.Origin) {
		return
	}
	if act, refused := judge(s, o, e.Subject.Task); refused != nil {
		s.Reply(o.Origin, refused)
	} else if !stopsForMissedObjection(s, o) {
		act()
		s.Acknowledge(o.Origin)
	}
}

// locate enters the command's run. A button has no thread of its own, so it gets its subject's.
func locate(s *step.Step, e event.Commanded) workflow.Invocation {
	o := e.Invocation
	s.Run = cmp.Or(s.Issue.Run(e.Subject.Run), s.Issue.Latest())
	if s.Run == nil {
		o.Origin.Thread = cmp.Or(o.Origin.Thread, s.Issue.Number)
		return o
	}
	t := s.Run.Task(e.Subject.Task)
	o.Origin.Thread = cmp.Or(o.Origin.Thread, s.Issue.Thread(s.Run, t))
	if t != nil && t.OnIntegration() && !s.Run.Single() {
		o.Command.IDs = []int{int(t.ID)} // so that a reply's commands name it
	}
	return o
}

// judge returns what a command would do, or why it cannot. It changes nothing, so a refused
// command never does. here is the task on whose own pull request it was given, if any.
func judge(s *step.Step, o workflow.Invocation, here workflow.TaskID) (act func(), refused *step.Refusal) {
	switch name := o.Command.Name; {
	case name == command.Help:
		return func() { s.Emit(effect.ShowHelp{Thread: o.Origin.Thread}) }, nil
	case name == command.Inbox:
		return func() { s.Emit(effect.ShowInbox{Thread: o.Origin.Thread}) }, nil
	case stopsPlanner(s, o):
		return func() { stopPlanner(s) }, nil
	case s.Run == nil:
		return nil, step.Refuse("No workflow is running on this issue." + step.ReopenFirst).Try(command.Command{Name: command.Submit})
	case name == command.Status:
		return func() { s.Issue.StatusPosts++ }, nil
	case approvesAccepted(s, o, here):
		return nil, step.Silence
	case ruleFor(name).decides && !s.MayDecide(o.Origin):
		return nil, s.RefuseNonApprover()
	case name == command.Accept && s.ReviewsOwn(o.Origin):
		return nil, step.Refuse("You submitted this workflow, and this repository has `selfReview: never`, so somebody else has to accept it. " +
			"You can still ask for changes.").
			Try(o.With(func(c *command.Command) { c.Name, c.Downstream, c.Workflow = command.RequestChanges, "", false }))
	case name == command.Stop && len(readersMeant(s, o)) > 0:
		return func() { stopReplies(s, o) }, nil
	case s.Run.Tasks[0].Shares() && (name == command.Rework || o.Command.Code != ""):
		return nil, nothingToTakeBack(o)
	case name == command.Allow:
		return judgeAllow(s, o)
	case name == command.Update:
		return judgeUpdate(s, o, here)
	case needsFollowUp(s.Run, o, here):
		return judgeFollowUp(s, o)
	}
	tasks, refused := pick(s, o, here)
	switch {
	case refused != nil:
		return nil, refused
	case tasks == nil:
		return judgeOnRun(s, o)
	}
	return judgeOnTasks(s, o, tasks)
}

func nothingToTakeBack(o workflow.Invocation) *step.Refusal {
	return step.Refuse("In a shared workspace a task's changes are already on the shared branch, so a review cannot " +
		"roll them back or fold them: `/rework` and `--code` do not apply. Ask the agent to undo them instead.").
		Try(o.With(func(c *command.Command) {
			c.Code = ""
			if c.Name == command.Rework {
				c.Name = command.RequestChanges
			}
		}))
}

// judgeOnTasks lets a command apply to all the tasks, or to none.
func judgeOnTasks(s *step.Step, o workflow.Invocation, tasks []*state.Task) (func(), *step.Refusal) {
	rule := ruleFor(o.Command.Name)
	tasks, refused := narrow(s, o, rule, tasks)
	if refused != nil {
		return nil, refused
	}
	for _, t := range tasks {
		if refused := check(s, rule, t, o); refused != nil {
			return nil, refused
		}
	}
	if o.Command.Downstream, refused = downstream(s, o, tasks); refused != nil {
		return nil, refused
	}
	apply := func() {
		for _, t := range tasks {
			switch {
			case t.Over() && !rule.anyTime: // a cascade from one of the others has reached it
			case o.Command.Name == command.Continue && !t.Continuable(): // it waited for the same conflict as another
			case rule.reviews && mustWait(t, o):
				postpone(s, t, o)
			default:
				rule.apply(s, t, o)
			}
		}
	}
	return func() { withBudget(s, o.Command.Budget, tasks, apply) }, nil
}

// check says why a command cannot apply to t.
func check(s *step.Step, rule rule, t *state.Task, o workflow.Invocation) *step.Refusal {
	c := o.Command
	switch {
	case !rule.anyTime && (t.Over() || s.Run.Ended()):
		return s.RefuseDecided(o, t)
	case o.Origin.Gesture == workflow.ByButton && c.Form == 0 && o.Origin.Epoch != t.Epoch:
		return step.Refuse("That button is from an earlier check, on commit `%s`, so nothing was done. Task %d %s, at commit `%s`.",
			o.Origin.Commit.Short(), t.ID, step.Describe(s.Run, t), t.Work.Head.Commit.Short()).Try(s.CommandsFor(t, c.Name)...)
	case o.Origin.Gesture == workflow.ByButton && c.Name == command.RequestChanges:
		ask := s.CommandsFor(t, c.Name)[0]
		ask.Message = "WHAT TO CHANGE"
		return step.Refuse("What needs to change? Say so in a comment or a review, and the same agent session goes on from there.").Try(ask)
	case rule.reviews && t.Busy() && !t.Stopping() && !c.Kill && !c.AfterStep && c.Name != command.Reject && !takesMoreFeedback(t, o):
		return step.Refuse("Task %d is working. %sAdd `-k` to kill it first, or `-p` to wait for its current step.",
			t.ID, objections(o.Origin, t)).Try(killOrWait(o)...)
	}
	return rule.check(s, t, o)
}

func killOrWait(o workflow.Invocation) []command.Command {
	return []command.Command{
		o.With(func(c *command.Command) { c.Kill = true }),
		o.With(func(c *command.Command) { c.AfterStep = true }),
	}
}

// Branches lists the branches whose real heads the rules need before they can judge a command.
func Branches(i *state.Issue, c command.Command, subject workflow.Subject, gesture workflow.Gesture) (run string, branches []string) {
	s := &step.Step{Issue: i}
	o := locate(s, event.Commanded{Invocation: workflow.Invocation{Origin: workflow.Origin{Gesture: gesture}, Command: c}, Subject: subject})
	if s.Run == nil || s.Run.Ended() || !ruleFor(c.Name).reviews {
		return "", nil
	}
	tasks, refused := pick(s, o, subject.Task)
	if refused == nil && tasks == nil {
		tasks = s.Run.Tasks
		if s.Run.Integration.Start != "" {
			branches = []string{s.Run.Workspace.Branch}
		}
	}
	for _, t := range tasks {
		if t.Active() {
			branches = lists.Union(branches, t.Workspace.Branch)
		}
	}
	return s.Run.Name, branches
}

// approvesAccepted reports whether a review only approves what is accepted already. That is
// ordinary code review and decides nothing, so it takes no right to decide.
func approvesAccepted(s *step.Step, o workflow.Invocation, here workflow.TaskID) bool {
	if o.Origin.Gesture != workflow.ByReview || o.Command.Name != command.Accept {
		return false
	}
	tasks, refused := pick(s, o, here)
	if tasks == nil {
		return refused == nil && s.Run.Decision != nil && s.Run.Decision.Verdict == workflow.Accept
	}
	return !slices.ContainsFunc(tasks, func(t *state.Task) bool { return t.State() != state.Accepted })
}
