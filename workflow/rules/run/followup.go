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
	plan := followUpPlan(r, why, title)
	plan.Gated, plan.Stages = gated, followUpRoute(r, plan.Agent)
	return addFollowUp(s, plan)
}

// followUpPlan takes the agent and its limits from the workflow's last task that has an agent.
func followUpPlan(r *state.Run, why plan.FollowUp, title string) plan.Task {
	model := r.Tasks[0].Plan
	for _, t := range lists.Keep(r.Own(), func(t *state.Task) bool { return t.Plan.HasAgent() }) {
		model = t.Plan
	}
	return plan.Task{FollowUp: why, Title: title, Agent: model.Agent, Timeout: model.Timeout, Budget: model.Budget,
		AsksFirst: slices.ContainsFunc(r.Own(), func(t *state.Task) bool { return t.Plan.AsksFirst })}
}

// followUpRoute is a prompt, and then the workflow's `verify` and those of its accepted tasks.
func followUpRoute(r *state.Run, agent plan.Agent) []plan.Stage {
	route := []plan.Stage{{Name: "work", Kind: plan.PromptStage, Text: prompt.FollowUpText, Agent: agent}}
	var guards []string
	for _, t := range r.Accepted() {
		if command := t.Plan.Verify(); command != "" && command != r.Plan.Verify {
			guards = lists.Union(guards, command)
		}
	}
	if r.Plan.Verify == "" && guards == nil {
		return route
	}
	return plan.WithVerify(route, r.Plan.Verify, guards)
}

// FollowUpLike adds a task with another's route, requirements and feedback.
func FollowUpLike(s *step.Step, model *state.Task, why plan.FollowUp, title string) *state.Task {
	plan := *model.Plan
	plan.FollowUp, plan.Title, plan.Stages, plan.Gated = why, title, slices.Clone(plan.Stages), plan.Gated || s.Run.Plan.Gated
	t := addFollowUp(s, plan)
	t.Feedback.Items, t.Feedback.Amended = slices.Clone(model.Feedback.Items), slices.Clone(model.Feedback.Amended)
	return t
}

func addFollowUp(s *step.Step, plan plan.Task) *state.Task {
	t := s.Run.AppendTask(plan)
	s.Run.GateAt = time.Time{} // it comes back to its gate with the follow-up's work
	if !t.Updates() {          // one that is cancelled must not be added again at once
		ProbeAgain(s)
	}
	return t
}
