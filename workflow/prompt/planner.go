package prompt

import (
	"fmt"
	"strings"

	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
)

const plannerRules = `You plan a change. Study the repository in this read-only checkout and the issue below, and divide the work into tasks for coding agents. Each task is done on its own branch, by an agent that sees the issue, its own prompt and the results of the tasks that it depends on. Tasks that do not depend on each other run at once, so they should not edit the same lines. Use as few tasks as make the change easy to review.

Reply with a few sentences for the reviewer, and then exactly one fenced yaml block of this form:

` + "```yaml" + `
verify: make test           # optional: must pass after each task, and on the merged result
tasks:
  - id: 1                   # a positive number, unique
    title: Specify it
    prompt: |               # all that the agent needs to know
      What to do, in which files.
    autoAccepted: none      # optional: a person reviews it before anything builds on it
  - id: 2
    title: Implement it
    dependencies: [1]
    prompt: What to do.
    verify: make check      # optional: in place of the workflow's; none if its work cannot pass yet
    criteria: [What must be true afterwards]   # optional
  - id: 3
    title: Format
    dependencies: [2]
    run: make format        # a shell command in place of a prompt
` + "```"

func Planner(e event.PlanAsked, earlier []plan.Draft) string {
	var p page
	p.say(plannerRules)
	p.section("The issue", e.AsTask.Tasks[0].Stages[0].Text)
	p.section("Comments on the issue", remarks(e.Comments)...)
	p.section("The `verify` of a workflow that names none", e.AsTask.Verify)
	if len(earlier) > 0 {
		p.section("The last plan, which you are to revise", earlier[len(earlier)-1].YAML)
	}
	p.section("Guidance from "+e.Origin.By, e.Guidance)
	return p.text()
}

// WithFaults turns a planner's turn into one that mends what it wrote.
func WithFaults(turn job.Turn, reply string, faults []plan.Fault) job.Turn {
	var list strings.Builder
	for _, fault := range faults {
		fmt.Fprintf(&list, "- line %d: %s\n", fault.Line, fault.Message)
	}
	var p page
	p.section("Your last reply", reply)
	p.section("Its faults", list.String()+"\nReply again, with the whole workflow mended.")
	turn.Prompt += "\n" + p.text()
	return turn
}
