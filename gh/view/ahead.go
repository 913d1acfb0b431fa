package view

import (
	"fmt"

	"sluice/workflow/state"
)

// ahead says how far a blocked task's work ahead has come. It is empty if there is none.
func (r runView) ahead(t *state.Task) string {
	if t == nil || t.Ahead == nil || t.State() != state.Blocked {
		return ""
	}
	draft, j := t.Ahead.Draft, t.AheadJob()
	passed := ""
	if stages := len(t.Plan.Stages); stages > 1 && draft.Result() == "" {
		passed = fmt.Sprintf(" (%d of %d stages)", draft.Route.At, stages)
	}
	switch {
	case draft.Result() != "":
		return "done ahead"
	case t.Ahead.Stop != "":
		return "stopped ahead" + passed + ": " + aheadStops[t.Ahead.Stop]
	case draft.Held():
		return "stopped ahead" + passed + ": it would be held"
	case draft.State() != state.Queued:
		return "stopped ahead" + passed + ": it will need a person once it starts"
	case j == nil && draft.Started() || j != nil && (j.Delayed || j.Killed):
		return "waits to work ahead" + passed
	}
	return "working ahead" + passed
}

var aheadStops = map[state.AheadStop]string{
	state.StopConflict: "the results upstream conflict",
	state.StopOutside:  "it needs something outside its sandbox",
	state.StopFailure:  "a step failed, and will be tried again",
	state.StopBudget:   "it has used its half of the budget",
}

// costOf is a task's cost, with the part that was spent in vain.
func costOf(t *state.Task) string {
	return cost(t.Cost) + around(" (dropped work ahead: ", cost(t.Dropped), ")")
}
