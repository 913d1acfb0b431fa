package config

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"sluice/workflow/plan"
)

func oneTask(fields string) string { return "tasks:\n  - {id: 1, " + fields + "}" }

func route(stages string) string {
	return oneTask("stages: [{name: build, prompt: a}, " + stages + "]")
}

// faulty workflows have one fault each, on that line of the YAML.
var faulty = []struct {
	yaml string
	line int
	says string
}{
	{"tasks:\n  - id: 1\n    prompt: fix: it", 3, "in quotes"},
	{"tasks:\n  - id: 1\n    title: \"open\n    run: a", 3, "Close the quote"},
	{"tasks:\n  - id: 1\n\trun: a", 3, "Indent with spaces"},
	{"tasks:\n  - id: 1\n    run: *.sh", 3, "`*`"},
	{"tasks:\n  - id: 1\n    run: ! grep x", 3, "would drop"},
	{"tasks:\n  - id: 1\n    run: !grep x", 3, "would drop"},
	{"tasks:\n  - id: 1\n    run: [ -f x ]", 3, "single value"},
	{"tasks:\n  - id: 1\n    prompt: Fix #12 now", 3, "would lose `#12 now`"},
	{"tasks:\n  - id: 1\n    run: a\n    Run: b", 4, "twice; the first is on line 6"},
	{oneTask("run: a") + "\n---\nname: b", 3, "second YAML document"},
	{"tasks:\n- id: 1\n  prompt: |\n    Fix:\n```\npanic\n```\n- id: 2\n  prompt: b", 5, "tasks follow below"},
	{"tasks:\n- id: 1\n  prompt: |\n   ```go\n   x\n   ```\n- id: 2\n  prompt: b", 6, "tasks follow below"},
	{"tasks: []", 1, "needs a task"},
	{"tasks:\n  id: 1", 1, "must be a list"},
	{"tasks:\n  - fix it", 2, "fields of a task"},
	{"tasks:\n  - run: a", 2, "needs an `id`"},
	{"tasks:\n  - {id: 1.5, run: a}", 2, "whole number"},
	{oneTask("promt: a"), 2, "Did you mean `prompt`?"},
	{oneTask("run: a, needs: []"), 2, "Did you mean `dependencies`?"},
	{oneTask("prompt: Add a, then b"), 2, "a comma ends a value"},
	{oneTask("run: a, returnTo: b"), 2, "belongs in a stage"},
	{"setup: a\n" + oneTask("run: a"), 1, "belongs in the repository's settings"},
	{oneTask("title: a"), 2, "needs one of"},
	{oneTask("prompt: a, run: b"), 2, "both `prompt` and `run`"},
	{oneTask("prompt: ''"), 2, "is empty"},
	{oneTask("prompt: a, agent: cladue"), 2, "Did you mean `claude`?"},
	{oneTask("prompt: a, autoAccepted: false"), 2, "`always` or `none`"},
	{oneTask("prompt: a, timeout: 30"), 2, "its unit"},
	{oneTask("prompt: a, criteria: [a: b]"), 2, "must be text"},
	{oneTask("run: a, mode: ask"), 2, "no effect"},
	{oneTask("run: a, budget: 5"), 2, "must name `usd`, `tokens` or both"},
	{oneTask("run: a, budget: {usd: 0}"), 2, "dollars above zero"},
	{oneTask("run: a, budget: {usd: NaN}"), 2, "dollars above zero"},
	{oneTask("run: a, budget: {token: 5}"), 2, "Did you mean `tokens`?"},
	{oneTask("prompt: a, agent: codex, budget: {usd: 5}"), 2, "can't be measured for the agent `codex`"},
	{"uses: release", 1, "unknown template"},
	{"maxConcurrency: 0\n" + oneTask("run: a"), 1, "above zero"},
	{"baseRef: a b\n" + oneTask("run: a"), 1, "name of a branch"},
	{oneTask("run: a") + "\n  - {id: 1, run: b}", 3, "used twice; the first is on line 5"},
	{oneTask("run: a, dependencies: [1]"), 2, "itself"},
	{oneTask("run: a") + "\n  - {id: 2, run: b, dependencies: [7]}", 3, "task `7`, which does not exist. Did you mean `1`?"},
	{oneTask("run: a, dependencies: [3]") + "\n  - {id: 2, run: b, dependencies: [1]}\n  - {id: 3, run: b, dependencies: [2]}", 3, "1 → 3 → 2 → 1"},
	{oneTask("run: a, branchName: a..b"), 2, "git takes"},
	{oneTask("run: a, branchName: sluice/a"), 2, "Sluice's own"},
	{oneTask("run: a, branchName: main"), 2, "default branch"},
	{"baseRef: dev\n" + oneTask("run: a, branchName: dev/a"), 3, "`baseRef`"},
	{oneTask("run: a, branchName: a") + "\n  - {id: 2, run: b, branchName: a}", 3, "task 1"},
	{"executionMode: shared-workspace\n" + oneTask("run: a, branchName: a"), 3, "no effect"},
	{oneTask("loop: {maxRounds: 2}"), 2, "needs a `prompt`"},
	{oneTask("loop: {prompt: a, lead: nobody}"), 2, "unknown agent"},
	{oneTask("stages: []"), 2, "needs a stage"},
	{oneTask("stages: [{name: a, gate: true}]"), 2, "only gates"},
	{"verify: [a, b]\n" + oneTask("run: a"), 1, "single value"},
	{route("{run: a}"), 2, "needs a `name`"},
	{route("{name: unit tests, run: a}"), 2, "one word"},
	{route("{name: Build, run: a}"), 2, "used twice"},
	{route("{name: a, gate: false}"), 2, "must be `true`"},
	{route("{name: a, run: a, returnTo: biuld}"), 2, "Did you mean `build`?"},
	{route("{name: a, run: a, returnTo: b}, {name: b, prompt: b}"), 2, "earlier stage"},
	{route("{name: a, gate: true}, {name: b, run: b, returnTo: a}"), 2, "a gate"},
	{route("{name: a, prompt: a, returnTo: build}"), 2, "no effect"},
	{route("{name: a, run: a, attempts: 2}"), 2, "without `returnTo`"},
	{route("{name: a, gate: true, attempts: 2}"), 2, "no effect"},
	{route("{name: a, run: a, model: big}"), 2, "no effect"},
	{route(numbered("{name: s%d, run: a},", 50)), 2, "51 stages"},
}

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1)
	}
	return b.String()
}

func TestEachFaultHasItsLine(t *testing.T) {
	for _, c := range faulty {
		faults := ReadWorkflow(issue("<!-- two\r\nlines -->\r\n" + fenced(c.yaml))).Faults
		if len(faults) != 1 || faults[0].Line != c.line+3 || !strings.Contains(faults[0].Message, c.says) {
			t.Errorf("%s\nwant %q on line %d, got %+v", c.yaml, c.says, c.line+3, faults)
		}
	}
}

func TestAllFaultsComeInOneReport(t *testing.T) {
	submission := issue(fenced(`baseRef: mian
task:
  - {id: 1, prompt: a, agent: nobody, dependencies: [2]}
  - {id: 2, prompt: a, titel: b, dependencies: [1]}
  - {id: 2, prompt: a, dependencies: [9]}`))
	submission.Settings = []byte("fixCI: -1\nselfReview: no\napprovers: []\nallowHosts: [https://example.com]\narbiter: true")
	result := ReadWorkflow(submission)
	var places []string
	for _, fault := range result.Faults {
		places = append(places, fmt.Sprint(fault.File, ":", fault.Line))
	}
	equal(t, ":3 :4 :5 :5 :6 :6"+numbered(" "+SettingsFile+":%d", 5), strings.Join(places, " "))
	equal(t, plan.Fault{Line: 2, Message: "`baseRef` names `mian`, which is no branch, tag or commit of this repository. Did you mean `main`?"},
		result.MissingBaseRef("main"))
}

func TestABaseRefFromTheSettingsNamesThem(t *testing.T) {
	submission := issue("A prompt.")
	submission.Settings = []byte("\nbaseRef: gone")
	fault := ReadWorkflow(submission).MissingBaseRef()
	equal(t, SettingsFile+":2", fmt.Sprint(fault.File, ":", fault.Line))
}

func TestBranchNamesFollowGit(t *testing.T) {
	for name := range strings.SplitSeq("a|a/b.c|ü/#1|a@b|a.locks|-a|/a|a/|a//b|a.|.a|a/.b|a..b|a.lock|a.lock/b|a b|a~|a^|a:|a?|a*|a[|a\\b|a@{b|HEAD", "|") {
		if git := exec.Command("git", "check-ref-format", "--branch", name).Run() == nil; git != isRefName(name) {
			t.Errorf("%q: git says %v", name, git)
		}
	}
}

func TestTheLargestWorkflowIsRead(t *testing.T) {
	stages := "[" + numbered("{name: s%d, run: make},", 50) + "]"
	plan := mustPlan(t, issue(fenced("tasks:\n"+numbered("  - {id: %d, stages: "+stages+"}\n", 500))))
	equal(t, []int{500, 50}, []int{len(plan.Tasks), len(plan.Tasks[499].Stages)})
}

func TestLimitsAreRefusedCheaply(t *testing.T) {
	bomb := "metadata:\n  - &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("  - &a%d [*a%d, *a%d]\n", i+1, i, i)
	}
	for name, c := range map[string]struct{ yaml, says string }{
		"501 tasks":     {"tasks:\n" + numbered("  - {id: %d, run: a}\n", 501), "limit is 500"},
		"alias bomb":    {bomb + "tasks: *a60", "1 MiB"},
		"text bomb":     {"name: &a " + strings.Repeat("x", 100_000) + "\ntasks: [" + strings.Repeat("*a,", 20) + "]", "1 MiB"},
		"alias circle":  {"tasks: &a [*a]", "100 levels"},
		"101 levels":    {"tasks: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "100 levels"},
		"open lists":    {"tasks: " + strings.Repeat("[", 150_000), "100 levels"},
		"block lists":   {"tasks:\n" + strings.Repeat("- ", 100_000), "100 levels"},
		"many values":   {"tasks: [" + strings.Repeat("a,", 500_000) + "]", "too many values"},
		"many faults":   {numbered("field%d:\n", 3000) + "tasks:", "first 1000 faults"},
		"shared faults": {"metadata: &a {" + numbered("f%d: 1, ", 200) + "}\ntasks: [" + strings.Repeat("*a,", 500) + "]", "Only the first"},
		"too large":     {"tasks: " + strings.Repeat("x", 1<<20), "1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			faults := ReadWorkflow(issue(fenced(c.yaml))).Faults
			runtime.ReadMemStats(&after)
			if len(faults) == 0 || !strings.Contains(faults[len(faults)-1].Message, c.says) {
				t.Errorf("got %.300s", fmt.Sprint(faults))
			}
			if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 100 {
				t.Errorf("allocated %d MiB", allocated)
			}
		})
	}
}
