package state

import (
	"slices"
	"testing"

	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
)

func TestOnlyIndependentResultsAreJoined(t *testing.T) {
	type ids = []workflow.TaskID
	tasks := []plan.Task{{ID: 1}, {ID: 2}, {ID: 3, Dependencies: ids{1}}, {ID: 4, Dependencies: ids{1, 3}}, {ID: 5, Dependencies: ids{2, 4}}}
	for name, c := range map[string]struct {
		shared bool
		done   workflow.TaskID
		want   ids
	}{"isolated": {want: ids{5}}, "shared": {shared: true}, "resumed": {done: 2}} {
		run := new(Issue).NextRun(&plan.Plan{Shared: c.shared, Tasks: tasks}, ruleset.Rules{})
		if got := run.ForeseenWork(func(t *Task) bool { return t.ID == c.done }).Joins; !slices.Equal(got, c.want) {
			t.Errorf("%s: want %v, got %v", name, c.want, got)
		}
	}
}
