package rules

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
)

// Queue is one queue of a repository: the workflows that have no decision yet, in order.
// The first has its turn.
type Queue struct {
	Members  []workflow.Member `json:"members"`
	Departed []string          `json:"left,omitzero"` // the last runs to leave, so that a late arrival does not bring one back
}

// Arrive adds a run by the time of its submission, but never ahead of the one that has its turn.
func (l *Queue) Arrive(m workflow.Member) []Addressed {
	if l.find(m.Run) >= 0 || slices.Contains(l.Departed, m.Run) {
		return nil
	}
	l.Members = append(l.Members, m)
	slices.SortStableFunc(l.Members[1:], workflow.BySubmission)
	return l.positions()
}

// Depart removes a run, and passes its decision on to those behind it if it says so.
func (l *Queue) Depart(d effect.Departure) []Addressed {
	l.Departed = lists.Union(l.Departed[max(0, len(l.Departed)-keptDepartures):], d.Run)
	at := l.find(d.Run)
	if at < 0 {
		return nil
	}
	var news []Addressed
	if d.Downstream == command.Hold || d.Downstream == command.Cascade {
		for _, m := range l.Members[at+1:] {
			news = append(news, Addressed{m.Issue, event.DecidedAhead{Behind: m.Run, Issue: d.Issue, Run: d.Run, Decision: d.Decision, Downstream: d.Downstream}})
		}
	}
	if d.Downstream == command.Cascade {
		l.Members = l.Members[:at+1]
	}
	l.Members = slices.Delete(l.Members, at, at+1)
	return append(news, l.positions()...)
}

func (l *Queue) find(run string) int {
	return slices.IndexFunc(l.Members, func(m workflow.Member) bool { return m.Run == run })
}

// positions tells the members whose place has changed.
func (l *Queue) positions() []Addressed {
	var news []Addressed
	for n := range l.Members {
		m := &l.Members[n]
		place := workflow.Position{MayStart: n == 0, Ahead: n, Awaited: n < len(l.Members)-1}
		if n > 0 {
			place.After, place.First = l.Members[n-1].Issue, l.Members[0].Issue
		}
		if place != m.Position {
			m.Position = place
			news = append(news, Addressed{m.Issue, event.Repositioned{Run: m.Run, Position: place}})
		}
	}
	return news
}

// keptDepartures bounds [Line.Left].
const keptDepartures = 100

// Addressed is an event that a line sends to one of its issues.
type Addressed struct {
	Issue int
	Event workflow.Event
}
