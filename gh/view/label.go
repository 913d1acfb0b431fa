package view

import (
	"sluice/workflow/state"
)

// Label is a label of the repository.
type Label struct {
	Name        string
	Color       string // six hex digits
	Description string
}

// Labels lists every label that Label can return.
func Labels() []Label {
	return []Label{
		{LabelName(state.PhaseQueued), "d0d7de", "Waits for the workflows ahead of it, or for a free place"},
		{LabelName(state.PhaseWorking), "0969da", "Tasks are running"},
		{LabelName(state.PhaseNeedsYou), "fbca04", "Waits for a review, an answer, a decision or a correction"},
		{LabelName(state.PhaseReady), "8250df", "The delivery pull request waits for its merge"},
		{LabelName(state.PhaseDone), "1a7f37", "The run has ended"},
		{LabelName(state.PhaseRejected), "cf222e", "The workflow was rejected"},
	}
}

// Label is the one label that the issue should have. It is zero if there is no run, and no workflow to correct.
func (v View) Label() Label {
	var phase state.Phase
	if v.Issue.AwaitsCorrection() {
		phase = state.PhaseNeedsYou
	} else if run := v.Issue.Latest(); run != nil {
		phase = run.Phase()
	}
	for _, label := range Labels() {
		if label.Name == LabelName(phase) {
			return label
		}
	}
	return Label{}
}

// LabelName names the label of a phase.
func LabelName(phase state.Phase) string { return "sluice: " + string(phase) }
