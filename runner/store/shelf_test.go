package store

import (
	"maps"
	"testing"

	"sluice/workflow"
)

func TestAShelvedIssueIsUsedOnceAndOnlyForItsOwnState(t *testing.T) {
	run := &workflow.Run{Plan: &workflow.Plan{Tasks: make([]workflow.TaskPlan, worthKeeping)}}
	for range worthKeeping {
		run.Tasks = append(run.Tasks, &workflow.Task{State: workflow.Queued})
	}
	issue := &workflow.Issue{Number: 1, Runs: []*workflow.Run{run}}
	state := Changed(issue, nil)
	var shelf Shelf
	take := func(state map[string][]byte) *workflow.Issue {
		taken, err := shelf.Take(state)
		if err != nil {
			t.Fatal(err)
		}
		return taken
	}

	shelf.Put(issue, state)
	if take(maps.Clone(state)) != issue {
		t.Error("an unchanged issue was decoded again")
	}
	if take(state) == issue {
		t.Error("an issue that a failed event may have changed was used again")
	}

	shelf.Put(issue, state)
	later := maps.Clone(state)
	later[taskField(0, 3)] = Encode(workflow.Task{State: workflow.Held})
	if got := take(later).Runs[0].Tasks[3].State; got != workflow.Held {
		t.Errorf("the task that another replica held is %s", got)
	}
}
