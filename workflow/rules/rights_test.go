package rules_test

import (
	"slices"
	"testing"

	"sluice/workflow/event"
	"sluice/workflow/rules"
	"sluice/workflow/state"
)

func TestARefusedCommandIsNotCarriedOutWhenItComesAgainFromAWriter(t *testing.T) {
	w := given(t, "alice submits: 1 gated; 2\nagent 1 changes a.txt\neve on task 1: /accept")
	at := slices.IndexFunc(w.sent, func(m rules.Addressed) bool {
		e, is := m.Event.(event.Commanded)
		return is && e.Origin.By == "eve"
	})
	again := w.sent[at].Event.(event.Commanded)
	again.Origin.Writer = true
	w.send(w.current, again)
	if got := w.task("1").State(); got != state.Review {
		t.Errorf("the task is %s", got)
	}
}
