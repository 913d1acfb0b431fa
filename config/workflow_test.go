package config

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sluice/workflow"
	"sluice/workflow/plan"
)

func fenced(yaml string) string { return "```yaml\n" + yaml + "\n```\n" }

func issue(body string) Submission {
	return Submission{Title: "Add sub", Body: body, Submitter: "Writer", DefaultBranch: "main"}
}

func mustPlan(t *testing.T, submission Submission) *plan.Plan {
	t.Helper()
	result := ReadWorkflow(submission)
	if result.Plan == nil {
		t.Fatalf("faults in %q: %+v", submission.Body, result.Faults)
	}
	return result.Plan
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got\n%s", diff)
	}
}

var claude, codex = plan.Agent{Name: "claude"}, plan.Agent{Name: "codex"}

func TestDefaultsAreFilledIn(t *testing.T) {
	result := ReadWorkflow(issue("Above.\n\n" + fenced(`tasks:
  - {id: 1, title: 1.10, details: no, verify: true, autoAccepted: none, mode: ask, branchName: feature/sub}
  - {id: 2, run: "! false", verify: make, dependencies: 1, timeout: 1h 30m, requirePreview: yes, criteria: [null]}
  - {id: 3, title: Loop, loop: {prompt: Go., worker: codex}, dependencies: [1, 2, 1]}
  - id: 4
    title: Route
    stages:
      - {name: Build, prompt: Go., agent: codex}
      - {name: test, run: make, returnTo: build, attempts: 2}
      - {name: look, gate: true, returnTo: BUILD}`) + "\nBelow.<!-- hidden -->"))
	equal(t, true, strings.HasPrefix(result.YAML, "tasks:\n"))
	equal(t, Result{YAML: result.YAML, Prose: "Above.\n\nBelow.", Plan: &plan.Plan{
		Name: "Add sub", BaseRef: "main", MaxConcurrency: 4, Queue: "@writer", Policy: plan.Policy{FixCI: 2},
		Tasks: []plan.Task{
			{ID: 1, Title: "1.10", Gated: true, AsksFirst: true, Branch: "feature/sub", Agent: claude, Timeout: 2 * time.Hour, Stages: []plan.Stage{
				{Name: "work", Kind: plan.PromptStage, Text: "no", Agent: claude},
				{Name: "verify", Kind: plan.RunStage, Verifies: true, Text: "true", ReturnTo: "work", Attempts: 3},
			}},
			{
				ID: 2, Title: "! false", Dependencies: []workflow.TaskID{1}, Agent: claude, Timeout: 90 * time.Minute,
				RequirePreview: true, Criteria: []string{"null"}, Stages: []plan.Stage{
					{Name: "run", Kind: plan.RunStage, Text: "! false"},
					{Name: "verify", Kind: plan.RunStage, Verifies: true, Text: "make"},
				},
			},
			{ID: 3, Title: "Loop", Dependencies: []workflow.TaskID{1, 2}, Agent: claude, Timeout: 2 * time.Hour, Stages: []plan.Stage{
				{Name: "loop", Kind: plan.LoopStage, Text: "Go.", Agent: codex, Lead: claude, MaxRounds: 20},
			}},
			{ID: 4, Title: "Route", Agent: claude, Timeout: 2 * time.Hour, Stages: []plan.Stage{
				{Name: "Build", Kind: plan.PromptStage, Text: "Go.", Agent: codex},
				{Name: "test", Kind: plan.RunStage, Text: "make", ReturnTo: "Build", Attempts: 2},
				{Name: "look", Kind: plan.GateStage, ReturnTo: "Build"},
			}},
		},
	}}, result)
}

func TestTheMostSpecificSettingWins(t *testing.T) {
	submission := issue(fenced(`maxConcurrency: 3
taskAutoAccepted: always
tasks: [{id: 1, run: a}, {id: 2, run: b, autoAccepted: always}]`))
	submission.Operator.Workflow = Fields{MaxConcurrency: 1, Queue: "all", DagAutoAccepted: none, BaseRef: "old"}
	submission.Settings = []byte("maxConcurrency: 2\nqueue: None\nbaseRef: develop\ntaskAutoAccepted: none\n" +
		"setup: make\nallowHosts: ['*.Example.com', '[::1]:80']\napprovers: ['@One', two]\narbiter: auto\nfixCI: 0\nselfReview: Never")
	p := mustPlan(t, submission)
	gates := func() []bool { return []bool{p.Tasks[0].Gated, p.Tasks[1].Gated} }
	equal(t, []bool{false, false}, gates())
	equal(t, &plan.Plan{Name: "Add sub", BaseRef: "develop", MaxConcurrency: 3, Gated: true, Tasks: p.Tasks, Policy: plan.Policy{
		Setup: "make", AllowHosts: []string{"*.example.com", "[::1]:80"}, Approvers: []string{"one", "two"}, AutoArbiter: true,
		SelfReview: plan.SelfNever,
	}}, p)

	submission.AllGated = true
	p = mustPlan(t, submission)
	equal(t, []bool{true, false}, gates())

	submission.AllGated, submission.Body = false, "A prompt."
	equal(t, true, mustPlan(t, submission).Tasks[0].Gated)
	submission.AllAuto = true
	equal(t, false, mustPlan(t, submission).Tasks[0].Gated)
}

func TestAModelStaysWithItsAgent(t *testing.T) {
	submission := issue(fenced(`model: big
mergeConflictAgent: codex
tasks:
  - {id: 1, prompt: a}
  - {id: 2, prompt: a, agent: Mine}
  - {id: 3, agent: codex, effort: low, stages: [{name: a, prompt: a, agent: mine, effort: max}]}`))
	submission.Operator = Defaults{Agent: "mine", Agents: map[string]Agent{"mine": {}}}
	submission.Settings = []byte("effort: high")
	p := mustPlan(t, submission)
	equal(t, []plan.Agent{
		{Name: "mine", Model: "big", Effort: "high"}, {Name: "mine", Model: "big", Effort: "high"},
		{Name: "codex", Effort: "low"}, {Name: "mine", Model: "big", Effort: "max"}, codex,
	}, []plan.Agent{p.Tasks[0].Agent, p.Tasks[1].Agent, p.Tasks[2].Agent, p.Tasks[2].Stages[0].Agent, p.Resolver})
}

const clean = "tasks:\n  - id: 1\n    title: One\n    prompt: Do it.\n    autoAccepted: none"

func indented(text, by string) string { return by + strings.ReplaceAll(text, "\n", "\n"+by) }

var retyped = map[string]string{
	"CRLF and a BOM":  "\ufeff" + strings.ReplaceAll(fenced(clean), "\n", "\r\n"),
	"yml":             "```YML title\n" + clean + "\n```",
	"no label":        "```\n" + clean + "\n```",
	"tildes":          "~~~ yaml\n" + clean + "\n~~~~  \n",
	"upper case":      fenced(strings.NewReplacer("tasks", "Tasks", "autoAccepted: none", "AUTOACCEPTED: None").Replace(clean)),
	"odd spaces":      fenced(strings.NewReplacer(" ", "\u00a0", "title", "ti\u200btle").Replace(clean)),
	"indented":        fenced(indented(clean, "  ")),
	"in a list":       "1. Steps\n\n" + indented(fenced(clean), "   "),
	"in details":      "<details>\n\n" + fenced(clean) + "\n</details>",
	"document marks":  fenced("# A comment\n---\n" + clean + "\n---"),
	"JSON":            fenced(`{"tasks": [{"id": 1, "title": "One", "prompt": "Do it.", "autoAccepted": "none"}]}`),
	"merged":          fenced("metadata: &gate {autoAccepted: none, title: Other}\ntasks: [{<<: *gate, id: 1, title: One, prompt: Do it.}]"),
	"after unrelated": fenced("jobs:\n  tasks: 3") + "> " + strings.ReplaceAll(fenced("tasks: no"), "\n", "\n> ") + "\n\n" + fenced(clean),
	"before another":  fenced(clean) + fenced("tasks: no"),
}

func TestRetypedWorkflowsGiveTheCleanPlan(t *testing.T) {
	want := mustPlan(t, issue(fenced(clean)))
	for name, body := range retyped {
		t.Run(name, func(t *testing.T) { equal(t, want, mustPlan(t, issue(body))) })
	}
}

var broken = map[string]string{
	"unclosed":       "```yaml\n" + clean,
	"task":           fenced(strings.Replace(clean, "tasks", "task", 1)),
	"misspelt":       fenced(strings.Replace(clean, "tasks", "takss", 1)),
	"no colon":       fenced(strings.Replace(clean, "tasks:", "tasks", 1)),
	"no header":      fenced(strings.TrimPrefix(clean, "tasks:\n")),
	"nested":         fenced("workflow:\n" + indented(clean, "  ")),
	"tabs":           fenced(strings.ReplaceAll(clean, "  ", "\t")),
	"flattened":      fenced(strings.ReplaceAll(clean, "  ", "")),
	"phone's dash":   fenced(strings.Replace(clean, "-", "–", 1)),
	"no fence":       "Please:\n\n" + clean,
	"indented code":  indented(clean, "    "),
	"apostrophes":    "'''yaml\n" + clean + "\n'''",
	"spaced fence":   indented(fenced(clean), "\u00a0"),
	"other label":    "```ymal\n" + clean + "\n```",
	"swallowed":      "```sh\nmake\n\n" + fenced(clean),
	"raw HTML above": "<details>\n" + fenced(clean),
	"empty":          fenced("tasks:"),
	"one line":       fenced(`{"name": "Sub", "uses": "release"}`),
	"JSON":           "```json\n" + `{"name": "Sub", "tasks": [{"id": 1, "prompt": "a"}]}` + "\n```",
	"template":       fenced("uses: release"),
}

func TestABrokenWorkflowIsNeverAPrompt(t *testing.T) {
	for name, body := range broken {
		t.Run(name, func(t *testing.T) {
			submission := issue(body)
			if result := ReadWorkflow(submission); result.Plan != nil || result.Faults[0].Line == 0 {
				t.Errorf("got %+v", result)
			}
			submission.AsPrompt = true
			equal(t, "Add sub\n\n"+strings.TrimRight(body, "\n\u00a0"), mustPlan(t, submission).Tasks[0].Stages[0].Text)
		})
	}
}

func TestAWorkflowOnOneLineIsAWorkflow(t *testing.T) {
	want := mustPlan(t, issue(fenced("name: Sub\ntasks: [{id: 1, prompt: a}]")))
	equal(t, want, mustPlan(t, issue(fenced(`{"name": "Sub", "tasks": [{"id": 1, "prompt": "a"}]}`))))
}

func TestAnIssueWithoutAWorkflowIsOneTask(t *testing.T) {
	for body, shown := range map[string]string{
		"Do it.<!-- and more -->\u200b":                "Do it.",
		"Do it.\n<!--\n\n" + fenced(clean) + "\n-->":   "Do it.",
		indented("```yaml\n"+clean+"\n```", "> "):      "",
		"Tasks:\n- fix it\n- test it":                  "",
		"```\nTasks: 93 total, 1 running\n```":         "",
		"````markdown\n" + fenced(clean) + "````":      "",
		"```yaml\ntask: build\nbroken: [\n```":         "",
		"```yaml\nsteps:\n  - id: a\n    run: b\n```":  "",
		"```yaml\n- tasks:\n  - name: <!-- a -->\n```": "",
	} {
		if shown == "" {
			shown = body
		}
		equal(t, Result{Plan: &plan.Plan{Name: "Add sub", BaseRef: "main", MaxConcurrency: 4, Policy: plan.Policy{FixCI: 2}, Tasks: []plan.Task{{
			ID: 1, Title: "Add sub", Agent: claude, Timeout: 2 * time.Hour,
			Stages: []plan.Stage{{Name: "work", Kind: plan.PromptStage, Text: "Add sub\n\n" + shown, Agent: claude}},
		}}}}, ReadWorkflow(issue(body)))
	}
}

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"a<!-- b\nc -->d<!---->e<!-->f":            "adef",
		"a\n\n<!-- b\n\nc":                         "a\n\n",
		"<div><!-- a\n\nb --></div>":               "<div></div>",
		"<div>`<!-- a -->`</div>":                  "<div>``</div>",
		"<pre><!-- a --></pre>":                    "<pre></pre>",
		"` <!-- a --> ``":                          "`  ``",
		"\\`<!-- a -->`":                           "\\``",
		"- `a\n- <!-- b -->`":                      "- `a\n- `",
		"| a | b |\n|-|-|\n| ` | <!-- c --> ` |":   "| a | b |\n|-|-|\n| ` |  ` |",
		"a\u200b\u202e\U000e0041\u00ad\u3164\x1bb": "ab",
		"a\u200db\ufe0f 😀\ufe0f\ufe0f\U000e0100":   "ab 😀\ufe0f",
		"🏴\U000e0061\U000e007f":                    "🏴",
	} {
		equal(t, want, Visible(text))
	}
	for _, text := range []string{
		"`<!-- a -->`", "```html\n<!-- a -->\n```", "    <!-- a -->", "\\<!-- a -->", "a <!-- b\n\nc -->",
		"👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 می\u200cروم", "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
	} {
		equal(t, text, Visible(text))
	}
}

func FuzzReadWorkflow(f *testing.F) {
	for _, seeds := range []map[string]string{retyped, broken} {
		for _, body := range seeds {
			f.Add(body)
		}
	}
	for _, c := range faulty {
		f.Add(fenced(c.yaml))
	}
	f.Fuzz(func(t *testing.T, body string) {
		result := ReadWorkflow(issue(body))
		if (result.Plan == nil) == (len(result.Faults) == 0) {
			t.Fatalf("got %+v", result)
		}
		for _, fault := range result.Faults {
			if strings.ContainsAny(fault.Message, "\r\n") || strings.Count(fault.Message, "`")%2 != 0 {
				t.Errorf("unsafe message %q", fault.Message)
			}
		}
		if result.Plan == nil {
			return
		}
		for _, task := range result.Plan.Tasks {
			if task.ID < 1 || task.Title == "" || len(task.Stages) == 0 || task.Agent.Name == "" {
				t.Errorf("incomplete task %+v", task)
			}
		}
	})
}
