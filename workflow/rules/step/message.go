package step

import (
	"fmt"

	"sluice/workflow/job"
	"sluice/workflow/state"
)

// Message is the text of one of t's commits.
func (s *Step) Message(t *state.Task, round int, text string) job.Message {
	return job.Message{Text: text, Stamp: fmt.Sprintf("%s/%d/%d", s.Run.Name, t.ID, round), SignOff: s.Run.Plan.Policy.SignOff}
}

// RoundMessage is the text of the commit of t's coming round, unless its agent gives a new one there.
func (s *Step) RoundMessage(t *state.Task) job.Message {
	return s.Message(t, t.Route.Round+1, s.Run.MessageOf(t))
}

// ResultMessage is the text of the commit that delivers the work of t, which has its decision.
func (s *Step) ResultMessage(t *state.Task) job.Message {
	return s.Message(t, t.Route.Round, s.Run.MessageOf(t))
}
