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
	doerRules   = "You are doing task %d of a workflow, in a git checkout of the repository. Do only that task, which you find below its background. " + askingRules
	askingRules = "Nobody reads along, so if you need a person's answer, ask with the `sluice` tools and end your turn."
	leadRules   = "You lead task %d of a workflow, in a git checkout of the repository. A worker does the " +
		"work; whatever you change yourself is thrown away. Check the state of the work, then end every turn by " +
		"calling one of the `sluice` tools: `assign_work` with the next piece of work, or `finish_task` once " +
		"the whole task is done."
	commitRules   = "Leave your changes in the working tree: Sluice commits and pushes them."
	summaryRules  = "End with a short summary for the reviewer: what you changed, what you checked, and what you did not."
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

// newsTitle heads the instructions that have waited for a turn.
const newsTitle = "What to do now"

// Step is what the agent of t's current stage is told. A fresh session is told everything, and one that goes on
// only what is new.
func Step(r *state.Run, t *state.Task, role workflow.Role, fresh bool) job.Prompt {
	var p page
	if fresh {
		writeBrief(&p, r, t, role, nil)
	} else {
		writeNextTurn(&p, r, t, role)
	}
	return p.sections
}

// writeBrief tells a fresh session of the issue, the workflow, the task, and how to go about it. What is past comes
// before the feedback and the instructions, so that the newest of them comes last.
func writeBrief(p *page, r *state.Run, t *state.Task, role workflow.Role, past job.Prompt) {
	rules, committing, ending := doerRules, commitRules, summaryRules
	if role == workflow.Lead {
		rules, committing, ending = leadRules, "", ""
	}
	if t.Mention != nil {
		p.say(MentionText + " " + askingRules)
		writePull(p, r, t)
	} else {
		p.say(fmt.Sprintf(rules, t.ID))
		writeBackground(p, r, t)
		p.whole(heading(t), t.CurrentStage().Text)
	}
	writeRequirements(p, t)
	p.sections = append(p.sections, past...)
	writeFeedback(p, t)
	writeNews(p, t, role, lists.Keep(t.Agent.Instructions, func(i workflow.Instruction) bool { return !i.Feedback }))
	writeChecks(p, r, t)
	writeSandbox(p, strings.TrimSpace(baselineText(r, t)+" "+committing))
	if t.Mention != nil {
		writeAnswering(p, r)
	} else {
		writeDescribing(p, r, t, ending)
	}
}

// writeNextTurn begins with what is asked, and ends with reminders.
func writeNextTurn(p *page, r *state.Run, t *state.Task, role workflow.Role) {
	briefed := t.Route.Stages[t.Route.At].Briefed
	newRequest := !briefed && t.Mention != nil && r.LastAgentTask() != nil
	if newRequest {
		writePullNews(p, r, t)
	} else if !briefed {
		p.whole(heading(t), t.CurrentStage().Text)
	}
	p.say(unconfirmedText(t))
	writeNews(p, t, role, t.Agent.Instructions)
	if briefed && len(t.Agent.Instructions) == 0 && role == workflow.Doer {
		p.section(newsTitle, againText)
	}
	writeRequirements(p, t)
	if !briefed {
		writeChecks(p, r, t)
	}
	writeSandbox(p, baselineText(r, t))
	if newRequest {
		writeAnswering(p, r)
	}
	var ending []string
	if t.Output.Account.Description.Message != "" {
		ending = append(ending, redescribeText)
	}
	if role == workflow.Lead {
		ending = append(ending, "End your turn with `assign_work` or `finish_task`.")
	}
	p.section(endingTitle, ending...)
}

// writeNews tells what has come up for this turn.
func writeNews(p *page, t *state.Task, role workflow.Role, news []workflow.Instruction) {
	loop := t.Route.Stages[t.Route.At].Loop
	p.section("Made earlier, and not delivered", leftOutText(t))
	p.whole("Your assignment from the lead", loop.Assignment)
	p.section("The worker's report", loop.Report)
	p.history(newsTitle, lists.Map(news, func(i workflow.Instruction) string { return i.Text })...)
	if role != workflow.LoopWorker {
		writeThreads(p, t)
	}
}

// writeFeedback tells a session that has heard none of it what people have said of t's work.
func writeFeedback(p *page, t *state.Task) {
	title := "Feedback so far, oldest first"
	if t.Mention != nil {
		title = "What is asked"
	}
	p.history(title, lists.Map(t.Feedback.Items, func(item state.FeedbackItem) string {
		switch text := WithRemarks(item.Text, item.Conversation); {
		case item.Kind == state.Requested:
			return Mention(item, t.Mention.Origin)
		case item.Kind == state.Reworked:
			return strings.TrimSpace(item.By + " had the work set aside, so it is not in the checkout, and asks for a fresh start:\n\n" + text)
		case text == "":
			return ""
		}
		return Feedback(item, nil)
	})...)
}

// writeBackground tells of the issue, and of the work around t.
func writeBackground(p *page, r *state.Run, t *state.Task) {
	if t.Mention != nil {
		writePull(p, r, t)
		return
	}
	// In an issue with no workflow block, the prose is the prompt itself.
	if !slices.ContainsFunc(t.Plan.Stages, func(s plan.Stage) bool { return strings.Contains(s.Text, r.Background.Prose) }) {
		p.section("The issue: "+r.Background.Title, r.Background.Prose)
	}
	p.section("Comments on the issue", remarks(r.Background.Comments)...)
	writeWorkflow(p, r, t)
	var done []string
	for n, stage := range t.Plan.Stages[:t.Route.At] {
		if stage.HasAgent() {
			done = append(done, fmt.Sprintf("Stage %s:\n%s", stage.Name, t.Route.Stages[n].Output))
		}
	}
	p.section("Earlier stages of this task", done...)
}

const attachingText = "Where a screenshot or a short report would save a person from trying it out, make one in /tmp and attach it with that tool."

func writeRequirements(p *page, t *state.Task) {
	p.history("Requirements added since", remarks(t.Feedback.Amended)...)
	if len(t.Plan.Criteria) > 0 {
		p.whole("Criteria", numbered(t.Plan.Criteria)+"\nBefore you finish, report each one that you have checked with the "+
			"`report_evidence` tool, also if you did in an earlier turn. The others are shown as not checked. "+attachingText)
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
	return inBoth(turn, func(p job.Prompt) job.Prompt {
		return with(p, "The repository's setup fails on your changes", failure.Cause+" So the checkout has what was installed before "+
			"them. The task cannot pass a check until this is mended.", output(failure.Output))
	})
}

const lostSessionText = "You have worked on this task before, in an earlier session that cannot be continued. " +
	"Your work so far is in the checkout. Do what is still missing, starting with the newest of what people have said."

// Full is the prompt for a fresh session that replaces one which turns out to be lost.
func Full(r *state.Run, t *state.Task, role workflow.Role) job.Prompt {
	var past, p page
	past.section("Your earlier session", lostSessionText, unconfirmedText(t))
	if r.LastAgentTask() != nil { // its session has been through the earlier tasks too
		for _, earlier := range lists.Without(r.Accepted(), t) {
			past.section(fmt.Sprintf("What people said during task %d, which is done", earlier.ID), saidTexts(earlier)...)
		}
	}
	past.section("What people said in your earlier session", saidTexts(t)...)
	past.section("The last summary of this task", t.Output.Summary)
	writeBrief(&p, r, t, role, past.sections)
	return p.sections
}

// saidTexts holds the messages and answers that t's agent got. A permission was for one call, and is left out.
func saidTexts(t *state.Task) []string {
	texts := remarks(t.Feedback.Told)
	for _, f := range t.Forms {
		if f.Kind != workflow.Permission && (f.State == workflow.FormAnswered || f.State == workflow.FormDeclined) {
			texts = append(texts, strings.TrimSpace(answersText(f)))
		}
	}
	return texts
}
