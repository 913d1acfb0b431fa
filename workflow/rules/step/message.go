package step

import (
	"cmp"
	"fmt"

	"sluice/workflow/job"
	"sluice/workflow/state"
)

// Message is the text of one of t's commits.
func (s *Step) Message(t *state.Task, round int, text string) job.Message {
	return job.Message{Text: text, Stamp: fmt.Sprintf("%s/%d/%d", s.Run.Name, t.ID, round), SignOff: s.Run.Plan.Policy.SignOff}
}

// ResultMessage is the text of the commit that delivers the work of t, which has its decision.
func (s *Step) ResultMessage(t *state.Task) job.Message {
	return s.Message(t, t.Route.Round, cmp.Or(t.Decision().Note, t.Plan.Title))
}
