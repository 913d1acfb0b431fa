package prompt

import (
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

const (
	workspaceRules = "You are doing one task of a larger workflow, in a git checkout of the repository. " +
		"Do only this task. Leave your changes in the working tree: they are committed and pushed for you. " +
		"Whatever is still running when you end your turn is killed, so wait for the results that you need. " +
		"Nobody reads along, so if you need a person's answer, use the `sluice` tools and end your turn. " +
		"End with a short summary for the reviewer: what you changed, what you checked, and what you did not."
	leadRules = "You lead one task of a larger workflow, in a git checkout of the repository. A worker does the " +
		"work; whatever you change yourself is thrown away. Check the state of the work, then end every turn by " +
		"calling one of the `sluice` tools: `assign_work` with the next piece of work, or `finish_task` once " +
		"the whole task is done."
	resolverRules = "This checkout is in the middle of a git merge, with conflicts in the files listed below. Edit those " +
		"files so that they keep what both sides meant, and remove every conflict marker. A binary file, one in Git LFS, a submodule " +
		"or a file that one side deleted has no lines to merge: `git status` and `git ls-files -u` show its sides. Change nothing " +
		"else, and do not commit. If the two sides cannot both be kept, leave the conflict as it is and say why."
	talkerRules = "A reviewer has a question. Answer it in your reply. The checkout is read-only now: " +
		"change nothing and do not go on with the task."
	arbiterRules = "A task has stalled. You are an arbiter with a read-only checkout of its work. Study the attempts " +
		"below and reply with the one next step that is most likely to help, worded as an instruction to the " +
		"task's agent. Do not repair anything, and do not propose to change the task's scope or criteria."

	FollowUpText = "The workflow's tasks are done, and their results are in the checkout, under a pull request that is " +
		"being reviewed. Make the changes that are asked for below, and no others."

	rewrittenText = "The branch that this work goes to has a new history, perhaps to be rid of something. What it has dropped must stay out."

	InterruptedText = "You were interrupted. Your changes so far are in the checkout. Go on with the task."
	noFeedbackText  = "A reviewer asks for changes without saying which. Reread the task and finish what is missing."
	AmendedText     = "A requirement was added to the task. Make sure that the work meets it."
	againText       = "Go over your part of the task again, and finish what is missing. The work may have changed since your last turn."
)

// Step is what the agent of t's current stage is told. A fresh session is told everything, and one that goes on
// only what is new.
func Step(r *state.Run, t *state.Task, role workflow.Role, fresh bool) string {
	return promptAfter(r, "", t, role, fresh)
}

// promptAfter puts what is past before the feedback and the instructions, so that the newest comes last.
func promptAfter(r *state.Run, past string, t *state.Task, role workflow.Role, fresh bool) string {
	var p page
	stage, progress := t.CurrentStage(), t.Route.Stages[t.Route.At]
	switch {
	case fresh && role == workflow.Lead:
		p.say(leadRules)
	case fresh:
		p.say(workspaceRules)
	}
	if fresh {
		writeDescribing(&p, r, t)
		writeBackground(&p, r, t)
	} else if t.Output.Account.Description.Message != "" {
		p.say(redescribeText)
	}
	if fresh || !progress.Briefed {
		p.section(heading(t), stage.Text)
	}
	p.WriteString(past)
	writeRequirements(&p, t)
	if fresh {
		p.section("Feedback so far, oldest first", AllFeedback(t))
	}
	p.section("Made earlier, and not delivered", leftOutText(t))
	p.section("Your assignment from the lead", progress.Loop.Assignment)
	p.section("The worker's report", progress.Loop.Report)
	if !fresh {
		p.say(unconfirmedText(t))
	}
	news := lists.Keep(t.Agent.Instructions, func(i workflow.Instruction) bool { return !fresh || !i.Feedback })
	for _, instruction := range news {
		p.say(instruction.Text)
	}
	if role != workflow.LoopWorker {
		p.section("Review threads that wait for a reply", threadsText(t))
	}
	if !fresh && progress.Briefed && len(news) == 0 && role == workflow.Doer {
		p.say(againText)
	}
	if !fresh && role == workflow.Lead {
		p.say("End your turn with `assign_work` or `finish_task`.")
	}
	return p.text()
}

// mostUpstream is how many upstream tasks an agent hears of. Of more, it hears only of the nearest.
const mostUpstream = 30

// writeBackground tells of the issue, and of the work that t builds on.
func writeBackground(p *page, r *state.Run, t *state.Task) {
	// In an issue with no workflow block, the prose is the prompt itself.
	if !slices.ContainsFunc(t.Plan.Stages, func(s plan.Stage) bool { return strings.Contains(s.Text, r.Background.Prose) }) {
		p.section("The issue: "+r.Background.Title, r.Background.Prose)
	}
	p.section("Comments on the issue", remarks(r.Background.Comments)...)
	upstream := r.Nearest(t, r.Dependencies, (*state.Task).PassesOn)
	if all := lists.Keep(r.Above(t), (*state.Task).PassesOn); len(all) <= mostUpstream {
		upstream = all
	}
	if t.FollowsUp() && t.Work.Baseline == t.Work.StartedOn { // it has not started afresh
		upstream = r.Accepted()
	}
	summaries := lists.Map(upstream, func(u *state.Task) string { return strings.TrimSpace(heading(u) + "\n" + u.Output.Summary) })
	p.section("Upstream tasks, whose results are in the checkout", summaries...)
	var done []string
	for n, stage := range t.Plan.Stages[:t.Route.At] {
		if stage.HasAgent() {
			done = append(done, fmt.Sprintf("Stage %s:\n%s", stage.Name, t.Route.Stages[n].Output))
		}
	}
	p.section("Earlier stages of this task", done...)
}

func writeRequirements(p *page, t *state.Task) {
	p.section("Requirements added since", remarks(t.Feedback.Amended)...)
	if len(t.Plan.Criteria) > 0 {
		var list strings.Builder
		for n, criterion := range t.Plan.Criteria {
			fmt.Fprintf(&list, "%d. %s\n", n+1, criterion)
		}
		p.section("Criteria", list.String()+"\nBefore you finish, report each one that you have checked with the "+
			"`report_evidence` tool, also if you did in an earlier turn. The others are shown as not checked.")
	}
}

// leftOutText tells an agent what its earlier turns made in vain.
func leftOutText(t *state.Task) string {
	var list strings.Builder
	for _, l := range t.Output.LeftOut {
		fmt.Fprintf(&list, "- %q: %s\n", l.Path, l.Why())
	}
	if slices.ContainsFunc(t.Output.LeftOut, func(l workflow.LeftOut) bool { return l.Reason == workflow.Ignored }) {
		list.WriteString("\nChecks and reviewers do not get ignored files. If one belongs to the result, " +
			"add it with `git add -f` or change the rule that ignores it.")
	}
	return strings.TrimSpace(list.String())
}

// unconfirmedText keeps an agent from taking the next message for the consent that it never got.
func unconfirmedText(t *state.Task) string {
	for _, f := range slices.Backward(t.Forms) {
		switch {
		case f.Kind != workflow.Confirmation:
		case f.State == workflow.FormWithdrawn:
			return "This request for confirmation was withdrawn unanswered, which is no consent: " + f.Questions[0].Text
		default:
			return ""
		}
	}
	return ""
}

// WithSetupFailure tells an agent that its own changes keep `setup` from running.
func WithSetupFailure(turn job.Turn, failure *workflow.Hold) job.Turn {
	var p page
	p.section("The repository's setup fails on your changes", failure.Cause+" So the checkout has what was installed before "+
		"them. The task cannot pass a check until this is mended.", failure.Output)
	turn.Prompt += "\n" + p.text()
	if turn.FullPrompt != "" {
		turn.FullPrompt += "\n" + p.text()
	}
	return turn
}

const lostSessionText = "You have worked on this task before, in an earlier session that cannot be continued. " +
	"Your work so far is in the checkout. Do what is still missing, starting with the newest of what people have said."

// Full is the prompt for a fresh session that replaces one which turns out to be lost.
func Full(r *state.Run, t *state.Task, role workflow.Role) string {
	var past, p page
	if r.LastAgentTask() != nil { // its session has been through the earlier tasks too
		for _, earlier := range lists.Without(r.Accepted(), t) {
			past.section(fmt.Sprintf("What people said during task %d, which is done", earlier.ID), saidText(earlier))
		}
	}
	past.section("What people said in your earlier session", saidText(t))
	past.section("The last summary of this task", t.Output.Summary)
	p.WriteString(promptAfter(r, past.String(), t, role, true) + "\n")
	p.say(unconfirmedText(t))
	p.say(lostSessionText)
	return p.text()
}

// saidText holds the messages and answers that t's agent got. A permission was for one call, and is left out.
func saidText(t *state.Task) string {
	texts := remarks(t.Feedback.Told)
	for _, f := range t.Forms {
		if f.Kind != workflow.Permission && (f.State == workflow.FormAnswered || f.State == workflow.FormDeclined) {
			texts = append(texts, strings.TrimSpace(answersText(f)))
		}
	}
	return strings.Join(texts, "\n\n")
}
