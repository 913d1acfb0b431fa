package commands

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/rules/mention"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// judgeOnPersonsPull judges the commands that mean something else on a person's pull request. With neither
// result, the command acts on the current task as it does on a task's own pull request.
func judgeOnPersonsPull(s *step.Step, inv workflow.Invocation) (func(), *step.Refusal) {
	r, c, t := s.Run, inv.Command, s.Run.Current()
	if len(c.IDs) == 1 {
		t = r.Task(workflow.TaskID(c.IDs[0]))
	}
	switch {
	case r.Ended() && c.Name != command.Logs:
		return nil, step.Refuse("Sluice's work on this pull request has ended. While it is open, a mention starts it again.").Try(step.SubmitTask)
	case c.Name == command.Accept && (c.Workflow || len(c.IDs) > 1 || c.Selector != "" || t != nil && !t.Started() && !t.Over()):
		return nil, step.Refuse("Here only work that a task has done can be accepted, one task at a time.").Try(command.Command{Name: command.Accept})
	case t == nil || len(c.IDs) > 1 || c.Selector != "":
		return nil, nil
	case taskRules[c.Name].decides && !r.MayDecide(inv.Origin):
		return nil, s.RefuseNonApprover()
	case c.Name == command.Accept && t.Undecided() && t.Work.Unpushed != nil:
		return nil, step.Refuse("The work of task %d has not reached GitHub, so it cannot be added to this pull request.", t.ID).
			Try(s.CommandsFor(t, command.Continue, command.Cancel)...)
	case t.Plan.OnlyReviews() && t.Held() && len(c.IDs) == 0 && c.Name == command.Review:
		return func() { dropReview(s, t, inv); mention.AddReview(s, inv) }, nil
	case t.Plan.OnlyReviews() && t.Held() && c.Name == command.Submit:
		return func() { dropReview(s, t, inv); mention.Add(s, inv) }, nil
	case c.Name == command.Review && len(c.IDs) == 0 && !t.UpForReview() && !t.NeedsPerson():
		return func() { mention.AddReview(s, inv) }, nil
	case c.Name == command.Submit && takesMention(t):
		return judgeAsFeedback(s, t, inv)
	case c.Name == command.Submit && t.NeedsPerson(), c.Name == command.RequestChanges && t.Updates() && t.NeedsPerson():
		return nil, waitsFirst(s, t, c)
	case c.Name == command.Submit, c.Name == command.RequestChanges && (t.Over() || t.Updates()):
		return func() { mention.Add(s, inv) }, nil
	case c.Name == command.Update && r.OpenUpdate() != nil:
		return nil, step.Refuse("Task %d is already going to merge `%s` in.", r.OpenUpdate().ID, r.Workspace.Base).Try(step.ShowStatus)
	case c.Name == command.Update:
		return func() { mention.AddUpdate(s, inv) }, nil
	case c.Workflow && workflow.Ends(c.Name):
		return func() { run.Decide(s, inv.Decision(), c) }, nil
	case !t.Over() || c.Name != command.Rework && !workflow.Ends(c.Name):
		return nil, nil
	}
	return judgeUndo(s, t, inv)
}

// dropReview cancels a review that has failed. It holds no work, so it need not stand in the way of a new request.
func dropReview(s *step.Step, t *state.Task, inv workflow.Invocation) {
	inv.Command = command.Command{Name: command.Cancel}
	EndTask(s, t, inv)
}

// takesMention reports whether t waits for review, so that a mention is feedback for it and no new task.
func takesMention(t *state.Task) bool { return t.State() == state.Review && t.Plan.HasAgent() }

func judgeAsFeedback(s *step.Step, t *state.Task, inv workflow.Invocation) (func(), *step.Refusal) {
	inv.Command = command.Command{Name: command.RequestChanges, Message: inv.Command.Message}
	do, refused := judge(s, inv, t.ID)
	if refused != nil {
		return nil, refused
	}
	return func() {
		t.Mention.Later = inv.Origin
		do()
	}, nil
}

// waitsFirst answers a mention that could mean several things. As feedback, a mere question would finish work that somebody has stopped.
func waitsFirst(s *step.Step, t *state.Task, c command.Command) *step.Refusal {
	refused := step.Refuse("Task %d %s, so this started nothing. Say what you mean by a command.", t.ID, step.Describe(s.Run, t))
	switch message := c.OfferedMessage(); {
	case t.Asks():
		refused.Try(s.AnswerCommand(t, t.OpenForms()[0]))
	case t.Plan.HasAgent():
		refused.Try(s.CommandFor(t, command.Ask, message), s.CommandFor(t, command.Continue, message))
	case t.Plan.OnlyReviews():
		refused.Try(s.CommandsFor(t, command.Continue)...)
	default:
		refused.Try(s.CommandsFor(t, command.Accept)...)
	}
	return refused.Try(s.CommandsFor(t, command.Cancel)...)
}

// judgeUndo takes back the commit of a task that is over. The branch is a person's, so that is a revert.
func judgeUndo(s *step.Step, t *state.Task, inv workflow.Invocation) (func(), *step.Refusal) {
	added := lists.Keep(s.Run.Tasks, func(u *state.Task) bool { return u.Mention.Outcome == state.Added && !u.Updates() })
	slices.Reverse(added)
	switch reworks := inv.Command.Name == command.Rework && t.Plan.HasAgent(); {
	case t.AwaitsAppend() && s.Run.Hold != nil:
		return nil, step.Refuse("The result of task %d has yet to reach `%s`. Try that again, or end Sluice's work here.", t.ID, s.Run.Workspace.Branch).
			Try(command.Command{Name: command.Continue}, step.CancelWorkflow)
	case t.AwaitsAppend():
		return nil, step.Refuse("The result of task %d is on its way to `%s`. Say this again once Sluice has replied.", t.ID, s.Run.Workspace.Branch)
	case reworks && t.Mention.Outcome == state.Answered && len(inv.Command.IDs) == 0 && len(added) > 0:
		return nil, step.Refuse("The last task only answered a question. Name the task to do again.").Try(forEach(inv, append(added, t))...)
	case reworks:
		return func() { mention.Redo(s, t, inv) }, nil
	case t.Mention.Outcome != state.Added || t.Updates():
		return nil, step.Refuse("Task %d is over, and has left no commit to revert.", t.ID).Try(forEach(inv, added)...).Try(s.NextOnPull())
	}
	return func() { mention.Undo(t, inv) }, nil
}
