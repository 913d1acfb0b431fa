package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/plan"
)

const greet = `inputs:
  who:
  dry-run: {default: no}
  note: {required: false}
agent: codex
model: small
maxConcurrency: 2
tasks:
  - id: 1
    title: Greet ${{ inputs.who }}
    prompt: "Greet ${{inputs.WHO}}${{ inputs.note }} on ${{ github.ref }}."
    verify: echo "$INPUT_WHO"
`

// using is an issue in a checkout that has the template greet.
func using(t *testing.T, template, yaml string) Submission {
	t.Helper()
	dir := t.TempDir()
	folder := filepath.Join(dir, TemplateFolder)
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(folder+"/greet.yml", []byte(template), 0o644),
		os.WriteFile(folder+"/../outside.yml", []byte(clean), 0o644), os.Symlink("../outside.yml", folder+"/link.yml")); err != nil {
		t.Fatal(err)
	}
	submission := issue(fenced(yaml))
	submission.Files = Checkout(dir)
	return submission
}

func TestInputsStayText(t *testing.T) {
	const who = "${{ inputs.note }} $(id) $1\n  - {id: 2, run: x}"
	p := mustPlan(t, using(t, greet, fmt.Sprintf("uses: Greet\nmaxConcurrency: 3\nwith: {Who: %q, note: '!'}", who)))
	equal(t, map[string]string{"INPUT_WHO": who, "INPUT_DRY_RUN": "no", "INPUT_NOTE": "!"}, p.Inputs)
	task := p.Tasks[0]
	equal(t, []any{1, 3, plan.Agent{Name: "codex", Model: "small"}, "Greet " + oneLine(who), "Greet " + who + "! on ${{ github.ref }}.", `echo "$INPUT_WHO"`},
		[]any{len(p.Tasks), p.MaxConcurrency, task.Agent, task.Title, task.Stages[0].Text, task.Stages[1].Text})

	equal(t, claude, mustPlan(t, using(t, greet, "uses: greet.yml\nagent: claude\nwith: {who: a}")).Tasks[0].Agent)
	equal(t, "${{ inputs.a }}", mustPlan(t, issue(fenced("tasks: [{id: 1, prompt: '${{ inputs.a }}'}]"))).Tasks[0].Stages[0].Text)
}

func TestAnEmptyValueMayHaveAComment(t *testing.T) {
	const template = "inputs:\n  note:\n    default: '' # none\ntasks:\n  - id: 1\n    title: # from the prompt\n    prompt: Greet"
	plan := mustPlan(t, using(t, template, "uses: greet"))
	equal(t, []any{map[string]string{"INPUT_NOTE": ""}, "Greet"}, []any{plan.Inputs, plan.Tasks[0].Title})
}

func TestFaultsOfTemplatesAndTheirUse(t *testing.T) {
	const use, file = "uses: greet\nwith: {who: a}", TemplateFolder + "/greet.yml"
	task := func(fields string) string {
		return "inputs: {who: , no: {default: ''}}\ntasks:\n  - {id: 1, " + fields + "}"
	}
	for _, c := range []struct{ template, yaml, place, message string }{
		{greet, "uses: gret", ":2", "Did you mean `greet`?"},
		{greet, "uses: ../outside", ":2", "unknown template"},
		{greet, "uses: link", ":2", "unknown template"},
		{greet, "name: a\nuses: greet", ":3", "needs the input `who`"},
		{greet, "uses: greet\nwith:\n  who: ' '", ":4", "`who` is empty"},
		{greet, "uses: greet\nwith:\n  who: a\n  note: #fff", ":5", "`note` would lose `#fff`"},
		{"inputs: {who: }\ntasks:\n  - id: 1\n    title: #12 again\n    prompt: a", use, file + ":4", "`title` would lose `#12 again`"},
		{greet, "uses: greet\nwith:\n  who: [a]", ":4", "a single value"},
		{greet, "uses: greet\nwith:\n  who: a\n  not: b", ":5", "Did you mean `note`?"},
		{greet, "uses: greet\nwith: {who: " + strings.Repeat("a", maxInputBytes) + "}", ":3", "100 KiB"},
		{greet, use + "\ntasks: []", ":4", "beside `uses`"},
		{greet, use + "\nbudget: {usd: 1}", ":4", "the agent `codex`"},
		{greet, clean + "\nwith: {a: b}", ":7", "without `uses`"},
		{"a: b: c", use, file + ":1", "not valid YAML"},
		{greet + "uses: greet", use, file + ":13", "not a field of a template"},
		{task("run: 'echo ${{ inputs.who }}'"), use, file + ":3", `"$INPUT_WHO"`},
		{task("prompt: a, verify: 'echo ${{ inputs.who }}'"), use, file + ":3", `"$INPUT_WHO"`},
		{task("prompt: '${{ inputs.woh }}'"), use, file + ":3", "Did you mean `who`?"},
		{task("prompt: '${{ input.who }}'"), use, file + ":3", "write an input as"},
		{task("prompt: '${{ inputs.no }}'"), use, file + ":3", "empty once"},
		{task("prompt: a, branchName: '${{inputs.who}}'"), use, file + ":3", "can't hold an input"},
		{task("prompt: '" + strings.Repeat("${{ inputs.who }}", 2000) + "'"), "uses: greet\nwith: {who: " + strings.Repeat("a", 1000) + "}", file + ":0", "1 MiB"},
		{"inputs: {who: , a-b: {default: a}, a_b: {default: a}}\n" + clean, use, file + ":1", "`INPUT_A_B`"},
	} {
		result := ReadWorkflow(using(t, c.template, c.yaml))
		if f := result.Faults; result.Plan != nil || len(f) != 1 || fmt.Sprint(f[0].File, ":", f[0].Line) != c.place || !strings.Contains(f[0].Message, c.message) {
			t.Errorf("%.80q: want %s at %s, got %+v", c.yaml, c.message, c.place, f)
		}
	}
}

func TestTemplatesThatCannotBeReadAreNoFault(t *testing.T) {
	submission := issue(fenced("uses: greet"))
	submission.Files = Checkout("template_test.go")
	if result := ReadWorkflow(submission); result.Err == nil || result.Faults != nil || result.Plan != nil {
		t.Errorf("got %+v", result)
	}
}

func TestTheShippedTemplatesAreValid(t *testing.T) {
	for _, name := range []string{"feature", "bugfix", "upgrade"} {
		path := "../examples/templates/" + name + ".yml"
		text := readFile(t, path)
		equal(t, nil, ValidateFile(path, []byte(text), Defaults{}, nil).Faults)
		equal(t, nil, againstSchema(t, "template", text))
	}
}

func TestTheMostSpecificBudgetWinsIfItCanBeMeasured(t *testing.T) {
	mustPlan(t, issue(fenced(yamlBlocks(t, readFile(t, "../docs/budgets.md"))[0])))
	both := workflow.Budget{USD: 9, Tokens: 900}
	for _, c := range []struct {
		operator       workflow.Budget
		settings, yaml string
		want           workflow.Budget
		fault          string
	}{
		{operator: both, want: both},
		{operator: both, settings: "budget: {usd: $2.50}", want: workflow.Budget{USD: 2.5}},
		{operator: both, settings: "budget: {usd: 2}", yaml: "budget: {tokens: 5}\nagent: codex", want: workflow.Budget{Tokens: 5}},
		{yaml: "budget:\n  tokens: 2,000,000", want: workflow.Budget{Tokens: 2e6}},
		{operator: both, yaml: "agent: opencode", want: workflow.Budget{Tokens: 900}},
		{operator: both, yaml: "agent: priced", want: workflow.Budget{USD: 9}},
		{operator: both, yaml: "mergeConflictAgent: codex", want: both},
		{operator: both, yaml: "agent: mute", fault: ":0 The operator's default `budget` can't be measured for the agent `mute`"},
		{operator: workflow.Budget{USD: 9}, yaml: "agent: codex", fault: "Set a `budget` in `tokens`"},
		{settings: "\nbudget: {usd: 2}", yaml: "agent: gemini", fault: SettingsFile + ":2 `budget` in `usd`"},
		{yaml: "budget: {tokens: 2}\nagent: priced", fault: ":2 `budget` in `tokens`"},
	} {
		submission := issue(fenced(c.yaml + "\ntasks: [{id: 1, prompt: a}]"))
		submission.Settings = []byte(c.settings)
		submission.Operator = mustLoad(t, "{agent: claude, agents: {mute: {command: a}, priced: {command: a, reports: usd}}}").Operator()
		submission.Operator.Workflow.Budget = c.operator
		if c.fault == "" {
			equal(t, c.want, mustPlan(t, submission).Budget)
		} else if f := ReadWorkflow(submission).Faults; len(f) != 1 || !strings.Contains(fmt.Sprintf("%s:%d %s", f[0].File, f[0].Line, f[0].Message), c.fault) {
			t.Errorf("want %q, got %+v", c.fault, f)
		}
	}
}
