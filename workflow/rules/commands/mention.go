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
	case c.Name == command.Submit && takesMention(t):
		inv.Command = command.Command{Name: command.RequestChanges, Message: c.Message}
		return judge(s, inv, t.ID)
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

// takesMention reports whether t waits for a person, so that a mention is feedback for it and no new task.
func takesMention(t *state.Task) bool {
	return t.Started() && t.NeedsPerson() && t.Plan.HasAgent() && t.State() != state.Working
}

// judgeUndo takes back the commit of a task that is over. The branch is a person's, so that is a revert.
func judgeUndo(s *step.Step, t *state.Task, inv workflow.Invocation) (func(), *step.Refusal) {
	switch {
	case t.AwaitsAppend() && s.Run.Hold != nil:
		return nil, step.Refuse("The result of task %d has yet to reach `%s`. Try that again, or end Sluice's work here.", t.ID, s.Run.Workspace.Branch).
			Try(command.Command{Name: command.Continue}, step.CancelWorkflow)
	case t.AwaitsAppend():
		return nil, step.Refuse("The result of task %d is on its way to `%s`. Say this again once Sluice has replied.", t.ID, s.Run.Workspace.Branch)
	case inv.Command.Name == command.Rework && t.Plan.HasAgent():
		return func() { mention.Redo(s, t, inv) }, nil
	case t.Mention.Outcome != state.Added || t.Updates():
		added := lists.Keep(s.Run.Tasks, func(u *state.Task) bool { return u.Mention.Outcome == state.Added && !u.Updates() })
		slices.Reverse(added)
		return nil, step.Refuse("Task %d is over, and has left no commit to revert.", t.ID).Try(forEach(inv, added)...).Try(step.SubmitTask)
	}
	return func() { mention.Undo(t, inv) }, nil
}
