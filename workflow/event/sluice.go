package event

import (
	"sluice/workflow"
	"sluice/workflow/command"
)

// PreviewOverdue is the end of a task's wait for its preview.
type PreviewOverdue struct {
	Subject workflow.Subject `json:"subject"`
	Epoch   int              `json:"epoch"`
	Round   int              `json:"round"`
}

func (PreviewOverdue) IsEvent() {}

// Repositioned is a run's new place in its queue.
type Repositioned struct {
	Run      string            `json:"run"`
	Position workflow.Position `json:"position"`
}

func (Repositioned) IsEvent() {}

// DecidedAhead is a decision on a workflow further up the queue that reaches this one.
type DecidedAhead struct {
	Behind     string             `json:"behind"`
	Issue      int                `json:"issue"` // of the workflow that was decided
	Run        string             `json:"run"`
	Decision   workflow.Decision  `json:"decision"`
	Downstream command.Downstream `json:"downstream"`
}

func (DecidedAhead) IsEvent() {}

// Shown says that GitHub shows the last state of a run that has been swept.
type Shown struct {
	Run string `json:"run"`
}

func (Shown) IsEvent() {}

// StateOutdated says that GitHub shows work of Sluice's which the state does not know of. To go on
// from that state would do the work again, so only a person may.
type StateOutdated struct {
	Signs    []workflow.Sign `json:"signs"`
	Done     []string        `json:"done,omitzero"`  // the ids of the acts that were carried out
	Heads    []HeadMoved     `json:"heads,omitzero"` // where that has left branches
	Delivery *MergedDelivery `json:"delivery,omitzero"`
}

func (StateOutdated) IsEvent() {}

// MergedDelivery is how GitHub shows a run that has been delivered.
type MergedDelivery struct {
	Merge  workflow.Origin                   `json:"merge"` // its thread is the pull request
	Target string                            `json:"target"`
	Tasks  map[workflow.TaskID]workflow.Pull `json:"tasks,omitzero"` // their own pull requests that have ended
}
