package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sluice/workflow/command"
)

// Line is one queue of a repository: the workflows that have no decision yet, in order.
// The first has its turn.
type Line struct {
	Members []Member `json:"members"`
	Left    []string `json:"left,omitzero"` // the last runs to leave, so that a late arrival does not bring one back
}

// keptLeavers bounds [Line.Left].
const keptLeavers = 100

// Member is a run in a line.
type Member struct {
	Issue int       `json:"issue"`
	Run   string    `json:"run"`
	At    time.Time `json:"at"`
	Place Place     `json:"place,omitzero"` // as it was last told
}

// Arrival puts a run into its line.
type Arrival struct {
	Queue  string `json:"queue"`
	Member Member `json:"member"`
}

// Departure takes a run out of its line: one that is decided, or starts out of turn.
type Departure struct {
	Queue      string             `json:"queue"`
	Issue      int                `json:"issue"`
	Leaver     string             `json:"leaver"` // the run's name
	Decision   Decision           `json:"decision"`
	Downstream command.Downstream `json:"downstream,omitzero"`
}

// News is an event that a line sends to one of its issues.
type News struct {
	Issue int
	Event Event
}

// Arrive adds a run by the time of its submission, but never ahead of the one that has its turn.
func (l *Line) Arrive(m Member) []News {
	if l.find(m.Run) >= 0 || slices.Contains(l.Left, m.Run) {
		return nil
	}
	l.Members = append(l.Members, m)
	slices.SortStableFunc(l.Members[1:], BySubmission)
	return l.places()
}

// BySubmission orders members as they were submitted. GitHub's times have only whole seconds.
func BySubmission(a, b Member) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Issue, b.Issue)) }

// Depart removes a run, and passes its decision on to those behind it if it says so.
func (l *Line) Depart(d Departure) []News {
	l.Left = union(l.Left[max(0, len(l.Left)-keptLeavers):], d.Leaver)
	at := l.find(d.Leaver)
	if at < 0 {
		return nil
	}
	var news []News
	if d.Downstream == command.Hold || d.Downstream == command.Cascade {
		for _, m := range l.Members[at+1:] {
			news = append(news, News{m.Issue, Overtaken{m.Run, d}})
		}
	}
	if d.Downstream == command.Cascade {
		l.Members = l.Members[:at+1]
	}
	l.Members = slices.Delete(l.Members, at, at+1)
	return append(news, l.places()...)
}

func (l *Line) find(run string) int {
	return slices.IndexFunc(l.Members, func(m Member) bool { return m.Run == run })
}

// places tells the members whose place has changed.
func (l *Line) places() []News {
	var news []News
	for n := range l.Members {
		m := &l.Members[n]
		place := Place{Turn: n == 0, Ahead: n, Awaited: n < len(l.Members)-1}
		if n > 0 {
			place.After, place.First = l.Members[n-1].Issue, l.Members[0].Issue
		}
		if place != m.Place {
			m.Place = place
			news = append(news, News{m.Issue, Placed{m.Run, place}})
		}
	}
	return news
}

func (e Placed) apply(s *step) {
	if s.enter(e.Run) && s.run.Decision == nil && (e.Place.Turn || !s.run.Place.Turn) { // a turn is never taken back
		s.run.Place = e.Place
	}
}

func (s *step) cannotLeaveLine(o Order) *refusal {
	if o.Command.Now && s.run.Place.Turn {
		return refuse("`--now` is for a workflow that waits in a queue, and this one does not.").
			try(o.with(func(c *command.Command) { c.Now = false }))
	}
	return nil
}

// leaveLine lets the run go on as if it had no queue. Those behind it move up.
func (s *step) leaveLine() {
	r := s.run
	r.Place = Place{Turn: true}
	s.emit(Departure{Queue: r.Plan.Queue, Issue: s.issue.Number, Leaver: r.Name})
}

func (e Overtaken) apply(s *step) {
	id := "departure of " + e.Leaver
	if !s.enter(e.Run) || s.run.Decision != nil || slices.Contains(s.issue.Heard, id) {
		return
	}
	s.issue.Heard = append(s.issue.Heard, id)
	if e.Downstream == command.Cascade {
		s.decideRun(Decision{Verdict: e.Decision.Verdict, By: e.Decision.By, At: s.now, Note: e.Decision.Note,
			Cause: fmt.Sprintf("#%d", e.Issue)}, command.Command{})
		return
	}
	s.run.Epoch++
	s.run.Hold = &Hold{Reason: UpstreamCancelled,
		Cause: fmt.Sprintf("The workflow of #%d, ahead of this one in the queue, was %s.", e.Issue, e.Decision.Verdict)}
}
