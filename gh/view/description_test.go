package view

import (
	"math/rand/v2"
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

func describe(t *state.Task, name string) *state.Task {
	t.Output.Account.Description = workflow.Description{
		Message: "feat: subject " + name + "\n\nReason " + name + ".", Title: "feat: title " + name, Body: "## What\n\nBody " + name + ".",
	}
	return t
}

// described makes a run whose tasks have all described themselves, and been accepted.
func described(tasks ...plan.Task) *state.Run {
	run := newRun(tasks...)
	for n, t := range run.Tasks {
		decide(describe(finish(run, t.ID), string(rune('A'+n))), workflow.Accept, "")
	}
	run.Integration.Delivers, run.Delivery.WantsPull, run.Decision = true, true, &workflow.Decision{Verdict: workflow.Accept}
	return run
}

func describedDiamond() *state.Run { return described(diamond().Plan.Tasks...) }

// followUp adds a follow-up that has described itself as Z, and starts on that commit.
func followUp(run *state.Run, baseline workflow.Commit) *state.Task {
	p := taskPlan(0, "Fix CI")
	p.FollowUp = plan.ForCI
	t := describe(finish(run, run.AppendTask(p).ID), "Z")
	t.Work.Baseline = baseline
	decide(t, workflow.Accept, "")
	return t
}

func TestWhoSpeaksForADelivery(t *testing.T) {
	one := func() *state.Run { return described(taskPlan(1, "Add it")) }
	with := func(run *state.Run, change func(*state.Run)) *state.Run {
		change(run)
		return run
	}
	const also = "\n\n## Also in this pull request\n\n"
	for name, c := range map[string]struct {
		run         *state.Run
		title, lead string
	}{
		"one task": {one(), "feat: title A", "## What\n\nBody A."},
		"only a message": {with(one(), func(r *state.Run) {
			r.Tasks[0].Output.Account.Description = workflow.Description{Message: "fix: it\n\nIt broke."}
		}), "fix: it", "It broke."},
		"a silent agent": {with(one(), func(r *state.Run) { r.Tasks[0].Output.Account = workflow.Account{} }),
			"Add subtraction", "Described `sub(a, b)` and its **two** errors."},
		"a diamond": {describedDiamond(), "feat: title D", "## What\n\nBody D."},
		"a diamond that ends in a command": {with(describedDiamond(), func(r *state.Run) {
			r.Task(4).Plan.Stages[0].Kind, r.Task(4).Output = plan.RunStage, state.Output{Changes: r.Task(4).Output.Changes}
		}), "feat: title B", "## What\n\nBody B." + also + "- **feat: subject C** (#15)\n\n  Reason C.\n- **Format** (#16)"},
		"parallel tasks": {described(taskPlan(1, "One"), taskPlan(2, "Two")),
			"feat: title A", "## What\n\nBody A." + also + "- **feat: subject B** (#14)\n\n  Reason B."},
		"a cancelled describer": {with(described(taskPlan(1, "One"), taskPlan(2, "Two", 1)), func(r *state.Run) { decide(r.Task(2), workflow.Cancel, "ann") }),
			"Add subtraction", "## Changes\n\n- **feat: subject A** (#13)\n\n  Reason A."},
		"a follow-up": {with(one(), func(r *state.Run) { followUp(r, sha(1)) }),
			"feat: title A", "## What\n\nBody A." + also + "- **feat: subject Z**\n\n  Reason Z."},
		"a rework": {with(one(), func(r *state.Run) {
			r.Decision.Message = "feat: of the old work"
			followUp(r, r.Integration.Start)
		}), "feat: title Z", "## What\n\nBody Z."},
		"a cancelled rework": {with(one(), func(r *state.Run) { decide(followUp(r, r.Integration.Start), workflow.Cancel, "ann") }),
			"feat: title A", "## What\n\nBody A."},
		"a name": {with(one(), func(r *state.Run) { r.Plan.Name = "Mine" }), "Mine", "## What\n\nBody A."},
		"a message at the workflow's gate": {with(describedDiamond(), func(r *state.Run) { r.Plan.Name, r.Decision.Message = "Mine", "feat: all\n\nMore." }),
			"feat: all", "## What\n\nBody D."},
	} {
		pull := viewOf(c.run).of(c.run).deliveryPull()
		lead, _, _ := strings.Cut(pull.Body, "\n\n---\n\n")
		if want := "<!-- sluice:pull 12/12/0 -->\n\n" + c.lead; pull.Title != c.title || lead != want {
			t.Errorf("%s: %q\n%s\nwant %q\n%s", name, pull.Title, lead, c.title, want)
		}
	}
}

func TestATasksPullRequestDescribesOnlyItsOwnChange(t *testing.T) {
	run := describedDiamond()
	pulls := viewOf(run).Pulls(run)
	for n, want := range map[int]string{0: "**feat: subject A**\n\n## What\n\nBody A.", 3: "**feat: subject D**\n\nReason D."} {
		if !strings.Contains(pulls[n].Body, "-->\n\n"+want+"\n\n---\n\n") {
			t.Errorf("want %q in\n%s", want, pulls[n].Body)
		}
	}
}

func TestWhatNeedsAPersonStaysInSight(t *testing.T) {
	gate, held, noted := describedDiamond(), describedDiamond(), describedDiamond()
	followUp(gate, sha(4)).Status = statusOf(state.Review)
	held.Hold = &workflow.Hold{Reason: workflow.BaseRewritten, Cause: "It was rewritten."}
	noted.Task(2).Decision().Note, noted.Decision.Message = "LGTM", "feat: all\n\nShip it."
	for run, words := range map[*state.Run][]string{
		gate: {"Review needed", "`/accept", "Changed files"}, held: {"Do not merge", "It was rewritten."}, noted: {"task 2 with a note:\n\n> LGTM", "> Ship it."},
	} {
		inSight, record, _ := strings.Cut(viewOf(run).of(run).deliveryBody(), "<details><summary>Sluice's record")
		for _, word := range words {
			if !strings.Contains(inSight, word) {
				t.Errorf("%q is not in sight:\n%s", word, inSight)
			}
		}
		if strings.Contains(inSight, "| Cost |") || !strings.Contains(record, "| Cost |") {
			t.Errorf("the table is not folded:\n%s", inSight)
		}
	}
}

func TestOnlyChecksThatPassedOnTheLastCommitAreNamed(t *testing.T) {
	verifying := func(id workflow.TaskID, command string) plan.Task {
		p := taskPlan(id, "Work")
		p.Stages = plan.WithVerify(p.Stages, command, nil)
		return p
	}
	run := described(verifying(1, "make"), verifying(2, "lint"), verifying(3, "stale"), verifying(4, "red"))
	run.Plan.Verify, run.Delivery.Verified = "make", run.Integration.Head.Commit
	run.Task(3).Route.Stages[1].Commit, run.Task(4).Route.Stages[1].Result = sha(9), state.StageFailed
	const want = "\nSluice saw these pass: `make` on this result; `lint` on a task's own result.\n"
	if body := viewOf(run).of(run).deliveryBody(); !strings.Contains(body, want) {
		t.Error(body)
	}
}

func TestADescriptionKeepsItsTemplateAndStaysText(t *testing.T) {
	const source = "# Why\r\n\r\nIt broke.\r\n\r\n---\r\n#### Checklist\r\n- [x] Tests\r\n- [ ] Docs\r\n\r\nCo-authored-by: Ann\r\n"
	if got := prose(source); got != "## Why\n\nIt broke.\n\n### Checklist\n\n- ☑ Tests\n- ☐ Docs\n\nCo-authored-by\u200b: Ann" {
		t.Errorf("got %q", got)
	}
	random := rand.New(rand.NewPCG(4, 4))
	for range 1000 {
		text := hostileText(random) + hostileText(random)
		body := write("", func(p *page) { p.add(p.prose(text)) })
		if err := harmless(body); err != nil || strings.Contains(rendered(body), "<hr") {
			t.Fatalf("%q: %v\n%s", text, err, body)
		}
	}
}
