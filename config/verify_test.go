package config

import (
	"strings"
	"testing"

	"sluice/workflow/plan"
)

// verifies lists the workflow's `verify`, and then each task's.
func verifies(plan *plan.Plan) []string {
	commands := []string{plan.Verify}
	for _, task := range plan.Tasks {
		commands = append(commands, task.Verify())
	}
	return commands
}

func TestTheMostSpecificVerifyWins(t *testing.T) {
	const tasks = "tasks: [{id: 1, prompt: a}, {id: 2, run: a}, {id: 3, loop: {prompt: a}}, {id: 4, run: a, verify: own}, {id: 5, run: a, verify: None}]"
	for _, c := range []struct {
		settings, body string
		want           []string
	}{
		{"", fenced(tasks), []string{"operator", "operator", "operator", "operator", "own", ""}},
		{"verify: repo", fenced(tasks), []string{"repo", "repo", "repo", "repo", "own", ""}},
		{"verify: repo", fenced("verify: flow\n" + tasks), []string{"flow", "flow", "flow", "flow", "own", ""}},
		{"verify: repo", fenced("verify: none\n" + tasks), []string{"", "", "", "", "own", ""}},
		{"verify: repo", "Prose.", []string{"repo", "repo"}},
		{"verify: none", "Prose.", []string{"", ""}},
		{"verify: repo", fenced(oneTask("prompt: a, verify: own")), []string{"own", "own"}},
		{"verify: repo", fenced(oneTask("run: a, verify: own")), []string{"", "own"}},
		{"verify: repo", fenced(oneTask("run: a")), []string{"repo", "repo"}},
		{"verify: repo", fenced(oneTask("run: a, verify: none")), []string{"", ""}},
		{"verify: none", fenced(oneTask("run: a, verify: own")), []string{"", "own"}},
	} {
		submission := issue(c.body)
		submission.Settings, submission.Operator.Workflow.Verify = []byte(c.settings), "operator"
		equal(t, c.want, verifies(mustPlan(t, submission)))
	}
}

func TestVerifyFollowsTheWorkOfARouteAndPrecedesItsLastGates(t *testing.T) {
	for stages, want := range map[string]string{
		"{name: test, run: a}":                                           "build test verify>build",
		"{name: look, gate: true}, {name: sign, gate: true}":             "build verify>build look sign",
		"{name: look, gate: true}, {name: docs, prompt: a}":              "build look docs verify>docs",
		"{name: Verify, run: a}, {name: verify-2, gate: true}":           "build Verify verify-3>build verify-2",
		"{name: test, run: a, returnTo: build}, {name: look, gate: yes}": "build test>build verify>build look",
	} {
		var names []string
		for _, stage := range mustPlan(t, issue(fenced("verify: make\n"+route(stages)))).Tasks[0].Stages {
			names = append(names, strings.TrimSuffix(stage.Name+">"+stage.ReturnTo, ">"))
		}
		equal(t, want, strings.Join(names, " "))
	}
}

func TestSetupInputsNeedASetup(t *testing.T) {
	submission := issue("Prose.")
	submission.Settings = []byte("setupInputs: [deps/, '*.cabal']\n")
	equal(t, []plan.Fault{{File: SettingsFile, Line: 1, Message: "`setupInputs` has no effect without `setup`."}}, ReadWorkflow(submission).Faults)
	submission.Settings = append(submission.Settings, "setup: make"...)
	equal(t, []string{"deps/", "*.cabal"}, mustPlan(t, submission).Policy.SetupInputs)
}
