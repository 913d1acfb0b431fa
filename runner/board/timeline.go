package board

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"sluice/gh/view"
	"sluice/workflow"
	"sluice/workflow/state"
)

// Activity is what a task, or the workflow itself, spends time on.
type Activity byte

// The activities, as they are stored.
const (
	Idle    Activity = 0
	Queued  Activity = 'q'
	Working Activity = 'w'
	Waiting Activity = 'p' // for people
)

// Span is a time in which a task did one thing. Task zero is the workflow.
type Span struct {
	Task     workflow.TaskID
	Activity Activity
	From, To time.Time
}

// timeline has a line for each change of an activity: "3 w 1500" says that task 3 began to work 1,500 ms after
// the submission. Every event reads it whole, which JSON would make slow for hundreds of tasks.
type timeline struct {
	began time.Time
	lines []byte
}

const idleSign = '-'

type mark struct {
	activity Activity
	at       time.Time
}

func (t timeline) marks() iter.Seq2[workflow.TaskID, mark] {
	return func(yield func(workflow.TaskID, mark) bool) {
		for line := range bytes.Lines(t.lines) {
			task, rest, _ := bytes.Cut(line, []byte(" "))
			id, _ := strconv.Atoi(string(task))
			ms, _ := strconv.ParseInt(string(rest[2:len(rest)-1]), 10, 64)
			m := mark{Activity(rest[0]), t.began.Add(time.Duration(ms) * time.Millisecond)}
			if m.activity == idleSign {
				m.activity = Idle
			}
			if !yield(workflow.TaskID(id), m) {
				return
			}
		}
	}
}

// extend adds the changes that the run shows, each as of the time that since gives. It returns each task's latest mark.
func (t *timeline) extend(run *state.Run, waits []view.Wait, since func(*state.Task) time.Time) map[workflow.TaskID]mark {
	latest := make(map[workflow.TaskID]mark, len(run.Tasks))
	for id, m := range t.marks() {
		latest[id] = m
	}
	t.lines = slices.Clip(t.lines) // they are the lease's
	for _, task := range append([]*state.Task{nil}, run.Tasks...) {
		id, activity := run.Subject(task).Task, activityOf(run, task, waits)
		if activity != latest[id].activity {
			after := max(0, since(task).Sub(t.began), latest[id].at.Sub(t.began)).Truncate(time.Millisecond) // replicas' clocks may differ
			latest[id] = mark{activity, t.began.Add(after)}
			t.lines = fmt.Appendf(t.lines, "%d %c %d\n", id, max(activity, idleSign), after.Milliseconds())
		}
	}
	return latest
}

// activityOf takes nil for the workflow.
func activityOf(run *state.Run, t *state.Task, waits []view.Wait) Activity {
	switch {
	case run.Ended():
		return Idle
	case t == nil && slices.ContainsFunc(waits, func(w view.Wait) bool { return w.Task == 0 }), t != nil && t.NeedsPerson():
		return Waiting
	case t == nil && !run.Position.MayStart, t != nil && (t.State() == state.Queued || run.AwaitsWorker(t)):
		return Queued
	case t == nil && run.Verifying(), t != nil && t.State() == state.Working:
		return Working
	}
	return Idle
}

// spans lists what was done, in the order in which it began. What still goes on ends now.
func (t timeline) spans(now time.Time) (spans []Span) {
	open := map[workflow.TaskID]int{}
	for id, m := range t.marks() {
		if at, ok := open[id]; ok {
			spans[at].To = m.at
			delete(open, id)
		}
		if m.activity != Idle {
			open[id] = len(spans)
			spans = append(spans, Span{id, m.activity, m.at, m.at.Add(max(0, now.Sub(m.at)))})
		}
	}
	return spans
}
