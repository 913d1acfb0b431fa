package commands

import (
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// needsFollowUp reports whether a command asks for changes to a delivery that no task could take.
func needsFollowUp(r *state.Run, o workflow.Invocation, here workflow.TaskID) bool {
	c := o.Command
	return workflow.AsksForChanges(c.Name) && here == 0 && len(c.IDs) == 0 && r.TakesFollowUps() && currentFollowUp(r, c.Name) == nil
}

func judgeFollowUp(s *step.Step, o workflow.Invocation) (func(), *step.Refusal) {
	r, c := s.Run, o.Command
	switch own := r.Own(); {
	case c.Name == command.Rework && len(own) == 1:
		return func() { redo(s, o) }, nil
	case c.Name == command.Rework:
		return nil, step.Refuse("The delivery holds the accepted work of several tasks, which no rework takes back. Ask for changes to it, "+
			"or edit the workflow in #%d and say `/submit --resume` there.", s.Issue.Number).
			Try(o.With(func(c *command.Command) { c.Name, c.Code = command.RequestChanges, "" }), step.SubmitResume)
	case c.Message == "" && r.LastAgentTask() == nil:
		return nil, step.Refuse("What needs to change? Say so in a comment or a review, and a follow-up task takes it up.").
			Try(o.With(func(c *command.Command) { c.Message = "WHAT TO CHANGE" }))
	}
	return func() {
		t := run.FollowUpWithAgent(s, plan.ForFeedback, "Address the review by "+o.Origin.By)
		task.SendBack(s, t, t.FeedbackStage(), state.ChangesRequested, o)
	}, nil
}

// redo adds the follow-up that starts a one-task workflow afresh. Its chore waits for its start.
func redo(s *step.Step, o workflow.Invocation) {
	r := s.Run
	model := r.LastAgentTask()
	if model == nil {
		model = r.Tasks[0]
	}
	t := run.FollowUpLike(s, model, plan.ForFeedback, r.Tasks[0].Plan.Title)
	t.Work.Rollbacks = []state.Rollback{task.RollbackFor(o.Origin, r.Integration.Head, o.Command.Code == command.CodeDiscard)}
	task.SendBack(s, t, 0, state.Reworked, o)
}

// judgeUpdate has the run take its target branch in. On a task's own pull request that task then does too.
func judgeUpdate(s *step.Step, o workflow.Invocation, here workflow.TaskID) (func(), *step.Refusal) {
	r, open, t := s.Run, s.Run.OpenUpdate(), s.Run.Task(here)
	if r.Single() {
		t = r.Tasks[0]
	}
	alsoTask := t != nil && !t.OnIntegration() && t.State() == state.Review
	switch {
	case r.Ended():
		return nil, s.RefuseDecided(o, nil)
	case r.Pending != nil:
		return nil, decisionWaits(r, o)
	case r.Integration.Start == "":
		return nil, step.Refuse("The run has not begun. It will start from `%s` as that is then.", r.Plan.BaseRef).Try(step.ShowStatus)
	case r.AwaitsTarget():
		return nil, step.Refuse("`%s` has been deleted, so there is nothing to merge in. Restore it, or deliver to the default branch.", r.Workspace.Base).
			Try(command.Command{Name: command.Continue}, command.Command{Name: command.Continue, Retarget: true})
	case open != nil && open.AwaitsContinue():
		return nil, s.RefuseInState(open, "and it is the one that merges `"+r.Workspace.Base+"` in")
	case open != nil && !alsoTask:
		return nil, step.Refuse("Task %d is already going to merge `%s` in.", open.ID, r.Workspace.Base).Try(step.ShowStatus)
	case r.Single() && !t.Over() && t.State() != state.Review && !r.Hold.AboutTarget():
		return nil, s.RefuseInState(t, "and the only task of a workflow takes `/update` once it waits for review")
	}
	return func() {
		run.Update(s)
		if alsoTask {
			run.UpdateTaskNext(s, t)
		}
	}, nil
}
