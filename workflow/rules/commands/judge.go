// Package commands carries out what people ask for. Each command is first judged, which changes nothing, and only
// then applied. So a refused command has no effect, and a reply can offer just the commands that would work.
package commands

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// OnBadCommand tells a writer what is wrong with their command.
func OnBadCommand(s *step.Step, e event.BadCommand) {
	if s.Admit(e.Origin) {
		s.Emit(effect.Reply{Thread: e.Origin.Thread, Under: e.Origin.Under, To: e.Origin.By, Text: e.Problem.Cause, Try: e.Problem.Try})
	}
}

// OnCommanded carries a command out, or says why not.
func OnCommanded(s *step.Step, e event.Commanded) {
	inv := locate(s, e)
	if !s.Admit(inv.Origin) {
		return
	}
	switch do, refused := judge(s, inv, e.Subject.Task); {
	case refused == step.Silence:
		tellOfUnsent(s, inv)
	case refused != nil:
		s.Reply(inv.Origin, refused)
	case !stopsForMissedObjection(s, inv):
		takeComments(s, inv)
		do()
		s.Acknowledge(inv.Origin)
		tellOfUnsent(s, inv)
	}
}

// locate enters the command's run. A button has no thread of its own, so it gets its subject's.
func locate(s *step.Step, e event.Commanded) workflow.Invocation {
	inv := e.Invocation
	s.Run = cmp.Or(s.Issue.Run(e.Subject.Run), s.Issue.Latest())
	if s.Run == nil {
		inv.Origin.Thread = cmp.Or(inv.Origin.Thread, s.Issue.Number)
		return inv
	}
	t := s.Run.Task(e.Subject.Task)
	inv.Origin.Thread = cmp.Or(inv.Origin.Thread, s.Issue.Thread(s.Run, t))
	if t != nil && t.OnIntegration() && !s.Run.Single() {
		inv.Command.IDs = []int{int(t.ID)} // so that a reply's commands name it
	}
	return inv
}

// anywhere lists the commands that are about no task and no run.
var anywhere = []command.Name{command.Help, command.Inbox, command.Status}

// judge returns what a command would do, or why it cannot. It changes nothing, so a refused
// command never does. here is the task on whose own pull request it was given, if any.
func judge(s *step.Step, inv workflow.Invocation, here workflow.TaskID) (do func(), refused *step.Refusal) {
	if name := inv.Command.Name; s.Run != nil && s.Run.OnPersonsPull() && !slices.Contains(anywhere, name) {
		if do, refused = judgeOnPersonsPull(s, inv); do != nil || refused != nil {
			return do, refused
		}
		here = s.Run.Current().ID
	}
	switch name := inv.Command.Name; {
	case name == command.Help:
		return func() { s.Emit(effect.ShowHelp{Thread: inv.Origin.Thread}) }, nil
	case name == command.Inbox:
		return func() { s.Emit(effect.ShowInbox{Thread: inv.Origin.Thread}) }, nil
	case name == command.Include:
		return func() { include(s, inv) }, nil
	case stopsPlanner(s, inv):
		return func() { s.Abandon(s.Issue.PlannerJob()) }, nil
	case s.Run == nil && inv.Command.Addressed:
		return nil, step.Refuse("Sluice is not at work here yet, so `/%s` has nothing to act on. Say what to do first.", name).Try(step.SubmitTask)
	case s.Run == nil:
		return nil, step.Refuse("No workflow is running on this issue." + step.ReopenFirst).Try(step.Submit)
	case name == command.Status:
		return func() { s.Issue.StatusPosts++ }, nil
	case name == command.RunCI:
		return judgeRunCI(s, inv, here)
	case acceptReleasesCI(s.Run, inv, here):
		return judgeDeliveryRelease(s, inv)
	case approvesAccepted(s, inv, here):
		return nil, step.Silence
	case taskRules[name].decides && !s.Run.MayDecide(inv.Origin):
		return nil, s.RefuseNonApprover()
	case name == command.Accept && s.ReviewsOwn(inv.Origin):
		return nil, step.Refuse("You submitted this workflow, and this repository has `selfReview: never`, so somebody else has to accept it. " +
			"You can still ask for changes.").
			Try(inv.With(func(c *command.Command) { c.Name, c.Downstream, c.Workflow = command.RequestChanges, "", false }))
	case name == command.Stop && len(readersMeant(s, inv)) > 0:
		return func() { stopReplies(s, inv) }, nil
	case s.Run.Tasks[0].Shares() && (name == command.Rework || inv.Command.Code != ""):
		return nil, nothingToTakeBack(inv)
	case name == command.Allow:
		return judgeAllow(s, inv)
	case name == command.Update:
		return judgeUpdate(s, inv, here)
	case meansDelivery(s.Run, inv, here):
		return judgeDeliveryReview(s, inv)
	case needsFollowUp(s.Run, inv, here):
		return judgeFollowUp(s, inv)
	}
	tasks, refused := pick(s, inv, here)
	switch {
	case refused != nil:
		return nil, refused
	case tasks == nil:
		return judgeOnRun(s, inv)
	}
	return judgeOnTasks(s, inv, tasks)
}

func nothingToTakeBack(inv workflow.Invocation) *step.Refusal {
	return step.Refuse("In a shared workspace a task's changes are already on the shared branch, so a review cannot " +
		"roll them back or fold them: `/rework` and `--code` do not apply. Ask the agent to undo them instead.").
		Try(inv.With(func(c *command.Command) {
			c.Code = ""
			if c.Name == command.Rework {
				c.Name = command.RequestChanges
			}
		}))
}

// judgeOnTasks lets a command apply to all the tasks, or to none.
func judgeOnTasks(s *step.Step, inv workflow.Invocation, tasks []*state.Task) (func(), *step.Refusal) {
	rule := taskRules[inv.Command.Name]
	tasks, refused := narrow(s, inv, rule, tasks)
	if refused != nil {
		return nil, refused
	}
	for _, t := range tasks {
		if refused := check(s, rule, t, inv); refused != nil {
			return nil, refused
		}
	}
	if inv.Command.Downstream, refused = downstream(s, inv, tasks); refused != nil {
		return nil, refused
	}
	apply := func() {
		for _, t := range tasks {
			switch {
			case t.Over() && !rule.anyTime: // a cascade from one of the others has reached it
			case inv.Command.Name == command.Continue && !t.Continuable(): // it waited for the same conflict as another
			case rule.reviews && mustWait(t, inv):
				postpone(s, t, inv)
			default:
				rule.apply(s, t, inv)
			}
		}
	}
	return func() { withBudget(s, inv.Command.Budget, tasks, apply) }, nil
}

// check says why a command cannot apply to t.
func check(s *step.Step, rule rule, t *state.Task, inv workflow.Invocation) *step.Refusal {
	c := inv.Command
	switch {
	case !rule.anyTime && (t.Over() || s.Run.Ended()):
		return s.RefuseDecided(inv, t)
	case inv.Origin.Gesture == workflow.ByButton && c.Form == 0 && inv.Origin.Epoch != t.Epoch:
		return step.Refuse("That button is from an earlier check, on commit `%s`, so nothing was done. Task %d %s, at commit `%s`.",
			inv.Origin.Commit.Short(), t.ID, step.Describe(s.Run, t), t.Work.Head.Commit.Short()).Try(s.CommandsFor(t, c.Name)...)
	case inv.Origin.Gesture == workflow.ByButton && c.Name == command.RequestChanges:
		return step.Refuse("What needs to change? Say so in a comment or a review, and the same agent session goes on from there.").
			Try(s.CommandFor(t, c.Name, "WHAT TO CHANGE"))
	case rule.reviews && t.Busy() && !t.Stopping() && !c.Kill && !c.AfterStep && c.Name != command.Reject && !takesMoreFeedback(t, inv):
		return step.Refuse("Task %d is working. %sAdd `-k` to kill it first, or `-p` to wait for its current step.",
			t.ID, objections(inv.Origin, t)).Try(killOrWait(inv)...)
	case rule.reviews:
		return cmp.Or(rule.check(s, t, inv), meantForEarlier(s, t, inv))
	}
	return rule.check(s, t, inv)
}

func killOrWait(inv workflow.Invocation) []command.Command {
	return []command.Command{
		inv.With(func(c *command.Command) { c.Kill = true }),
		inv.With(func(c *command.Command) { c.AfterStep = true }),
	}
}

// Branches lists the branches whose real heads the rules need before they can judge a command.
func Branches(i *state.Issue, c command.Command, subject workflow.Subject, gesture workflow.Gesture) (name string, branches []string) {
	s := &step.Step{Issue: i}
	inv := locate(s, event.Commanded{Invocation: workflow.Invocation{Origin: workflow.Origin{Gesture: gesture}, Command: c}, Subject: subject})
	if s.Run == nil || s.Run.Ended() || !taskRules[c.Name].reviews && c.Name != command.Review {
		return "", nil
	}
	if t := s.Run.Current(); s.Run.OnPersonsPull() {
		if t.Active() && t.Work.Head.Commit != t.Work.Baseline { // or else it has no branch yet
			branches = []string{t.Workspace.Branch}
		}
		return s.Run.Name, branches
	}
	tasks, refused := pick(s, inv, subject.Task)
	if refused == nil && tasks == nil || meansDelivery(s.Run, inv, subject.Task) {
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
func approvesAccepted(s *step.Step, inv workflow.Invocation, here workflow.TaskID) bool {
	if inv.Origin.Gesture != workflow.ByReview || inv.Command.Name != command.Accept {
		return false
	}
	tasks, refused := pick(s, inv, here)
	if tasks == nil {
		return refused == nil && s.Run.Decision != nil && s.Run.Decision.Verdict == workflow.Accept
	}
	return !slices.ContainsFunc(tasks, func(t *state.Task) bool { return t.State() != state.Accepted })
}

// takesMoreFeedback reports whether the command only adds to a round that has yet to start.
func takesMoreFeedback(t *state.Task, inv workflow.Invocation) bool {
	return inv.Command.Name == command.RequestChanges && t.State() == state.Queued
}

// mustWait reports whether a review command has to wait for t's job or its coming step.
func mustWait(t *state.Task, inv workflow.Invocation) bool {
	c := inv.Command
	switch {
	case takesMoreFeedback(t, inv), workflow.Ends(c.Name) && !c.AfterStep:
		return false
	case t.Job() != nil || len(t.Work.Rollbacks) > 0 && t.State() != state.Held:
		return true
	}
	// One that already waits goes on waiting while the task's baseline is being made.
	return c.AfterStep && !t.AwaitsPreview() && (t.Busy() || t.State().UnderWay() && len(t.Pending) > 0)
}

// postpone keeps a command until t's step has ended, which -k brings about.
func postpone(s *step.Step, t *state.Task, inv workflow.Invocation) {
	t.Pending = append(t.Pending, inv)
	if inv.Command.Kill {
		task.Interrupt(s, t)
	}
}

// CarryOutPending applies the commands that waited for t, in the order in which they came.
func CarryOutPending(s *step.Step, t *state.Task) {
	for len(t.Pending) > 0 && !mustWait(t, t.Pending[0]) {
		inv := t.Pending[0]
		t.Pending = t.Pending[1:]
		// With -k or -p its author chose whatever the step would leave.
		if inv.Command.Kill || inv.Command.AfterStep {
			inv.Origin.At, inv.Origin.Commit = s.Now, ""
		}
		rule := taskRules[inv.Command.Name]
		if refused := rule.check(s, t, inv); refused != nil {
			s.Reply(inv.Origin, refused)
		} else {
			rule.apply(s, t, inv)
		}
	}
}

// CarryOutPendingOnRun decides the workflow once the tasks that it waited for are still.
func CarryOutPendingOnRun(s *step.Step) {
	r := s.Run
	if r.Pending != nil && !slices.ContainsFunc(r.Tasks, (*state.Task).AwaitsJob) {
		inv := *r.Pending
		r.Pending, inv.Origin.At = nil, s.Now
		run.Decide(s, inv.Decision(), inv.Command)
	}
}

// decisionWaits refuses a command that the workflow's waiting decision would overtake.
func decisionWaits(r *state.Run, inv workflow.Invocation) *step.Refusal {
	return step.Refuse("The `/%s` of %s waits for the working tasks, and decides the workflow then. Stop the workflow to call that off.",
		r.Pending.Command.Name, r.Pending.Origin.By).Try(inv.Instead(command.Stop))
}
