package prompt

import (
	"fmt"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// writeTask describes the whole of t to an agent that is not doing it.
func writeTask(p *page, t *state.Task) {
	stages := lists.Map(t.Plan.Stages, func(s plan.Stage) string {
		return strings.TrimSpace(fmt.Sprintf("Stage %s (%s):\n%s", s.Name, s.Kind, s.Text))
	})
	p.whole(heading(t), stages...)
	p.section("Requirements added since", remarks(t.Feedback.Amended)...)
	p.section("Criteria", t.Plan.Criteria...)
	writeFeedback(p, t)
	p.section("Its agent's last summary", t.Output.Summary)
}

// Resolver is the prompt for a merge conflict among the work of the tasks. [WithConflicts] completes it.
func Resolver(r *state.Run, tasks []*state.Task, advice string) job.Prompt {
	var p page
	p.say(resolverRules)
	if r.Replaying() {
		p.say(rewrittenText)
	}
	p.section("The tasks whose work meets in this merge", lists.Map(tasks, func(t *state.Task) string {
		return strings.TrimSpace(heading(t) + "\n" + t.Output.Summary)
	})...)
	writeSandbox(&p)
	p.history("A reviewer's advice", advice)
	return p.sections
}

// WithConflicts completes a resolver's prompt with the files that it has to resolve.
func WithConflicts(turn job.Turn, paths []string) job.Turn {
	turn.Prompt = with(turn.Prompt, "Files with conflicts", "- "+strings.Join(paths, "\n- "))
	return turn
}

// Question is the prompt for /ask. A fresh session is first told of the task.
func Question(r *state.Run, t *state.Task, fresh bool, question workflow.Remark) job.Prompt {
	var p page
	p.say(talkerRules)
	if fresh {
		writeBackground(&p, r, t)
		writeTask(&p, t)
	}
	writeSandbox(&p, baselineText(r, t))
	p.history("The question", remarks([]workflow.Remark{question})...)
	return p.sections
}

// Arbiter is the prompt that asks for a way out of t's hold.
func Arbiter(r *state.Run, t *state.Task) job.Prompt {
	var p page
	p.say(arbiterRules)
	writeBackground(&p, r, t)
	writeTask(&p, t)
	writeSandbox(&p, baselineText(r, t))
	for n, progress := range t.Route.Stages {
		p.section("Failed runs of stage "+t.Plan.Stages[n].Name+", oldest first", lists.Map(progress.Failures, output)...)
	}
	p.section("Why it is on hold: "+string(t.Hold().Reason), t.Hold().Cause, output(t.Hold().Output))
	p.section("Blockers that its agent named", t.Output.Account.Blockers...)
	p.section("Earlier proposals, oldest first", lists.Map(t.Feedback.Proposals, func(a state.Proposal) string { return a.Text })...)
	return p.sections
}

const plannerRules = `You plan a change. Study the repository in this read-only checkout and the issue below, and divide the work into tasks for coding agents. Each task is done on its own branch, by an agent that sees the issue, its own prompt and the results of the tasks that it depends on. Tasks that do not depend on each other run at once, so they should not edit the same lines. Use as few tasks as make the change easy to review.

Reply with a few sentences for the reviewer, and then exactly one fenced yaml block of this form:

` + "```yaml" + `
verify: make test           # optional: must pass after each task, and on the merged result
workAhead: true             # optional: tasks behind a gate start before its review; only if that is unlikely to change much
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
    review: What to look for   # optional: a second agent reviews the work first. It costs a turn, so keep it for faults that no check would show
  - id: 3
    title: Format
    dependencies: [2]
    run: make format        # a shell command in place of a prompt
` + "```"

// Planner is the prompt for /plan. With earlier drafts, the last one is to be revised.
func Planner(e event.PlanAsked, earlier []plan.Draft) job.Prompt {
	var p page
	p.say(plannerRules)
	p.whole("The issue", e.AsTask.Tasks[0].Stages[0].Text)
	p.section("Comments on the issue", remarks(e.Comments)...)
	p.section("The `verify` of a workflow that names none", e.AsTask.Verify)
	writeSandbox(&p)
	if len(earlier) > 0 {
		p.whole("The last plan, which you are to revise", earlier[len(earlier)-1].YAML)
	}
	p.history("Guidance from "+e.Origin.By, e.Guidance)
	return p.sections
}

// WithFaults turns a planner's turn into one that mends what it wrote.
func WithFaults(turn job.Turn, reply string, faults []plan.Fault) job.Turn {
	list := lists.Map(faults, func(f plan.Fault) string { return fmt.Sprintf("- line %d: %s\n", f.Line, f.Message) })
	turn.Prompt = with(with(turn.Prompt, "Your last reply", reply), "Its faults", strings.Join(list, "")+"\nReply again, with the whole workflow mended.")
	return turn
}
