package commands

import (
	"cmp"
	"slices"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

func canReview(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	if !t.UpForReview() || t.Stopping() {
		return s.RefuseInState(t, "and `/review` is for work that waits at a gate")
	}
	return cmp.Or(stillReviewing(s, t), s.CheckBudget(t))
}

func stillReviewing(s *step.Step, t *state.Task) *step.Refusal {
	reviews := func(j *state.Job) bool {
		return j.Role == workflow.Reviewer && !j.Killed && j.Subject == s.Run.Subject(t)
	}
	if slices.ContainsFunc(s.Issue.Jobs, reviews) {
		return step.Refuse("An agent is already reviewing that. Ask again once its review is posted.").Try(step.ShowStatus)
	}
	return nil
}

// meansDelivery reports whether a /review is for the whole result, as it is once no task is left to decide.
func meansDelivery(r *state.Run, inv workflow.Invocation, here workflow.TaskID) bool {
	return inv.Command.Name == command.Review && here == 0 && len(inv.Command.IDs) == 0 && len(r.Undecided()) == 0
}

func judgeDeliveryReview(s *step.Step, inv workflow.Invocation) (func(), *step.Refusal) {
	switch r := s.Run; {
	case r.Ended():
		return nil, s.RefuseDecided(inv, nil)
	case !r.BranchIsFree():
		return nil, step.Refuse("The result is still being put together. Ask again once it waits for you.").Try(step.ShowStatus)
	case !r.Integration.Delivers:
		return nil, step.Refuse("The workflow has changed no file, so there is nothing to review.").Try(step.ShowStatus)
	case r.Balance().Empty():
		return nil, s.CheckBudget(r.Tasks[0])
	}
	if refused := stillReviewing(s, nil); refused != nil {
		return nil, refused
	}
	return func() { review(s, nil, inv) }, nil
}

// review starts a reviewing agent beside t, or beside the delivery if t is nil. The gate stays open meanwhile.
func review(s *step.Step, t *state.Task, inv workflow.Invocation) {
	r := s.Run
	_, head := r.ReviewsOf(t)
	turn, env := s.ReviewTurn(t, r.ReviewingAgent(t), inv.Command.Message), s.Environment(cmp.Or(t, lastOf(r)))
	if t == nil {
		env.Base = r.Target.Commit
	}
	j := s.StartJob(job.Consult{Ticket: s.Ticket(t), Environment: env, Turn: turn, Branch: r.WorkspaceOf(t).Branch, Commit: head})
	j.Role, j.Reviewer, j.Commit = turn.Role, turn.Agent.Name, head
	j.Asker = state.Asker{Thread: inv.Origin.Thread, Under: inv.Origin.Under, By: inv.Origin.By}
}

func lastOf(r *state.Run) *state.Task { return r.Tasks[len(r.Tasks)-1] }

// onReviewed keeps a review that a person has asked for. It sends nothing back, since that is theirs to decide.
func onReviewed(s *step.Step, t *state.Task, j *state.Job, e job.Consulted) {
	if t == nil { // only tasks have costs
		lastOf(s.Run).Cost = lastOf(s.Run).Cost.Plus(e.Cost)
	}
	cause := step.NoReview
	switch {
	case j.Killed:
		return
	case e.Failure != nil:
		cause = e.Failure.Cause
	case e.Review != nil:
		reviews, _ := s.Run.ReviewsOf(t)
		reviews.Add(s.Signed(*e.Review, j, j.Commit))
		return
	}
	again := command.Command{Name: command.Review}
	if t != nil {
		again = s.CommandFor(t, command.Review, "")
	}
	s.Reply(workflow.Origin{Thread: j.Asker.Thread, Under: j.Asker.Under, By: j.Asker.By},
		step.Refuse("There is no review, so this says nothing of the work. %s", cause).Try(again))
}
