package run

import (
	"maps"
	"slices"
	"time"

	"sluice/lists"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// FollowUpWithAgent adds a task for an agent. In a one-task workflow it has that task's route,
// so that its checks run again.
func FollowUpWithAgent(s *step.Step, why plan.FollowUp, title string) *state.Task {
	r := s.Run
	if last := r.LastAgentTask(); last != nil {
		t := FollowUpLike(s, last, why, title)
		t.Agent.Sessions, t.Agent.Files, t.Route.At = maps.Clone(last.Agent.Sessions), last.Agent.Files, len(t.Route.Stages)
		for n, progress := range last.Route.Stages {
			t.Route.Stages[n].Briefed, t.Route.Stages[n].Result = progress.Briefed, progress.Result
		}
		return t
	}
	// Before the workflow's decision the work comes to the workflow's own gate, and one gate is enough.
	gated := r.Decision != nil && (r.Plan.Gated || !slices.ContainsFunc(r.Own(), func(t *state.Task) bool { return !t.Plan.Gated }))
	p := followUpPlan(r, why, title)
	p.Gated, p.Stages = gated, plan.WithReview(followUpRoute(r, p.Agent), r.Plan.Review)
	return addFollowUp(s, p)
}

// followUpPlan takes the agent and its limits from the workflow's last task that has an agent.
func followUpPlan(r *state.Run, why plan.FollowUp, title string) plan.Task {
	model, asksFirst := r.Tasks[0].Plan, false
	for _, t := range r.Own() {
		asksFirst = asksFirst || t.Plan.AsksFirst
		if t.Plan.HasAgent() {
			model = t.Plan
		}
	}
	return plan.Task{FollowUp: why, Title: title, Agent: model.Agent, Timeout: model.Timeout, Budget: model.Budget, AsksFirst: asksFirst}
}

// followUpRoute is a prompt, and then the workflow's `verify` and those of its accepted tasks.
func followUpRoute(r *state.Run, agent plan.Agent) []plan.Stage {
	route := []plan.Stage{{Name: "work", Kind: plan.PromptStage, Text: prompt.FollowUpText, Agent: agent}}
	var guards []string
	for _, t := range r.Accepted() {
		if verify := t.Plan.Verify(); verify != "" && verify != r.Plan.Verify {
			guards = lists.Union(guards, verify)
		}
	}
	if r.Plan.Verify == "" && guards == nil {
		return route
	}
	return plan.WithVerify(route, r.Plan.Verify, guards)
}

// FollowUpLike adds a task with another's route, requirements and feedback.
func FollowUpLike(s *step.Step, model *state.Task, why plan.FollowUp, title string) *state.Task {
	p := *model.Plan
	p.FollowUp, p.Title, p.Stages, p.Gated = why, title, slices.Clone(p.Stages), p.Gated || s.Run.Plan.Gated
	t := addFollowUp(s, p)
	t.Feedback.Items, t.Feedback.Amended = slices.Clone(model.Feedback.Items), slices.Clone(model.Feedback.Amended)
	t.Feedback.Reading = model.Feedback.Reading
	return t
}

func addFollowUp(s *step.Step, p plan.Task) *state.Task {
	t := s.Run.AppendTask(p)
	s.Run.GateAt = time.Time{} // it comes back to its gate with the follow-up's work
	if !t.Updates() {          // one that is cancelled must not be added again at once
		ProbeAgain(s)
	}
	return t
}

// addUpdate adds the follow-up that merges the target branch in. The merge is the making of its branch, so a
// conflict holds it as one between upstream results holds any other task.
func addUpdate(s *step.Step) {
	r := s.Run
	p := followUpPlan(r, plan.ForUpdate, updateTitle(r))
	p.Stages = []plan.Stage{{Name: "merge", Kind: plan.MergeStage}}
	addFollowUp(s, p)
}
