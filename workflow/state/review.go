package state

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// AgentReviews are the reviews of a task or a delivery, oldest first: the last of each stage, and those that people asked for.
type AgentReviews []workflow.AgentReview

// keptAsked is how many reviews are kept that people asked for. Earlier ones stay on the pull request.
const keptAsked = 3

// Add takes in a review.
func (all *AgentReviews) Add(review workflow.AgentReview) {
	asked := lists.Keep(*all, func(r workflow.AgentReview) bool { return r.Stage == "" })
	if *all = append(*all, review); review.Stage == "" && len(asked) >= keptAsked {
		*all = lists.Keep(*all, func(r workflow.AgentReview) bool { return r.ID != asked[0].ID })
	}
}

// Forget drops the review of a stage that is going to run again, so that it can't stand in for one that fails.
func (all *AgentReviews) Forget(stage string) {
	*all = lists.Keep(*all, func(r workflow.AgentReview) bool { return r.Stage != stage })
}

// At keeps the reviews of a commit.
func (all AgentReviews) At(commit workflow.Commit) AgentReviews {
	return lists.Keep(all, func(r workflow.AgentReview) bool { return r.Commit == commit })
}

// Open keeps the reviews that leave something to decide.
func (all AgentReviews) Open() AgentReviews {
	return lists.Keep(all, func(r workflow.AgentReview) bool { return !r.Clean() })
}

func (all AgentReviews) commits() (commits []*workflow.Commit) {
	for n := range all {
		commits = append(commits, &all[n].Commit)
	}
	return commits
}

// ReviewsOf returns the reviews of t, or of the delivery if t is nil, and the head that they are current for.
func (r *Run) ReviewsOf(t *Task) (*AgentReviews, workflow.Commit) {
	if t == nil {
		return &r.Delivery.Reviews, r.Integration.Head.Commit
	}
	return &t.Output.Reviews, t.Work.Head.Commit
}

// HasFindings reports whether a reviewing agent has left something for a person, who has not passed a gate since.
// A stage's findings count also after later commits, since nothing says that those have dealt with them.
func (t *Task) HasFindings() bool {
	return slices.ContainsFunc(t.Output.Reviews.Open(), func(r workflow.AgentReview) bool {
		return !r.At.Before(t.Route.GatePassedAt) && (r.Stage != "" || r.Commit == t.Work.Head.Commit)
	})
}

// CriteriaOf lists what a review of t judges. With a nil t, that is the criteria of all that the delivery holds.
func (r *Run) CriteriaOf(t *Task) (criteria []string) {
	if t != nil {
		return t.Plan.Criteria
	}
	for _, u := range lists.Keep(r.Own(), (*Task).PassesOn) {
		criteria = lists.Union(criteria, u.Plan.Criteria...)
	}
	return criteria
}

// ReviewedSince is the commit that a review of t, or of the delivery if t is nil, measures the change from.
func (r *Run) ReviewedSince(t *Task) workflow.Commit {
	if t == nil || t.Plan.OnlyReviews() {
		return cmp.Or(r.Target.Commit, r.Integration.Start)
	}
	return t.Work.Baseline
}

// ReviewingAgent chooses the agent for a review that a person asks for: that of t's last review stage, or else its own.
// For the delivery, the last task stands in.
func (r *Run) ReviewingAgent(t *Task) plan.Agent {
	p := cmp.Or(t, r.Own()[len(r.Own())-1]).Plan
	for _, stage := range slices.Backward(p.Stages) {
		if stage.Reviews() {
			return stage.Agent
		}
	}
	return p.Agent
}

// MentionPlan is what each task is like that a mention adds.
func (r *Run) MentionPlan() *plan.Task { return cmp.Or(r.Plan.Mention, r.Tasks[0].Plan) }
