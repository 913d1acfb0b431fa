package rules_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/rules"
	"sluice/workflow/state"
)

func TestARunThatHasMovedOnStartsNothingUntilAPersonSaysSo(t *testing.T) {
	for name, script := range map[string]string{
		"one task at work":   "alice submits: 1",
		"one task at a gate": "alice submits: 1 gated\nagent 1 changes a.txt",
		"tasks at work":      "alice submits max=2: 1; 2; 3; 4 after=1",
		"delivered":          "alice submits: 1; 2\nagent 1 changes a.txt\nagent 2 changes b.txt",
	} {
		t.Run(name, func(t *testing.T) {
			w := given(t, script)
			moved := event.StateOutdated{Signs: []workflow.Sign{{ID: "done", Text: "something was done"}}}
			w.send(firstIssue, moved)
			w.do("git catches up")
			w.do("alice on issue, 5 minutes ago: /continue")
			if r := w.run(); r.Phase() != state.PhaseNeedsYou || len(w.jobs) > 0 {
				w.fail("the run is %s, with %d jobs", r.Phase(), len(w.jobs))
			}
			w.do("alice on issue: /continue")
			w.send(firstIssue, moved)
			if r := w.run(); r.Hold != nil || slices.ContainsFunc(r.Tasks, func(t *state.Task) bool { return t.Hold() != nil }) {
				w.fail("the same signs hold the run again")
			}
			w.bringTo(func(*state.Run) bool { return false })
		})
	}
}

func TestAForgottenRunThatWasDeliveredIsNotOfferedAgain(t *testing.T) {
	issue := &state.Issue{Number: firstIssue}
	effects := rules.Step(issue, time.Now(), event.StateOutdated{Signs: []workflow.Sign{{ID: "merged/7", Text: "merged"}}, Delivery: &event.MergedDelivery{Merge: workflow.Origin{Thread: 7}}})
	if reply, _ := effects[0].(effect.Reply); !strings.Contains(reply.Text, "delivered in #7") || reply.Try != nil {
		t.Errorf("got %+v", effects)
	}
}
