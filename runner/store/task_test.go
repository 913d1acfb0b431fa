package store

import (
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/state"
)

func TestAStoredTaskSaysNothingTwiceAndReadsBackWhole(t *testing.T) {
	const summary, baseline, head, other = "It is done.", "b1b1", "e2e2", "c3c3"
	for name, task := range map[string]state.Task{
		"not started": {Route: state.Route{Stages: make([]state.StageProgress, 2)}},
		"at a gate": {
			Work:   state.Work{Baseline: baseline, Target: baseline, Head: workflow.Head{Commit: head}, LastRound: head},
			Route:  state.Route{Stages: []state.StageProgress{{Commit: other, Output: "ok"}, {Commit: head, Output: summary}, {}}},
			Output: state.Output{Summary: summary},
		},
		"with no work": {
			Work:   state.Work{Baseline: head, Target: other, Head: workflow.Head{Commit: head}},
			Route:  state.Route{Stages: []state.StageProgress{{Output: "ok"}}},
			Output: state.Output{Summary: summary},
		},
		"with no summary": {Route: state.Route{Stages: []state.StageProgress{{Output: "ok"}, {}}}},
	} {
		want := string(Encode(task))
		data := Encode(storedTaskOf(&task))
		if strings.Count(string(data), summary) > 1 || strings.Count(string(data), baseline) > 1 {
			t.Errorf("a task %s repeats itself: %s", name, data)
		}
		stored, err := Decode[storedTask](data)
		if err != nil {
			t.Fatal(err)
		}
		if read, kept := string(Encode(stored.task())), string(Encode(task)); read != want || kept != want {
			t.Errorf("a task %s was\n%s\nand is now\n%s\nand reads back as\n%s", name, want, kept, read)
		}
	}
}
