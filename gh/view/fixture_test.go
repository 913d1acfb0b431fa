package view

import (
	"fmt"
	"strings"
	"time"

	"sluice/workflow"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func sha(digit int) workflow.Commit {
	return workflow.Commit(strings.Repeat(fmt.Sprintf("%x", digit%16), 40))
}

func viewOf(runs ...*workflow.Run) View {
	return View{
		Issue: &workflow.Issue{Number: 12, Title: "Add subtraction", Runs: runs},
		Web:   "https://github.example/demo/calc",
		LogURL: func(s workflow.Subject) string {
			return fmt.Sprintf("https://sluice.example/logs/%s/%d?sig=abc", s.Run, s.Task)
		},
		BundleURL: func(bundle string) string { return "https://sluice.example/bundles/" + bundle + "?sig=abc" },
	}
}

func plan(id workflow.TaskID, title string, dependencies ...workflow.TaskID) workflow.TaskPlan {
	return workflow.TaskPlan{ID: id, Title: title, Dependencies: dependencies, Stages: []workflow.Stage{
		{Name: "work", Kind: workflow.PromptStage, Agent: workflow.Agent{Name: "claude"}},
	}}
}

// newRun makes a run that has its turn, and whose tasks have not started.
func newRun(tasks ...workflow.TaskPlan) *workflow.Run {
	run := &workflow.Run{
		Name: "12", Submitter: "writer", Plan: &workflow.Plan{Name: "Add subtraction", Tasks: tasks},
		Place: workflow.Place{Turn: true}, Start: sha(10), Target: "main",
		Integration: "sluice/12/integration", Head: workflow.Head{Commit: sha(11)},
	}
	for n := range tasks {
		t := &workflow.Task{Plan: &tasks[n], ID: tasks[n].ID, State: workflow.Blocked, Stages: make([]workflow.StageProgress, len(tasks[n].Stages))}
		if len(t.Plan.Dependencies) == 0 {
			t.State = workflow.Queued
		}
		run.Tasks = append(run.Tasks, t)
	}
	return run
}

func diamond() *workflow.Run {
	return newRun(plan(1, "Specify sub"), plan(2, "Implement sub", 1), plan(3, "Test sub", 1), plan(4, "Format", 2, 3))
}

func start(run *workflow.Run, id workflow.TaskID) *workflow.Task {
	t := run.Task(id)
	t.State, t.Epoch, t.Baseline, t.Head.Commit = workflow.Working, 1, run.Start, sha(int(id))
	if run.OnIntegration() {
		t.Branch, run.Head, run.WantsPull = run.Integration, t.Head, true
		run.Pull = workflow.Pull{Number: 20, State: workflow.PullOpen}
	} else {
		t.Branch, t.Base = fmt.Sprintf("sluice/12/t%d-slug", id), fmt.Sprintf("sluice/12/base/t%d", id)
		t.Pull = workflow.Pull{Number: 12 + int(id), State: workflow.PullOpen}
	}
	return t
}

// finish brings a task to its gate.
func finish(run *workflow.Run, id workflow.TaskID) *workflow.Task {
	t := start(run, id)
	t.State, t.Gate, t.Epoch, t.Stage = workflow.Review, workflow.GateSetting, 2, len(t.Stages)
	for n := range t.Stages {
		t.Stages[n] = workflow.StageProgress{Result: workflow.StagePassed, Commit: t.Head.Commit}
	}
	t.Summary = "Described `sub(a, b)` and its **two** errors."
	t.Changes = []workflow.FileChange{{Path: "docs/sub.md", Kind: workflow.Added, Added: 24}}
	t.Cost = workflow.Cost{Time: 83 * time.Second, Tokens: 41_200, USD: 0.31}
	return t
}

func decide(t *workflow.Task, verdict workflow.Verdict, by string) {
	t.State, t.Settled, t.Decision = workflow.State(verdict), true, &workflow.Decision{Verdict: verdict, By: by}
	if verdict == workflow.Accept && t.Started() {
		t.Decision.Commit, t.Landed = t.Head.Commit, true
	}
}

func hold(t *workflow.Task, reason workflow.HoldReason, cause string) {
	t.State, t.Hold = workflow.Held, &workflow.Hold{Reason: reason, Cause: cause}
	t.Epoch++
}

// allAccepted makes a diamond whose delivery pull request is open, but which has no decision itself.
func allAccepted() *workflow.Run {
	run := diamond()
	for _, t := range run.Tasks {
		decide(finish(run, t.ID), workflow.Accept, map[workflow.TaskID]string{1: "writer"}[t.ID])
	}
	run.Delivers, run.WantsPull, run.Pull = true, true, workflow.Pull{Number: 20, State: workflow.PullOpen}
	run.Probed = run.Head.Commit
	return run
}

// accepted makes that diamond with its own decision too.
func accepted() *workflow.Run {
	run := allAccepted()
	run.Decision = &workflow.Decision{Verdict: workflow.Accept}
	return run
}

func questionnaire() *workflow.Form {
	return &workflow.Form{ID: 5, Kind: workflow.Questions, State: workflow.FormOpen, Questions: []workflow.Question{
		{Text: "What should `sub` do on overflow?", Type: workflow.OneChoice, Required: true, Other: true,
			Options: []workflow.Option{{Label: "Wrap around"}, {Label: "Return an error"}}},
		{Text: "Which types?", Type: workflow.SeveralChoices, Options: []workflow.Option{{Label: "int"}, {Label: "float64"}}},
		{Text: "Anything else?", Type: workflow.FreeText},
	}}
}

func permission() *workflow.Form {
	return &workflow.Form{ID: 6, Kind: workflow.Permission, State: workflow.FormOpen, Detail: "rm -rf build",
		Questions: []workflow.Question{{Text: "May the agent run this?", Type: workflow.OneChoice, Required: true,
			Options: []workflow.Option{{Label: "Allow"}, {Label: "Always allow every command", Dangerous: true}, {Label: "Reject", Declines: true}}}}}
}
