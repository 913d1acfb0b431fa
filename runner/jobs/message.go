package jobs

import (
	"fmt"

	"sluice/gh/view"
	"sluice/workflow/job"
)

const (
	// stampKey starts the trailer that names a commit's run, task and round. It keeps two tasks from ever sharing a commit.
	stampKey = "Sluice-Task: "
	// skipLine has a line of its own in the body, since trailers must come last and a subject may have to fit a convention.
	skipLine = "[skip ci]\n\n"
)

// commitText writes a commit's message.
func (a *attempt) commitText(m job.Message) string {
	text := view.DefuseCommit(m.Text) + "\n\n"
	if m.SkipsCI {
		text += skipLine
	}
	if m.AcceptedBy != "" {
		text += fmt.Sprintf("Accepted-by: %s\n", m.AcceptedBy)
	}
	if m.Stamp != "" {
		text += stampKey + m.Stamp + "\n"
	}
	if m.SignOff {
		text += a.signOff()
	}
	return text
}

// signOff is the trailer that a DCO check asks of the App's commits.
func (a *attempt) signOff() string {
	return fmt.Sprintf("Signed-off-by: %s <%s>\n", a.author.Name, a.author.Email)
}
