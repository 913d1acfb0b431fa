package workflow

import (
	"fmt"
	"strings"
)

const lostSessionText = "You have worked on this task before, in an earlier session that cannot be continued. " +
	"Your work so far is in the checkout. Do what is still missing, starting with the newest of what people have said."

// story is the prompt for a fresh session that takes the place of one that turns out to be lost.
func (r *Run) story(t *Task, role Role) string {
	var past, p page
	if r.lastWorker() != nil { // its session has been through the earlier tasks too
		for _, earlier := range keep(r.accepted(), func(u *Task) bool { return u.ID != t.ID }) {
			past.section(fmt.Sprintf("What people said during task %d, which is done", earlier.ID), earlier.saidText())
		}
	}
	past.section("What people said in your earlier session", t.saidText())
	past.section("The last summary of this task", t.Summary)
	p.WriteString(r.promptAfter(past.String(), t, role, true) + "\n")
	p.say(t.unconfirmedText())
	p.say(lostSessionText)
	return p.text()
}

// saidText holds the messages and answers that t's agent got. A permission was for one call, and is left out.
func (t *Task) saidText() string {
	texts := remarks(t.Told)
	for _, f := range t.Forms {
		if f.Kind != Permission && (f.State == FormAnswered || f.State == FormDeclined) {
			texts = append(texts, strings.TrimSpace(answersText(f)))
		}
	}
	return strings.Join(texts, "\n\n")
}

// replaceSession takes note that a turn went on in a fresh session, and says so. Of an agent
// that can never go on with one, it says so only once.
func (s *step) replaceSession(t *Task, job Job) {
	if !t.Sessions[job.Session].Replaces {
		s.reply(Origin{Thread: s.issue.Thread(s.run, t)}, refuse("The agent of task %d could not go on with its session, so it went on in a "+
			"fresh session. It was told the task, all feedback and its last summary, and has its work so far. The log has the cause.", t.ID))
	}
	for n, stage := range t.Plan.Stages {
		if n != t.Stage && stage.Kind == PromptStage && t.sessionKey(n, Doer) == job.Session {
			t.Stages[n].Briefed = false
		}
	}
}
