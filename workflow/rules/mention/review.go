package mention

import (
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// reviewPlan is the task that reviews the pull request. It has one stage, changes nothing and has no gate.
func reviewPlan(like *plan.Task, focus string) plan.Task {
	return plan.Task{
		ID: like.ID, Title: "Review the pull request", Agent: like.Agent, Timeout: like.Timeout, Budget: like.Budget,
		Stages: []plan.Stage{{Name: plan.ReviewName, Kind: plan.ReviewStage, Text: focus, Agent: like.Agent}},
	}
}

// AddReview adds a task that reviews the pull request as it is when that task starts.
func AddReview(s *step.Step, inv workflow.Invocation) {
	p := reviewPlan(s.Run.MentionPlan(), inv.Command.Message)
	p.FollowUp = plan.ForFeedback
	s.Run.AppendTask(p).Mention = &state.Mention{Origin: inv.Origin}
}
