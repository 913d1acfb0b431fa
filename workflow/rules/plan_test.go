package rules_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
)

// options reads words such as `gated` and `after=1,2`.
type options map[string]string

func readOptions(words []string) options {
	read := options{}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		read[name] = cmp.Or(value, "yes")
	}
	return read
}

func (o options) has(name string) bool { return o[name] != "" }

func (o options) list(name string) []string {
	return strings.FieldsFunc(o[name], func(r rune) bool { return r == ',' })
}

func (o options) budget() workflow.Budget { return workflow.Budget{Tokens: int64(number(o["tokens"]))} }

// submit hands in a workflow: its options, and its tasks with semicolons between them.
func (w *world) submit(words []string) bool {
	gesture := map[string]workflow.Gesture{"labels": workflow.ByLabel, "edits": workflow.ByEditing}[words[1]]
	e := event.Submitted{
		Origin: w.origin(cmp.Or(gesture, workflow.ByComment), words[0], w.current), DryRun: words[1] == "validates", Resume: words[1] == "resumes",
		Background: plan.Background{Title: "Calculator", Prose: "We need a calculator.", Comments: slices.Clone(w.talk[w.current])},
	}
	if words[3] == "a faulty workflow" {
		e.Faults = []plan.Fault{{Line: 3, Message: "Unknown field."}}
	} else {
		e.Plan = readPlan(readOptions(strings.Fields(words[2])), strings.Split(words[3], ";"))
	}
	if w.rules.Own.AppendOnly {
		e.Rules.Own = []ruleset.OwnBranch{{Use: ruleset.Moved, Rules: []ruleset.Rule{{Type: ruleset.NoForcePush}}}}
	}
	w.send(w.current, e)
	return true
}

func readPlan(o options, tasks []string) *plan.Plan {
	return &plan.Plan{
		BaseRef: cmp.Or(o["base"], "main"), Verify: o["verify"], Review: reviewStageOf(o), Shared: o.has("shared"), Gated: o.has("gated"), WorkAhead: o.has("ahead"), MaxConcurrency: cmp.Or(number(o["max"]), 4), Queue: o["queue"], Reviewers: o.list("reviewers"), Budget: o.budget(),
		Policy: plan.Policy{
			Approvers: o.list("approvers"), SelfReview: plan.SelfReview(o["selfReview"]), AutoArbiter: o.has("arbiter"), FixCI: number(cmp.Or(o["fixCI"], "2")),
			IgnoreChecks: o.list("ignoreChecks"),
		},
		Tasks: each(tasks, func(text string) plan.Task { return readTask(text+when(o.has("review"), " review"), o["verify"]) }),
	}
}

func readTask(text, verify string) plan.Task {
	words := strings.Fields(text)
	id, o := number(words[0]), readOptions(words[1:])
	task := plan.Task{
		ID: workflow.TaskID(id), Title: "Part", Gated: o.has("gated"), RequirePreview: o.has("preview"), Criteria: o.list("criteria"), Budget: o.budget(),
		Agent: plan.Agent{Name: "claude"}, Dependencies: each(o.list("after"), func(id string) workflow.TaskID { return workflow.TaskID(number(id)) }),
	}
	for stage := range strings.SplitSeq(cmp.Or(o["route"], "prompt:work"), ",") {
		stage, returnTo, _ := strings.Cut(stage, ">")
		kind, name, _ := strings.Cut(stage, ":")
		task.Stages = append(task.Stages, plan.Stage{
			Name: name, Kind: plan.StageKind(kind), Text: fmt.Sprintf("Do %s of part %d.", name, id), ReturnTo: returnTo,
			Agent: task.Agent, Lead: task.Agent, Attempts: 2, MaxRounds: cmp.Or(number(o["rounds"]), 20),
		})
	}
	if verify = cmp.Or(o["verify"], verify); verify != "" && verify != "none" {
		task.Stages = plan.WithVerify(task.Stages, verify, nil)
	}
	task.Stages = plan.WithReview(task.Stages, reviewStageOf(o))
	return task
}
