package store

import (
	"maps"
	"testing"

	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

func TestACachedIssueIsUsedOnceAndOnlyForItsOwnState(t *testing.T) {
	issue, p := &state.Issue{Number: 1}, &plan.Plan{}
	for id := range worthKeeping {
		p.Tasks = append(p.Tasks, plan.Task{ID: workflow.TaskID(id + 1)})
	}
	issue.AddRun(p, ruleset.Rules{}, plan.Background{}, state.Submission{})
	fields, _ := Changed(issue, nil)
	var cache IssueCache
	take := func(fields map[string][]byte) *state.Issue {
		taken, err := cache.Take(fields)
		if err != nil {
			t.Fatal(err)
		}
		return taken
	}

	cache.Put(issue, fields)
	if take(maps.Clone(fields)) != issue {
		t.Error("an unchanged issue was decoded again")
	}
	if take(fields) == issue {
		t.Error("an issue that a failed event may have changed was used again")
	}

	cache.Put(issue, fields)
	later := maps.Clone(fields)
	later[taskField("1", 3)] = Encode(state.Task{ID: 3, Status: state.StatusHeld(&workflow.Hold{})})
	if got := take(later).Latest().Task(3).State(); got != state.Held {
		t.Errorf("the task that another replica held is %s", got)
	}
}
