package prompt

import (
	"slices"

	"sluice/lists"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// writeChecks says what t's work has to pass after its current stage.
func writeChecks(p *page, r *state.Run, t *state.Task) {
	var texts []string
	later := t.Plan.Stages[t.Route.At+1:]
	for _, stage := range later {
		texts = append(texts, stageTexts(stage)...)
	}
	if slices.ContainsFunc(later, func(s plan.Stage) bool { return s.Kind == plan.RunStage }) {
		texts = append(texts, "Sluice's commands get a clean checkout of your work, without your ignored files or what you have installed.")
	}
	decision := "The task is then accepted with no review, unless you call `request_review`."
	if slices.ContainsFunc(later, plan.Stage.Reviews) {
		decision = "If that agent finds nothing, the task is accepted with no person's review, unless you call `request_review`."
	}
	if t.Plan.Gated {
		decision = "A person then reviews the task, and may send it back."
	}
	if t.Mention != nil {
		texts = slices.Insert(texts, 0, "This applies only if you change a file.")
		decision += " Accepted work is added to the pull request as one commit."
	}
	texts = append(texts, decision+" The repository's CI, if it has any, must pass too.")
	if verify := r.Plan.Verify; verify != "" && verify != t.Plan.Verify() {
		texts = append(texts, "Once all tasks are merged, this must pass on the result:\n"+script(verify))
	}
	p.section("What follows your work", texts...)
}

func stageTexts(stage plan.Stage) []string {
	if stage.Reviews() {
		return []string{"Another agent reviews the result. It gets the task and the diff, and nothing that you say of them."}
	} else if stage.Kind != plan.RunStage {
		return []string{"The stage " + stage.Name + " is not part of this turn. " + excerpt(stage)}
	}
	var texts []string
	switch {
	case stage.Verifies && stage.Text != "":
		texts = append(texts, "Sluice runs this check, which must pass. Run it yourself first:\n"+script(stage.Text))
	case stage.Text != "":
		texts = append(texts, "Sluice runs the stage "+stage.Name+", which must pass:\n"+script(stage.Text))
	}
	return append(texts, guardTexts(stage)...)
}

func guardTexts(stage plan.Stage) []string {
	if len(stage.Guards) == 0 {
		return nil
	}
	return append([]string{"These must pass if they did before your work:"}, lists.Map(stage.Guards, script)...)
}
