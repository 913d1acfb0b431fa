package workflow

import (
	"fmt"
	"slices"
	"strings"
)

// DefaultAttempts is how often a command runs in all, if its failures go back to an agent.
const DefaultAttempts = 3

// WithVerify adds a `verify` to a route. It follows all the work, and since it may change files,
// it goes before the gates that end the route.
func WithVerify(route []Stage, command string, guards []string) []Stage {
	verify, at := Stage{Name: "verify", Kind: RunStage, Text: command, Verifies: true, Guards: guards}, 0
	for n, stage := range route {
		if stage.Kind != GateStage {
			at = n + 1
		}
		if stage.HasAgent() {
			verify.ReturnTo, verify.Attempts = stage.Name, DefaultAttempts
		}
	}
	for n := 2; slices.ContainsFunc(route, func(s Stage) bool { return strings.EqualFold(s.Name, verify.Name) }); n++ {
		verify.Name = fmt.Sprint("verify-", n)
	}
	return slices.Insert(slices.Clone(route), at, verify)
}

// Verify returns the task's `verify` command, if it has one.
func (p *TaskPlan) Verify() string {
	if at := slices.IndexFunc(p.Stages, func(s Stage) bool { return s.Verifies }); at >= 0 {
		return p.Stages[at].Text
	}
	return ""
}

// followUpRoute is a prompt, and then the workflow's `verify` and those of its accepted tasks.
func (r *Run) followUpRoute(agent Agent) []Stage {
	route := []Stage{{Name: "work", Kind: PromptStage, Text: followUpText, Agent: agent}}
	var guards []string
	for _, t := range r.accepted() {
		if command := t.Plan.Verify(); command != "" && command != r.Plan.Verify {
			guards = union(guards, command)
		}
	}
	if r.Plan.Verify == "" && guards == nil {
		return route
	}
	return WithVerify(route, r.Plan.Verify, guards)
}
