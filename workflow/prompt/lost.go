package prompt

import (
	"fmt"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
)

const lostSessionText = "You have worked on this task before, in an earlier session that cannot be continued. " +
	"Your work so far is in the checkout. Do what is still missing, starting with the newest of what people have said."

// Full is the prompt for a fresh session that takes the place of one that turns out to be lost.
func Full(r *state.Run, t *state.Task, role workflow.Role) string {
	var past, p page
	if r.LastAgentTask() != nil { // its session has been through the earlier tasks too
		for _, earlier := range lists.Keep(r.Accepted(), func(u *state.Task) bool { return u.ID != t.ID }) {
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
