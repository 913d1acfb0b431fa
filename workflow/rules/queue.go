package rules

import (
	"fmt"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
)

// Queue is one queue of a repository: the workflows that have no decision yet, in order. Only the first may start.
type Queue struct {
	Members  []workflow.Member `json:"members"`
	Departed []string          `json:"left,omitzero"` // the last runs to leave, so that a late arrival does not bring one back
}

// Arrive adds a run by the time of its submission, but never ahead of the first, which may have started.
func (q *Queue) Arrive(m workflow.Member) []Addressed {
	if q.find(m.Run) >= 0 || slices.Contains(q.Departed, m.Run) {
		return nil
	}
	q.Members = append(q.Members, m)
	slices.SortStableFunc(q.Members[1:], workflow.BySubmission)
	return q.positions()
}

// Depart removes a run, and passes its decision on to those behind it if it says so.
func (q *Queue) Depart(d effect.Departure) []Addressed {
	q.Departed = lists.Union(q.Departed[max(0, len(q.Departed)-keptDepartures):], d.Run)
	at := q.find(d.Run)
	if at < 0 {
		return nil
	}
	var events []Addressed
	if d.Downstream == command.Hold || d.Downstream == command.Cascade {
		for _, m := range q.Members[at+1:] {
			ahead := event.DecidedAhead{Behind: m.Run, Issue: d.Issue, Run: d.Run, Decision: d.Decision, Downstream: d.Downstream}
			events = append(events, Addressed{m.Issue, ahead})
		}
	}
	if d.Downstream == command.Cascade {
		q.Members = q.Members[:at+1]
	}
	q.Members = slices.Delete(q.Members, at, at+1)
	return append(events, q.positions()...)
}

func (q *Queue) find(run string) int {
	return slices.IndexFunc(q.Members, func(m workflow.Member) bool { return m.Run == run })
}

// positions tells the members whose position has changed.
func (q *Queue) positions() []Addressed {
	var events []Addressed
	for n := range q.Members {
		m := &q.Members[n]
		position := workflow.Position{MayStart: n == 0, Ahead: n, Awaited: n < len(q.Members)-1}
		if n > 0 {
			position.After, position.First = q.Members[n-1].Issue, q.Members[0].Issue
		}
		if position != m.Position {
			m.Position = position
			events = append(events, Addressed{m.Issue, event.Repositioned{Run: m.Run, Position: position}})
		}
	}
	return events
}

// keptDepartures bounds [Queue.Departed].
const keptDepartures = 100

// Addressed is an event that a queue sends to one of its issues.
type Addressed struct {
	Issue int
	Event workflow.Event
}

func onRepositioned(s *step.Step, e event.Repositioned) {
	if s.Enter(e.Run) && s.Run.Decision == nil && (e.Position.MayStart || !s.Run.Position.MayStart) { // leave to start is never taken back
		s.Run.Position = e.Position
	}
}

func onDecidedAhead(s *step.Step, e event.DecidedAhead) {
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
	s.Run.SetHold(&workflow.Hold{Reason: workflow.UpstreamCancelled,
		Cause: fmt.Sprintf("The workflow of #%d, ahead of this one in the queue, was %s.", e.Issue, e.Decision.Verdict)})
}
