package prompt

import (
	"fmt"
	"strings"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

// writeTask describes the whole of t to an agent that is not doing it.
func writeTask(t *state.Task, p *page) {
	var stages []string
	for _, stage := range t.Plan.Stages {
		stages = append(stages, strings.TrimSpace(fmt.Sprintf("Stage %s (%s):\n%s", stage.Name, stage.Kind, stage.Text)))
	}
	p.section(fmt.Sprintf("Task %d: %s", t.ID, t.Plan.Title), stages...)
	p.section("Requirements added since", remarks(t.Feedback.Amended)...)
	p.section("Criteria", t.Plan.Criteria...)
	p.section("Feedback so far", t.AllFeedback())
	p.section("Its agent's last summary", t.Output.Summary)
}

func Resolver(r *state.Run, tasks []*state.Task, advice string) string {
	var p page
	p.say(resolverRules)
	if r.Replaying() {
		p.say(rewrittenText)
	}
	for _, t := range tasks {
		p.section(fmt.Sprintf("Task %d: %s", t.ID, t.Plan.Title), "Its work is on one side of the merge.", t.Output.Summary)
	}
	p.section("A reviewer's advice", advice)
	return p.text()
}

// WithConflicts completes a resolver's prompt with the files that it has to resolve.
func WithConflicts(turn job.Turn, paths []string) job.Turn {
	var p page
	p.section("Files with conflicts", "- "+strings.Join(paths, "\n- "))
	turn.Prompt += "\n" + p.text()
	return turn
}

func Question(r *state.Run, t *state.Task, fresh bool, question workflow.Remark) string {
	var p page
	p.say(talkerRules)
	if fresh {
		writeBackground(r, &p, t)
		writeTask(t, &p)
	}
	p.section("The question", remarks([]workflow.Remark{question})...)
	return p.text()
}

func Arbiter(t *state.Task) string {
	var p page
	p.say(arbiterRules)
	writeTask(t, &p)
	for n, progress := range t.Route.Stages {
		p.section("Failed runs of stage "+t.Plan.Stages[n].Name+", oldest first", progress.Failures...)
	}
	p.section("Why it is on hold: "+string(t.Hold().Reason), t.Hold().Cause, t.Hold().Output)
	p.section("Blockers that its agent named", t.Output.Account.Blockers...)
	for _, proposal := range t.Feedback.Proposals {
		p.section("An earlier proposal", proposal.Text)
	}
	return p.text()
}
