package view

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sluice/workflow"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// situations are the pages of testdata: all that GitHub shows at one moment of a run.
var situations = map[string]func() View{
	"queued": func() View {
		earlier, run := allAccepted(), diamond()
		earlier.Decision, earlier.EndedAt, earlier.Archived = &workflow.Decision{Verdict: workflow.Cancel, By: "admin"}, noon, true
		run.Name, run.Start, run.Plan.Queue, run.Place = "12-2", "", "@writer", workflow.Place{Ahead: 2, After: 9}
		return viewOf(earlier, run)
	},
	"gate": func() View {
		run := diamond()
		finish(run, 1)
		return viewOf(run)
	},
	"one-task": func() View {
		run := newRun(plan(1, "Add subtraction"))
		t := finish(run, 1)
		t.Gate, t.Changes, t.Summary = workflow.GateZeroOutput, nil, "`sub` exists already."
		t.Cost = workflow.Cost{Time: 9 * time.Second, TokensUnknown: true, USDUnknown: true}
		return viewOf(run)
	},
	"route": func() View {
		run := route()
		t := run.Task(2)
		t.Gate, t.Stage, t.Stages[2], t.Stages[3] = workflow.GateOfStage, 2, workflow.StageProgress{}, workflow.StageProgress{}
		t.Stages[1].Runs, t.Stages[1].Output = 1, "ok  calc  0.2s"
		t.Summary = "## Done\n\n- Added `sub`, see [the spec](docs/sub.md)\n- Fixes #7, as @admin asked\n\n```go\nsub(3, 1) // 2"
		t.Changes = append(t.Changes,
			workflow.FileChange{Path: "calc.go", From: "add.go", Kind: workflow.Renamed, Added: 9, Removed: 2},
			workflow.FileChange{Path: "logo.png", Kind: workflow.Removed, Binary: true})
		t.Previews = []workflow.Preview{{Commit: t.Head.Commit, State: workflow.PreviewReady, Environment: "preview", URL: "https://preview.example/2"}}
		t.Refused, t.Amended = []string{"proxy.example"}, []workflow.Remark{{By: "writer", Text: "Keep `add` as it is."}}
		t.Proposals = []workflow.Proposal{{Text: "Use int64 in the test.", AppliedBy: "writer"}}
		t.Snapshots = []workflow.Snapshot{{Branch: "sluice/12/snapshots/t2-slug-20260301", Commit: sha(7)}}
		t.Requests = []workflow.Request{{Kind: workflow.Reworked, By: "writer", Text: "No generics.\nKeep it plain.",
			URL: "https://github.example/demo/calc/pull/14#issuecomment-1", From: sha(8), To: t.Head.Commit}}
		return viewOf(run)
	},
	"retries-exhausted": func() View {
		run := route()
		t := run.Task(2)
		hold(t, workflow.RetriesExhausted, "Stage `test` failed on attempt 3 of 3.")
		t.Hold.Output, t.Stage = "--- FAIL: TestSub\n    got 3, want 2", 1
		t.Stages = []workflow.StageProgress{t.Stages[0], {Result: workflow.StageFailed, Commit: t.Head.Commit, Runs: 3, Output: t.Hold.Output}, {}, {}}
		t.Account.Remaining, t.Account.Blockers = []string{"Handle overflow"}, []string{"The test expects wrapping"}
		return viewOf(run)
	},
	"refused-host": func() View {
		run := diamond()
		run.Allowed = []string{"*.internal"}
		t := start(run, 1)
		hold(t, workflow.EnvironmentUnavailable, "The repository's `setup` command failed: exit status 1.")
		t.Hold.Hosts = []string{"registry.example", "db.example:5432", "cache.internal"}
		t.Refused = t.Hold.Hosts
		return viewOf(run)
	},
	"left-out": func() View {
		run := diamond()
		t := finish(run, 1)
		t.Gate, t.LeftOut = workflow.GateLoss, []workflow.LeftOut{
			{Path: "vendor/lib/fix.c", Reason: workflow.InSubmodule}, {Path: "pipe", Reason: workflow.Unstorable, Detail: "git can't store a named pipe"},
			{Path: "src/lib/", Reason: workflow.Ignored}, {Path: ".claude/worktrees/", Reason: workflow.AgentsOwn},
		}
		return viewOf(run)
	},
	"loop-ceiling": func() View {
		loop := plan(1, "Port the parser")
		loop.Stages = []workflow.Stage{{Name: "loop", Kind: workflow.LoopStage, Lead: workflow.Agent{Name: "claude"}, Agent: workflow.Agent{Name: "codex"}, MaxRounds: 20}}
		run := newRun(loop)
		t := start(run, 1)
		hold(t, workflow.LoopCeiling, "The loop has used all 20 of its rounds, and the lead wants another.")
		t.Hold.Output, t.Stages[0].Loop = "Port the last two rules.", workflow.Loop{Rounds: 20, MaxRounds: 20}
		return viewOf(run)
	},
	"upstream-cancelled": func() View {
		run := diamond()
		decide(finish(run, 1), workflow.Cancel, "writer")
		for _, t := range run.Tasks[1:3] {
			hold(t, workflow.UpstreamCancelled, "Task 1 was cancelled.")
			t.Hold.Upstream = 1
		}
		return viewOf(run)
	},
	"merge-conflict": func() View { return viewOf(conflicted()) },
	"forms": func() View {
		run := newRun(plan(1, "Implement sub"), plan(2, "Test sub", 1))
		run.Plan.Policy.Approvers = []string{"admin", "writer"}
		answered := questionnaire()
		answered.ID, answered.State, answered.By = 4, workflow.FormAnswered, "admin"
		answered.Answers = []workflow.Answer{{Text: "Saturate"}, {Options: []int{0, 1}}, {}}
		t := start(run, 1)
		t.State, t.Forms = workflow.Asking, []*workflow.Form{answered, questionnaire(), permission()}
		t.Forms[1].Ticks = []workflow.Tick{{Question: 0, Option: 1}}
		return viewOf(run)
	},
	"shared-workspace": func() View {
		run := newRun(plan(1, "Specify sub"), plan(2, "Implement sub", 1))
		run.Plan.Shared = true
		decide(finish(run, 1), workflow.Accept, "")
		t := start(run, 2)
		t.State, t.Halted = workflow.Stopped, &workflow.Remark{By: "writer", Text: "Wrong file."}
		return viewOf(run)
	},
	"workflow-gate": func() View {
		run := allAccepted()
		run.AtGate, run.Epoch, run.Place.Awaited = true, 1, true
		decide(run.Task(4), workflow.Defer, "writer")
		run.Task(4).Decision.Note = "After the release"
		v := viewOf(run)
		v.Issue.Assignees = []string{"admin", "writer"}
		return v
	},
	"verifying": func() View {
		run := accepted()
		run.Plan.Verify, run.Verifying = "go test ./...", &workflow.Verifying{Commit: run.Head.Commit}
		return viewOf(run)
	},
	"verify-failed": func() View {
		run := accepted()
		run.Plan.Verify, run.Hold = "go test ./...", &workflow.Hold{Reason: workflow.CheckFailed, Red: run.Head.Commit, Output: "--- FAIL: TestSub",
			Cause: "The workflow's `verify` did not pass on `bbbbbbb`, the merged result. The command failed: exit status 1."}
		return viewOf(run)
	},
	"base-rewritten": func() View {
		run := accepted()
		run.Misfit, run.Hold = workflow.BaseRewritten, &workflow.Hold{Reason: workflow.BaseRewritten, Cause: "The branch `main` has been rewritten."}
		return viewOf(run)
	},
	"base-deleted": func() View {
		run := accepted()
		run.Target, run.Pull = "release", workflow.Pull{}
		run.Misfit, run.Hold = workflow.BaseDeleted, &workflow.Hold{Reason: workflow.BaseDeleted, Cause: "The branch `release` has been deleted."}
		return viewOf(run)
	},
	"ready": func() View {
		run := accepted()
		run.Conflicts = []*workflow.Conflict{{Clash: workflow.Clash{Paths: []string{"calc.go"}}, Tasks: []workflow.TaskID{2, 3}, For: 4, Resolution: sha(9)}}
		return viewOf(run)
	},
	"red-ci": func() View {
		run := accepted()
		run.Red = []*workflow.Red{{Commit: run.Head.Commit, Failing: []string{"test", "lint"}, Times: 1}}
		return viewOf(run)
	},
	"approval": func() View {
		run := accepted()
		run.Approval.Required = true
		return viewOf(run)
	},
	"nothing-to-deliver": func() View {
		run := newRun(plan(1, "Check sub"), plan(2, "Check add"))
		for _, t := range run.Tasks {
			decide(finish(run, t.ID), workflow.Accept, "writer")
			t.Changes = nil
		}
		run.Decision, run.EndedAt, run.Archived = &workflow.Decision{Verdict: workflow.Accept}, noon, true
		return viewOf(run)
	},
}

// route makes a run whose second task has been through four stages.
func route() *workflow.Run {
	staged := plan(2, "Implement sub", 1)
	staged.Criteria = []string{"sub(3, 1) is 2", "Overflow is an error", "It is fast"}
	staged.Stages = []workflow.Stage{
		{Name: "build", Kind: workflow.PromptStage, Agent: workflow.Agent{Name: "claude"}},
		{Name: "test", Kind: workflow.RunStage, Text: "go test ./...", ReturnTo: "build", Attempts: 3},
		{Name: "look", Kind: workflow.GateStage, ReturnTo: "build"},
		{Name: "docs", Kind: workflow.PromptStage, Agent: workflow.Agent{Name: "codex"}},
	}
	run := newRun(plan(1, "Specify sub"), staged)
	decide(finish(run, 1), workflow.Accept, "writer")
	finish(run, 2).Account.Claims = []workflow.Claim{{Criterion: 1, Met: true, Evidence: "TestSub passes"}, {Criterion: 2, Evidence: "It wraps"}}
	return run
}

// conflicted makes a run in which one conflict holds both a task and the workflow.
func conflicted() *workflow.Run {
	run := diamond()
	for _, t := range run.Tasks[:3] {
		decide(finish(run, t.ID), workflow.Accept, "")
	}
	hold(run.Task(4), workflow.MergeConflict, "The agent left conflict markers.")
	run.Hold, run.Epoch = run.Task(4).Hold, 1
	run.Hold.Merge = &workflow.Merge{Branch: "sluice/12/conflicts/1", Theirs: sha(3), Paths: []string{"calc.go"}}
	return run
}

// shownBody is one body that GitHub would show, and where.
type shownBody struct{ place, body string }

func everything(v View) []shownBody {
	run := v.Issue.Latest()
	all := []shownBody{{"Status comment, with the label " + v.Label().Name, v.Status()}}
	for _, n := range v.Notices(run) {
		all = append(all, shownBody{fmt.Sprintf("Notice %s on #%d, new: %t, reviewers: %v", n.Key, n.Thread, n.Create, n.Reviewers), n.Body})
	}
	for _, p := range v.Pulls(run) {
		all = append(all, shownBody{fmt.Sprintf("Pull request #%d %q, %s into %s, draft: %t, %s", p.Number, p.Title, p.Head, p.Base, p.Draft, p.Want), p.Body})
	}
	for _, c := range v.Checks(run) {
		labels := each(c.Buttons, func(b Button) string { return b.Label })
		all = append(all, shownBody{fmt.Sprintf("Check %s on %s, %s %s, %q, buttons: %q", c.Name, c.Commit.Short(), c.Status, c.Conclusion, c.Title, labels), c.Summary})
	}
	return all
}

func TestSituations(t *testing.T) {
	for name, situation := range situations {
		t.Run(name, func(t *testing.T) { compareWithGolden(t, name, everything(situation())) })
	}
}

func TestComments(t *testing.T) {
	v, task := viewOf(diamond()), workflow.Subject{Run: "12", Task: 2}
	faults := workflow.Report{To: "writer", Faults: []workflow.Fault{
		{Line: 7, Message: "unknown field `promt`; did you mean `prompt`?"},
		{File: ".github/sluice.yml", Line: 2, Message: "unknown agent `cloud`"},
		{Message: "`baseRef` names no branch, tag or commit"},
	}}
	valid := workflow.Report{To: "writer", Plan: diamond().Plan, DryRun: true}
	valid.Plan.Tasks[0].Gated = true
	snapshot := workflow.SnapshotNotice{Subject: task, Branch: "sluice/12/t2-slug", Baseline: sha(10),
		Snapshot: workflow.Snapshot{Branch: "sluice/12/snapshots/t2-slug-20260301", Commit: sha(7)}}
	bundle := snapshot
	bundle.Snapshot, bundle.Slipped = workflow.Snapshot{Bundle: "b1", Commit: sha(7)}, true
	faulty := viewOf()
	faulty.Issue.Number, faulty.Issue.Title, faulty.Issue.Faults = 3, "Add division", faults.Faults
	compareWithGolden(t, "comments", []shownBody{
		{"Reply", Reply(workflow.Reply{To: "writer", Text: "Task 2 is still working.", Try: []string{"/accept 2 -p", "/accept 2 -k"}})},
		{"Faults", Report(faults)},
		{"Faults on resuming", Report(workflow.Report{To: "writer", Faults: faults.Faults[:1], Resume: true})},
		{"Faults in a terminal", fenced("text", PlainReport(faults))},
		{"Valid", Report(valid)},
		{"Valid in a terminal", fenced("text", PlainReport(valid))},
		{"Snapshot", v.SnapshotNotice(snapshot)},
		{"Snapshot as a bundle", v.SnapshotNotice(bundle)},
		{"Answer to a question", v.AgentReply(workflow.AgentReply{Subject: task, To: "writer", Role: workflow.Talker, Text: "Because `int` wraps."})},
		{"Proposal", v.AgentReply(workflow.AgentReply{Subject: task, Role: workflow.Arbiter, Text: "Use int64.", Apply: "/apply"})},
		{"Logs", v.Logs(task, "one\n\x1b[31mtwo\x1b[0m\r\n/accept\n", 2)},
		{"Empty log", v.Logs(workflow.Subject{Run: "12"}, "", 50)},
		{"A check's text", LogText("ok  calc\n")},
		{"Inbox", Inbox([]View{situations["forms"](), faulty})},
		{"Empty inbox", Inbox([]View{v})},
	})
}

func compareWithGolden(t *testing.T, name string, bodies []shownBody) {
	t.Helper()
	var got strings.Builder
	for _, b := range bodies {
		if err := harmless(b.body); err != nil {
			t.Errorf("%s: %v", b.place, err)
		}
		fmt.Fprintf(&got, "# %s\n\n%s\n\n", b.place, b.body)
	}
	path := filepath.Join("testdata", name+".md")
	if *update {
		if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("%s differs; if that is meant, run the test with -update:\n%s", path, diff)
	}
}
