package jobs

import (
	"fmt"

	"sluice/gh/view"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
)

// skipLine has a line of its own in the body, since trailers must come last and a subject may have to fit a convention.
const skipLine = "[skip ci]\n\n"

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
		text += job.StampKey + m.Stamp + "\n"
	}
	if m.SignOff {
		text += a.signOff()
	}
	return text
}

// checkMessage says which of the repository's rules a commit would break, if its message had that text.
func (a *attempt) checkMessage(m job.Message, text string) error {
	m.Text, m.SkipsCI = text, false // as it is delivered
	whole := a.commitText(m)
	if broken := a.rules.MessagePatterns().BrokenBy(whole); len(broken) > 0 {
		return fmt.Errorf("%s With Sluice's trailers, yours is %q", prompt.MessageRules(broken), whole)
	}
	return nil
}

// signOff is the trailer that a DCO check asks of the App's commits.
func (a *attempt) signOff() string {
	return fmt.Sprintf("Signed-off-by: %s <%s>\n", a.author.Name, a.author.Email)
}
