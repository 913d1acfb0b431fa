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

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/actions"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// situations are the pages of testdata: all that GitHub shows at one moment of a run.
var situations = map[string]func() View{
	"queued": func() View {
		earlier, run := allAccepted(), diamond()
		earlier.Decision, earlier.EndedAt, earlier.Archived = &workflow.Decision{Verdict: workflow.Cancel, By: "admin"}, noon, true
		run.Name, run.Integration.Start, run.Plan.Queue, run.Position = "12-2", "", "@writer", workflow.Position{Ahead: 2, After: 9}
		return viewOf(earlier, run)
	},
	"gate": func() View {
		run := diamond()
		finish(run, 1)
		return viewOf(run)
	},
	"persons-pull": func() View {
		v := viewOf()
		run := v.Issue.AddPullRun(&plan.Plan{BaseRef: "main", Tasks: []plan.Task{taskPlan(1, "why is it red?"), taskPlan(2, "fix it"), taskPlan(3, "and the docs")}},
			"feature/sub", plan.Background{}, state.Submission{By: "writer"})
		run.Position.MayStart = true
		for n, outcome := range []state.MentionOutcome{state.Answered, state.Added, ""} {
			t := run.Tasks[n]
			t.Mention = &state.Mention{Origin: workflow.Origin{By: "admin", URL: fmt.Sprint(v.Web, "/pull/12#issuecomment-", n)}, Outcome: outcome, Commit: sha(9)}
			t.Work.Baseline, t.Work.Head.Commit, t.Route.At, t.Output.Summary = sha(8), sha(n), 1, "I described `sub`."
			decide(t, workflow.Accept, "")
		}
		run.Tasks[2].Status = state.StatusReview(state.GateOwnBranch)
		run.Tasks[2].Output.Changes = []workflow.FileChange{{Path: "docs/sub.md", Kind: workflow.Added, Added: 24}}
		run.Tasks[2].Work.CIWait = &workflow.CIWait{Commit: sha(2), Risks: []actions.Risk{{File: ".github/workflows/ci.yml", Kind: actions.Secret, Detail: "TOKEN"}}}
		return v
	},
	"one-task": func() View {
		run := newRun(taskPlan(1, "Add subtraction"))
		t := finish(run, 1)
		t.Status, t.Output.Changes, t.Output.Summary = state.StatusReview(state.GateZeroOutput), nil, "`sub` exists already."
		t.Cost = workflow.Cost{Time: 9 * time.Second, TokensUnknown: true, USDUnknown: true}
		return viewOf(run)
	},
	"route": func() View {
		run := route()
		t := run.Task(2)
		t.Status, t.Route.At, t.Route.Stages[2], t.Route.Stages[3] = state.StatusReview(state.GateOfStage), 2, state.StageProgress{}, state.StageProgress{}
		t.Route.Stages[1].Runs, t.Route.Stages[1].Output = 1, "ok  calc  0.2s"
		t.Output.Summary = "## Done\n\n- Added `sub`, see [the spec](docs/sub.md)\n- Fixes #7, as @admin asked\n\n```go\nsub(3, 1) // 2"
		t.Output.Changes = append(t.Output.Changes,
			workflow.FileChange{Path: "calc.go", From: "add.go", Kind: workflow.Renamed, Added: 9, Removed: 2},
			workflow.FileChange{Path: "logo.png", Kind: workflow.Removed, Binary: true})
		t.Output.Previews = []workflow.Preview{{Commit: t.Work.Head.Commit, State: workflow.PreviewReady, Environment: "preview", URL: "https://preview.example/2"}}
		t.Output.RefusedHosts, t.Feedback.Amended = []string{"proxy.example"}, []workflow.Remark{{By: "writer", Text: "Keep `add` as it is."}}
		t.Output.Unfetched = []workflow.Fetch{{Address: "https://images.example/sub.png", Cause: "it is not an attachment on GitHub"}}
		t.Feedback.Proposals = []state.Proposal{{Text: "Use int64 in the test.", AppliedBy: "writer"}}
		t.Work.Snapshots = []workflow.Snapshot{{Branch: "sluice/12/snapshots/t2-slug-20260301", Commit: sha(7)}}
		t.Feedback.Items = []state.FeedbackItem{{Kind: state.Reworked, By: "writer", Text: "No generics.\nKeep it plain.",
			URL: "https://github.example/demo/calc/pull/14#issuecomment-1", From: sha(8), To: t.Work.Head.Commit}}
		return viewOf(run)
	},
	"agent-review": func() View {
		run := route()
		t := run.Task(2)
		t.Plan.Stages[2] = plan.Stage{Name: "critique", Kind: plan.ReviewStage, Agent: plan.Agent{Name: "codex"}, ReturnTo: "build", Attempts: 2}
		t.Status, t.Route.Stages[2].Runs = state.StatusReview(state.GateFindings), 1
		t.Output.Reviews = state.AgentReviews{{
			ID: 5, Agent: "claude", By: "admin", Commit: sha(8), Summary: "I read the diff.", LookFirst: "The error texts.",
			Findings: []workflow.Finding{{Severity: workflow.Minor, Text: "The manual lacks `sub`."}},
			Judgements: []workflow.Judgement{
				{Criterion: 1, Assessment: workflow.Fulfilled}, {Criterion: 2, Assessment: workflow.Fulfilled}, {Criterion: 3, Assessment: workflow.Fulfilled},
			},
		}, {
			ID: 9, Agent: "codex", Stage: "critique", Commit: t.Work.Head.Commit, Summary: "I ran the tests.", LookFirst: "sub.go, lines 4 to 6, where it wraps.",
			Findings: []workflow.Finding{
				{Path: "sub.go", From: 4, To: 6, InDiff: true, Severity: workflow.Serious, Text: "`sub(MinInt, 1)` wraps."},
				{Path: "docs/a b.md", From: 2, To: 2, Severity: workflow.Minor, Text: "This still says that it only adds."},
			},
			Judgements: []workflow.Judgement{
				{Criterion: 1, Assessment: workflow.Fulfilled, Evidence: "I ran TestSub."}, {Criterion: 2, Assessment: workflow.Unfulfilled, Evidence: "It wraps."},
				{Criterion: 3, Assessment: workflow.Uncertain, Evidence: "Nothing measures it."},
			},
		}}
		return viewOf(run)
	},
	"retries-exhausted": func() View {
		run := route()
		t := run.Task(2)
		hold(t, workflow.RetriesExhausted, "Stage `test` failed on attempt 3 of 3.")
		t.Hold().Output, t.Route.At = "--- FAIL: TestSub\n    got 3, want 2", 1
		t.Route.Stages = []state.StageProgress{t.Route.Stages[0], {Result: state.StageFailed, Commit: t.Work.Head.Commit, Runs: 3, Output: t.Hold().Output}, {}, {}}
		t.Output.Account.Remaining, t.Output.Account.Blockers = []string{"Handle overflow"}, []string{"The test expects wrapping"}
		return viewOf(run)
	},
	"refused-host": func() View {
		run := diamond()
		run.AllowedHosts = []string{"*.internal"}
		t := start(run, 1)
		hold(t, workflow.EnvironmentUnavailable, "The repository's `setup` command failed: exit status 1.")
		t.Hold().Hosts = []string{"registry.example", "db.example:5432", "cache.internal"}
		t.Output.RefusedHosts = t.Hold().Hosts
		return viewOf(run)
	},
	"left-out": func() View {
		run := diamond()
		t := finish(run, 1)
		t.Status, t.Output.LeftOut = state.StatusReview(state.GateLoss), []workflow.LeftOut{
			{Path: "vendor/lib/fix.c", Reason: workflow.InSubmodule}, {Path: "pipe", Reason: workflow.Unstorable, Detail: "git can't store a named pipe"},
			{Path: "src/lib/", Reason: workflow.Ignored}, {Path: ".claude/worktrees/", Reason: workflow.AgentsOwn},
		}
		return viewOf(run)
	},
	"loop-ceiling": func() View {
		loop := taskPlan(1, "Port the parser")
		loop.Stages = []plan.Stage{{Name: "loop", Kind: plan.LoopStage, Lead: plan.Agent{Name: "claude"}, Agent: plan.Agent{Name: "codex"}, MaxRounds: 20}}
		run := newRun(loop)
		t := start(run, 1)
		hold(t, workflow.LoopCeiling, "The loop has used all 20 of its rounds, and the lead wants another.")
		t.Hold().Output, t.Route.Stages[0].Loop = "Port the last two rules.", state.Loop{Rounds: 20, MaxRounds: 20}
		return viewOf(run)
	},
	"upstream-cancelled": func() View {
		run := diamond()
		decide(finish(run, 1), workflow.Cancel, "writer")
		for _, t := range run.Tasks[1:3] {
			hold(t, workflow.UpstreamCancelled, "Task 1 was cancelled.")
			t.Hold().Upstream = 1
		}
		return viewOf(run)
	},
	"merge-conflict": func() View { return viewOf(conflicted()) },
	"forms": func() View {
		run := newRun(taskPlan(1, "Implement sub"), taskPlan(2, "Test sub", 1))
		run.Plan.Policy.Approvers = []string{"admin", "writer"}
		answered := questionnaire()
		answered.ID, answered.State, answered.By = 4, workflow.FormAnswered, "admin"
		answered.Answers = []workflow.Answer{{Text: "Saturate"}, {Options: []int{0, 1}}, {}}
		t := start(run, 1)
		t.Status, t.Forms = state.StatusAsking, []*workflow.Form{answered, questionnaire(), permission()}
		t.Forms[1].Ticks = []workflow.Tick{{Question: 0, Option: 1}}
		return viewOf(run)
	},
	"shared-workspace": func() View {
		run := shared(newRun(taskPlan(1, "Specify sub"), taskPlan(2, "Implement sub", 1)))
		decide(finish(run, 1), workflow.Accept, "")
		t := start(run, 2)
		t.Status = state.StatusHalted(state.Halted{Halt: state.HaltStopped, By: "writer", Reason: "Wrong file."})
		return viewOf(run)
	},
	"workflow-gate": func() View {
		run := allAccepted()
		run.GateAt, run.Epoch, run.Position.Awaited = noon, 1, true
		decide(run.Task(4), workflow.Defer, "writer")
		run.Task(4).Decision().Note = "After the release"
		v := viewOf(run)
		v.Issue.Assignees = []string{"admin", "writer"}
		return v
	},
	"verifying": func() View {
		run := accepted()
		run.Plan.Verify = "go test ./..."
		v := viewOf(run)
		v.Issue.AddJob(&state.Job{Ticket: job.Ticket{Subject: run.Subject(nil)}, Kind: job.KindFor[job.Verify]()})
		return v
	},
	"verify-failed": func() View {
		run := accepted()
		run.Plan.Verify, run.Hold = "go test ./...", &workflow.Hold{Reason: workflow.CheckFailed, Red: run.Integration.Head.Commit, Output: "--- FAIL: TestSub",
			Cause: "The workflow's `verify` did not pass on `bbbbbbb`, the merged result. The command failed: exit status 1."}
		return viewOf(run)
	},
	"base-rewritten": func() View {
		run := accepted()
		run.Target.Problem, run.Hold = workflow.BaseRewritten, &workflow.Hold{Reason: workflow.BaseRewritten, Cause: "The branch `main` has been rewritten."}
		return viewOf(run)
	},
	"base-deleted": func() View {
		run := accepted()
		run.Workspace.Base, run.Workspace.Pull = "release", workflow.Pull{}
		run.Target.Problem, run.Hold = workflow.BaseDeleted, &workflow.Hold{Reason: workflow.BaseDeleted, Cause: "The branch `release` has been deleted."}
		return viewOf(run)
	},
	"ready": func() View {
		run := accepted()
		run.Conflicts = []*state.Conflict{{Clash: workflow.Clash{Paths: []string{"calc.go"}}, Tasks: []workflow.TaskID{2, 3}, For: 4, Resolution: sha(9)}}
		return viewOf(run)
	},
	"red-ci": func() View {
		run := accepted()
		run.Red = []*state.RedCommit{{Commit: run.Integration.Head.Commit, Failing: []string{"test", "lint"}, Times: 1}}
		return viewOf(run)
	},
	"approval": func() View {
		run := accepted()
		run.Delivery.Approval.Required = true
		return viewOf(run)
	},
	"nothing-to-deliver": func() View {
		run := newRun(taskPlan(1, "Check sub"), taskPlan(2, "Check add"))
		for _, t := range run.Tasks {
			decide(finish(run, t.ID), workflow.Accept, "writer")
			t.Output.Changes = nil
		}
		run.Decision, run.EndedAt, run.Archived = &workflow.Decision{Verdict: workflow.Accept}, noon, true
		return viewOf(run)
	},
}

// route makes a run whose second task has been through four stages.
func route() *state.Run {
	staged := taskPlan(2, "Implement sub", 1)
	staged.Criteria = []string{"sub(3, 1) is 2", "Overflow is an error", "It is fast"}
	staged.Stages = []plan.Stage{
		{Name: "build", Kind: plan.PromptStage, Agent: plan.Agent{Name: "claude"}},
		{Name: "test", Kind: plan.RunStage, Text: "go test ./...", ReturnTo: "build", Attempts: 3},
		{Name: "look", Kind: plan.GateStage, ReturnTo: "build"},
		{Name: "docs", Kind: plan.PromptStage, Agent: plan.Agent{Name: "codex"}},
	}
	run := newRun(taskPlan(1, "Specify sub"), staged)
	decide(finish(run, 1), workflow.Accept, "writer")
	finish(run, 2).Output.Account.Claims = []workflow.Claim{{Criterion: 1, Met: true, Evidence: "TestSub passes", Attachments: []workflow.Attachment{
		{Name: "sub.png", Blob: "0a.png"}, {Name: "test run.txt", Blob: "1b.txt"},
	}}, {Criterion: 2, Evidence: "It wraps"}}
	return run
}

// conflicted makes a run in which one conflict holds both a task and the workflow.
func conflicted() *state.Run {
	run := diamond()
	for _, t := range run.Tasks[:3] {
		decide(finish(run, t.ID), workflow.Accept, "")
	}
	hold(run.Task(4), workflow.MergeConflict, "The agent left conflict markers.")
	run.Hold, run.Epoch = run.Task(4).Hold(), 1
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
	for _, r := range v.Reviews(run) {
		all = append(all, shownBody{fmt.Sprintf("Review of #%d at %s", r.Pull, r.Commit.Short()), r.Body})
		for _, c := range r.Comments {
			all = append(all, shownBody{fmt.Sprintf("Its comment on lines %d to %d", c.From, c.To), c.Body})
		}
	}
	for _, c := range v.Checks(run) {
		labels := lists.Map(c.Buttons, func(b Button) string { return b.Label })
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
	faults := effect.Report{To: "writer", Faults: []plan.Fault{
		{Line: 7, Message: "unknown field `promt`; did you mean `prompt`?"},
		{File: ".github/sluice.yml", Line: 2, Message: "unknown agent `cloud`"},
		{Message: "`baseRef` names no branch, tag or commit"},
	}}
	valid := effect.Report{To: "writer", Plan: diamond().Plan, DryRun: true}
	valid.Plan.Tasks[0].Gated = true
	snapshot := effect.SnapshotNotice{Subject: task, Branch: "sluice/12/t2-slug", Baseline: sha(10),
		Snapshot: workflow.Snapshot{Branch: "sluice/12/snapshots/t2-slug-20260301", Commit: sha(7)}}
	bundle := snapshot
	bundle.Snapshot, bundle.Late = workflow.Snapshot{Bundle: "b1", Commit: sha(7)}, true
	faulty := viewOf()
	faulty.Issue.Number, faulty.Issue.Title, faulty.Issue.Faults = 3, "Add division", faults.Faults
	compareWithGolden(t, "comments", []shownBody{
		{"Reply", Reply(effect.Reply{To: "writer", Text: "Task 2 is still working.", Try: []string{"/accept 2 -p", "/accept 2 -k"}})},
		{"Faults", Report(faults)},
		{"Faults on resuming", Report(effect.Report{To: "writer", Faults: faults.Faults[:1], Resume: true})},
		{"Faults in a terminal", fenced("text", PlainReport(faults))},
		{"Valid", Report(valid)},
		{"Valid in a terminal", fenced("text", PlainReport(valid))},
		{"Snapshot", v.SnapshotNotice(snapshot)},
		{"Snapshot as a bundle", v.SnapshotNotice(bundle)},
		{"Answer to a question", v.AgentReply(effect.AgentReply{Subject: task, To: "writer", Role: workflow.Talker, Text: "Because `int` wraps."})},
		{"Proposal", v.AgentReply(effect.AgentReply{Subject: task, Role: workflow.Arbiter, Text: "Use int64.", Apply: "/apply"})},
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
