package step

import (
	"cmp"
	"fmt"

	"sluice/workflow"
	"sluice/workflow/effect"
)

// mostGaps is how many gaps a reply names.
const mostGaps = 10

// TellOfGaps tells a writer which comments agents do not get, and how to change that.
func (s *Step) TellOfGaps(to workflow.Origin, c workflow.Conversation) {
	gaps, what := c.Gaps(), "This comment is"
	switch {
	case len(gaps) == 0:
		return
	case len(gaps) > mostGaps: // the latest are the likeliest to matter
		gaps, what = gaps[len(gaps)-mostGaps:], fmt.Sprintf("These and %d more comments are", len(gaps)-mostGaps)
	case len(gaps) > 1:
		what = "These comments are"
	}
	s.Emit(effect.Reply{Thread: cmp.Or(to.Thread, s.Issue.Number), To: to.By, Gaps: gaps,
		Text: what + " left out for agents, who read only what nobody but writers wrote and edited. " +
			"A comment that you include reaches the tasks that start afterwards, and goes with the next change request."})
}
