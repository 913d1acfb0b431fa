package view

import (
	"cmp"
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
)

// mostChanges is how many tasks a description lists. The record has them all.
const mostChanges = 30

// deliveryTitle puts what people chose before what an agent did.
func (r runView) deliveryTitle() string {
	var accepted, named, described string
	if r.run.Decision != nil {
		accepted, _ = workflow.SplitMessage(r.run.Decision.Message)
	}
	if oneLine(r.run.Plan.Name) != oneLine(r.run.Background.Title) { // a workflow with no name gets the issue's title
		named = r.run.Plan.Name
	}
	if t := r.describer(r.run.Delivered()); t != nil {
		subject, _ := workflow.SplitMessage(t.Output.Account.Description.Message)
		described = cmp.Or(t.Output.Account.Description.Title, subject)
		if t.FollowsUp() && described != "" {
			accepted = "" // that was for the work which it replaces
		}
	}
	titles := []string{accepted, named, described, r.run.Plan.Name, r.Issue.Title, "Workflow " + r.run.Name}
	return cmp.Or(lists.Map(titles, func(title string) string { return caption(title, maxTitle) })...)
}

// describer returns the task that speaks for the delivery, if its work is there.
func (r runView) describer(delivered []*state.Task) *state.Task {
	if slices.Contains(delivered, r.describing) {
		return r.describing
	}
	return nil
}

// describeDelivery says what changed and why: in the describer's words, and then in those of each task that it has not seen.
func (r runView) describeDelivery(p *page) {
	tasks, heading := r.run.Delivered(), "Changes"
	if t := r.describer(tasks); t != nil && t.Output.Account.Description.Body != "" {
		p.add(p.prose(t.Output.Account.Description.Body))
		tasks, heading = r.run.UnseenBy(t, tasks), "Also in this pull request"
	} else if len(tasks) > 0 && tasks[0].OnIntegration() && len(r.run.Own()) == 1 {
		p.add(p.prose(r.explanation(tasks[0])))
		tasks, heading = tasks[1:], "Also in this pull request"
	}
	tasks = lists.Keep(tasks, func(t *state.Task) bool { return len(t.Output.Changes) > 0 || t.Carried() })
	list := bullets(p, lists.First(tasks, mostChanges), func(t *state.Task) string {
		return paragraphs(joined(" ", r.subject(p, t), around("(", number(t.Workspace.Pull.Number), ")")), p.prose(r.explanation(t)))
	})
	if len(tasks) > mostChanges {
		list += fmt.Sprintf("\n\n… and %d more.", len(tasks)-mostChanges)
	}
	if list != "" {
		p.add("## "+heading, list)
	}
}

// describeTask leads a task's own pull request. The describer's body is about more than that shows.
func (r runView) describeTask(p *page, t *state.Task) {
	if t.Message() != t.Plan.Title {
		p.add(r.subject(p, t))
	}
	if body := t.Output.Account.Description.Body; body != "" && t != r.describing {
		p.add(p.prose(body))
	} else {
		p.add(p.prose(r.explanation(t)))
	}
}

func (r runView) subject(p *page, t *state.Task) string {
	subject, _ := workflow.SplitMessage(t.Message())
	return bold(p.title(subject))
}

// explanation is the body of t's commit, or else its agent's summary, unless an open card shows that.
func (r runView) explanation(t *state.Task) string {
	_, body := workflow.SplitMessage(t.Message())
	if body == "" && t.Over() {
		return t.Output.Summary
	}
	return body
}

// checksPassed names the checks that Sluice has seen pass, as against those that an agent tells of.
func (r runView) checksPassed(p *page) string {
	run, name := r.run, func(command string) string { return p.name(oneLine(command)) }
	var whole string
	if run.Delivery.Verified != "" && run.Delivery.Verified == run.Integration.Head.Commit {
		whole = run.Plan.Verify
	}
	var own []string
	for _, t := range run.Delivered() {
		for n, stage := range t.Plan.Stages {
			progress := t.Route.Stages[n]
			if stage.Verifies && stage.Text != "" && stage.Text != whole && progress.Result == state.StagePassed && progress.Commit == t.Work.Head.Commit {
				own = lists.Union(own, stage.Text)
			}
		}
	}
	return around("Sluice saw these pass: ", joined("; ", around("", p.optionalName(oneLine(whole)), " on this result"),
		around("", few(own, name), " on a task's own result")), ".")
}

// acceptNotes shows what people said as they accepted the tasks and, with a nil among them, the workflow.
func (r runView) acceptNotes(p *page, tasks ...*state.Task) {
	var notes []workflow.Remark
	about := map[workflow.Remark][]workflow.TaskID{} // one command can accept several
	for _, t := range tasks {
		d, rest := r.run.Decision, ""
		if t != nil {
			d = t.Decision()
		} else if d != nil && len(r.run.Own()) > 1 {
			_, rest = workflow.SplitMessage(d.Message) // no commit is the workflow's own
		}
		if d == nil || d.Verdict != workflow.Accept || d.Note+rest == "" {
			continue
		}
		note := workflow.Remark{By: d.By, Text: d.Note + rest}
		if notes = lists.Union(notes, note); t != nil && !r.run.Single() {
			about[note] = append(about[note], t.ID)
		}
	}
	for _, note := range lists.First(notes, min(p.items, mostChanges)) {
		p.add(joined(" ", person(note.By), "accepted", taskIDs(about[note]), "with a note:"), p.quote(note.Text))
	}
}
