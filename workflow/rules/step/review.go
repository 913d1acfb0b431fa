package step

import (
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/state"
)

// NoReview is the cause of a review that ended with no word on the work.
const NoReview = "The reviewing agent ended its turn without finishing its review."

// ReviewTurn is the turn of an agent that reviews t, or the delivery if t is nil. Its session is always fresh.
func (s *Step) ReviewTurn(t *state.Task, agent plan.Agent, focus string) job.Turn {
	r, allowance := s.Run, s.Run.Balance().Left()
	if t != nil {
		allowance = r.Allowance(t)
	}
	return job.Turn{
		Role: workflow.Reviewer, Agent: agent, Allowance: allowance,
		Since: r.ReviewedSince(t), Criteria: len(r.CriteriaOf(t)), Prompt: prompt.Review(r, t, focus),
	}
}

// Signed adds to what an agent has reported which job that was, and which commit it read.
func (s *Step) Signed(review workflow.AgentReview, j *state.Job, commit workflow.Commit) workflow.AgentReview {
	review.ID, review.Agent, review.By, review.Commit, review.At = int(j.Job), j.Reviewer, j.Asker.By, commit, s.Now
	return review
}
