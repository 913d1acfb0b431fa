package news

import (
	"fmt"
	"slices"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
)

func OnRepositioned(s *step.Step, e event.Repositioned) {
	if s.Enter(e.Run) && s.Run.Decision == nil && (e.Position.MayStart || !s.Run.Position.MayStart) { // a turn is never taken back
		s.Run.Position = e.Position
	}
}

func OnDecidedAhead(s *step.Step, e event.DecidedAhead) {
	id := "departure/" + e.Run
	if !s.Enter(e.Behind) || s.Run.Decision != nil || slices.Contains(s.Issue.Handled, id) {
		return
	}
	s.Issue.Handled = append(s.Issue.Handled, id)
	if e.Downstream == command.Cascade {
		run.Decide(s, workflow.Decision{Verdict: e.Decision.Verdict, By: e.Decision.By, At: s.Now, Note: e.Decision.Note,
			Cause: fmt.Sprintf("#%d", e.Issue)}, command.Command{})
		return
	}
	s.Run.Epoch++
	s.Run.Hold = &workflow.Hold{Reason: workflow.UpstreamCancelled,
		Cause: fmt.Sprintf("The workflow of #%d, ahead of this one in the queue, was %s.", e.Issue, e.Decision.Verdict)}
}
