package work

import (
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// reviewTurn is the turn of t's review stage.
func reviewTurn(s *step.Step, t *state.Task) *job.Turn {
	stage := t.CurrentStage()
	t.Output.Reviews.Forget(stage.Name)
	return new(s.ReviewTurn(t, stage.Agent, stage.Text))
}

// recordReview sends objections back to the author while the stage has attempts left. Whatever remains takes the task
// to its gate. It returns a hold if there was no review.
func recordReview(s *step.Step, t *state.Task, j *state.Job, e job.Worked) *workflow.Hold {
	if e.Review == nil {
		return &workflow.Hold{Reason: workflow.AgentFailed, Cause: step.NoReview, Output: e.Output}
	}
	stage, progress := t.CurrentStage(), &t.Route.Stages[t.Route.At]
	review := s.Signed(*e.Review, j, e.Head)
	review.Stage = stage.Name
	t.Output.Reviews.Add(review)
	if !review.Objects() || stage.ReturnTo == "" || progress.Runs+1 >= stage.Attempts {
		t.Pass("")
		return nil
	}
	progress.Result, progress.Commit = state.StageFailed, review.Commit
	progress.Runs++
	t.ReturnTo(t.StageIndex(stage.ReturnTo))
	task.InstructStage(s, t, prompt.Objections(review, t.Plan.Criteria))
	return nil
}
