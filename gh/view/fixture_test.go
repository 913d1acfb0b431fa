package view

import (
	"fmt"
	"strings"
	"time"

	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func sha(digit int) workflow.Commit {
	return workflow.Commit(strings.Repeat(fmt.Sprintf("%x", digit%16), 40))
}

func viewOf(runs ...*state.Run) View {
	issue := &state.Issue{Number: 12, Title: "Add subtraction", Runs: runs}
	issue.Link()
	return View{
		Issue: issue,
		Web:   "https://github.example/demo/calc",
		LogURL: func(s workflow.Subject) string {
			return fmt.Sprintf("https://sluice.example/logs/%s/%d?sig=abc", s.Run, s.Task)
		},
		AttachmentURL: func(s workflow.Subject, a workflow.Attachment) string {
			return "https://sluice.example/runs/" + s.Run + "#" + a.Blob
		},
		BundleURL: func(bundle string) string { return "https://sluice.example/bundles/" + bundle + "?sig=abc" },
	}
}

func taskPlan(id workflow.TaskID, title string, dependencies ...workflow.TaskID) plan.Task {
	return plan.Task{ID: id, Title: title, Dependencies: dependencies, Stages: []plan.Stage{
		{Name: "work", Kind: plan.PromptStage, Agent: plan.Agent{Name: "claude"}},
	}}
}

// newRun makes a run that may start, and whose tasks have not.
func newRun(tasks ...plan.Task) *state.Run { return runOf(plan.Plan{Tasks: tasks}) }

func diamond() *state.Run {
	return newRun(taskPlan(1, "Specify sub"), taskPlan(2, "Implement sub", 1), taskPlan(3, "Test sub", 1), taskPlan(4, "Format", 2, 3))
}

func start(run *state.Run, id workflow.TaskID) *state.Task {
	t := run.Task(id)
	t.Status, t.Epoch, t.Work.Baseline, t.Work.Head.Commit = state.StatusWorking, 1, run.Integration.Start, sha(int(id))
	if run.OnIntegration() {
		t.Workspace.Branch, run.Integration.Head, run.Delivery.WantsPull = run.Workspace.Branch, t.Work.Head, true
		run.Workspace.Pull = workflow.Pull{Number: 20, State: workflow.PullOpen}
	} else {
		t.Workspace.Branch, t.Workspace.Base = fmt.Sprintf("sluice/12/t%d-slug", id), fmt.Sprintf("sluice/12/base/t%d", id)
		t.Workspace.Pull = workflow.Pull{Number: 12 + int(id), State: workflow.PullOpen}
	}
	return t
}

// finish brings a task to its gate.
func finish(run *state.Run, id workflow.TaskID) *state.Task {
	t := start(run, id)
	t.Status, t.Epoch, t.Route.At = statusOf(state.Review), 2, len(t.Route.Stages)
	for n := range t.Route.Stages {
		t.Route.Stages[n] = state.StageProgress{Result: state.StagePassed, Commit: t.Work.Head.Commit}
	}
	t.Output.Summary = "Described `sub(a, b)` and its **two** errors."
	t.Output.Changes = []workflow.FileChange{{Path: "docs/sub.md", Kind: workflow.Added, Added: 24}}
	t.Cost = workflow.Cost{Time: 83 * time.Second, Tokens: 41_200, USD: 0.31}
	return t
}

func decide(t *state.Task, verdict workflow.Verdict, by string) {
	d := workflow.Decision{Verdict: verdict, By: by}
	if verdict == workflow.Accept && t.Started() {
		d.Commit, t.Merged.IntoIntegration = t.Work.Head.Commit, true
	}
	t.Status = state.StatusDecided(d)
}

func hold(t *state.Task, reason workflow.HoldReason, cause string) {
	t.Status = state.StatusHeld(&workflow.Hold{Reason: reason, Cause: cause})
	t.Epoch++
}

// allAccepted makes a diamond whose delivery pull request is open, but which has no decision itself.
func allAccepted() *state.Run {
	run := diamond()
	for _, t := range run.Tasks {
		decide(finish(run, t.ID), workflow.Accept, map[workflow.TaskID]string{1: "writer"}[t.ID])
	}
	run.Integration.Delivers, run.Delivery.WantsPull, run.Workspace.Pull = true, true, workflow.Pull{Number: 20, State: workflow.PullOpen}
	run.Target.Probed, run.Delivery.Linear = run.Integration.Head.Commit, run.Integration.Head.Commit
	return run
}

// accepted makes that diamond with its own decision too.
func accepted() *state.Run {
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

func runOf(p plan.Plan) *state.Run {
	p.Name = "Add subtraction"
	run := (&state.Issue{Number: 12}).AddRun(&p, ruleset.Rules{}, plan.Background{Title: p.Name}, state.Submission{By: "writer"})
	run.Position.MayStart, run.Workspace.Base = true, "main"
	run.Integration = state.Integration{Start: sha(10), Head: workflow.Head{Commit: sha(11)}}
	for _, t := range run.Tasks {
		if len(t.Plan.Dependencies) == 0 {
			t.Status = state.StatusQueued
		}
	}
	return run
}

// shared makes a run's plan again, for a shared workspace.
func shared(run *state.Run) *state.Run {
	return runOf(plan.Plan{Tasks: run.Plan.Tasks, Shared: true})
}

// statusOf returns some status that has the state.
func statusOf(st state.State) state.Status {
	return map[state.State]state.Status{
		state.Blocked: state.StatusBlocked, state.Queued: state.StatusQueued, state.Working: state.StatusWorking,
		state.Asking: state.StatusAsking, state.NotRun: state.StatusNotRun, state.Review: state.StatusReview(state.GateSetting),
		state.Paused:  state.StatusHalted(state.Halted{Halt: state.HaltPaused}),
		state.Stopped: state.StatusHalted(state.Halted{Halt: state.HaltStopped}),
	}[st]
}
