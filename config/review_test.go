package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhereAReviewGoes(t *testing.T) {
	for _, c := range []struct{ settings, workflow, want string }{
		{"review: true", oneTask("prompt: a, verify: make"), "work verify review>work*2"},
		{"review: true", oneTask("prompt: a, review: No"), "work"},
		{"review: true", "review: false\n" + oneTask("prompt: a"), "work"},
		{"review: true", oneTask("run: a"), "run"},
		{"review: Locks", oneTask("prompt: a"), "work review>work*2 Locks"},
		{"review: Locks", oneTask("prompt: a, review: Errors"), "work review>work*2 Errors"},
		{"", oneTask("run: a, review: YES"), "run review>*0"},
		{"review: true", route("{name: look, gate: true}"), "build review>build*2 look"},
		{"review: true\nverify: make", route("{name: critique, review: Locks, attempts: 3}"), "build verify critique>build*3 Locks"},
	} {
		submission := issue(fenced(c.workflow))
		submission.Settings = []byte(c.settings)
		var stages []string
		for _, stage := range mustPlan(t, submission).Tasks[0].Stages {
			if stage.Reviews() {
				stage.Name = strings.TrimSpace(fmt.Sprintf("%s>%s*%d %s", stage.Name, stage.ReturnTo, stage.Attempts, stage.Text))
			}
			stages = append(stages, stage.Name)
		}
		equal(t, c.want, strings.Join(stages, " "))
	}
}

func TestAReviewThatCannotWorkIsRefused(t *testing.T) {
	for workflow, want := range map[string]string{
		oneTask("prompt: a, review: Codex"):                                              "agent: codex}",
		route("{name: b, review: false}"):                                                "can't turn a stage off",
		route("{name: b, run: a}, {name: c, review: true, returnTo: b}"):                 "can't act on findings",
		route("{name: b, review: true}, {name: c, run: a, returnTo: b}"):                 "can't act on feedback",
		oneTask("stages: [{name: a, review: true}, {name: b, prompt: a}]"):               "nothing to review",
		oneTask("review: true, stages: [{name: a, prompt: a}, {name: b, review: true}]"): "say it there",
		oneTask("stages: [{name: a, run: a}, {name: b, review: true, attempts: 2}]"):     "no agent before it",
	} {
		if faults := ReadWorkflow(issue(fenced(workflow))).Faults; len(faults) != 1 || !strings.Contains(faults[0].Message, want) {
			t.Errorf("%s: got %v, want %q", workflow, faults, want)
		}
	}
}
