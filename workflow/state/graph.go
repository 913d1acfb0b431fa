package state

import (
	"slices"

	"sluice/lists"
	"sluice/workflow"
)

// reach returns the tasks that can be reached from the given ones in one step or more, in the
// plan's order.
func (r *Run) reach(from []*Task, next func(*Task) []*Task) []*Task {
	reached := map[workflow.TaskID]bool{}
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		for _, t := range next(todo[0]) {
			if !reached[t.ID] {
				reached[t.ID] = true
				todo = append(todo, t)
			}
		}
	}
	return lists.Keep(r.Tasks, func(t *Task) bool { return reached[t.ID] })
}

// Dependencies returns the tasks that t depends on directly.
func (r *Run) Dependencies(t *Task) []*Task { return lists.Map(t.Plan.Dependencies, r.Task) }

// Dependents returns the tasks that depend directly on t.
func (r *Run) Dependents(t *Task) []*Task { return r.next[t.ID] }

// Above returns everything upstream of the tasks.
func (r *Run) Above(tasks ...*Task) []*Task { return r.reach(tasks, r.Dependencies) }

// Below returns everything downstream of the tasks.
func (r *Run) Below(tasks ...*Task) []*Task { return r.reach(tasks, r.Dependents) }

// Nearest follows next from t and returns the first tasks on each path that pass the test.
func (r *Run) Nearest(t *Task, next func(*Task) []*Task, test func(*Task) bool) []*Task {
	return lists.Keep(r.reach([]*Task{t}, func(at *Task) []*Task {
		if at != t && test(at) {
			return nil
		}
		return next(at)
	}), test)
}

// UpstreamResults returns the tasks whose results t builds on directly. A dependency that
// passes nothing on is looked through.
func (r *Run) UpstreamResults(t *Task) []*Task {
	return r.Nearest(t, r.Dependencies, func(u *Task) bool { return u.AcceptedCommit() != "" })
}

// WaitingOn returns the undecided tasks that come next after t.
func (r *Run) WaitingOn(t *Task) []*Task { return r.Nearest(t, r.Dependents, (*Task).Undecided) }

// MarkCleared finds the tasks that no longer block others. A task can be decided before its own
// upstream is, so its decision alone is not enough.
func (r *Run) MarkCleared() {
	for again := true; again; {
		again = false
		for _, t := range r.Tasks {
			if !t.cleared && t.Decision() != nil && r.Unblocked(t) {
				t.cleared, again = true, true
			}
		}
	}
}

// Unblocked reports whether everything upstream of t is decided.
func (r *Run) Unblocked(t *Task) bool {
	return !slices.ContainsFunc(t.Plan.Dependencies, func(id workflow.TaskID) bool { return !r.Task(id).cleared })
}

// WaitsFor lists the dependencies that still block t.
func (r *Run) WaitsFor(t *Task) []*Task {
	return lists.Keep(r.Dependencies(t), func(u *Task) bool { return !u.cleared })
}
