package job

import (
	"sluice/workflow"
)

// Message is the text of a commit.
type Message struct {
	Text       string `json:"text"`  // people's words, which must stay text
	Stamp      string `json:"stamp"` // RUN/ID/ROUND
	AcceptedBy string `json:"acceptedBy,omitzero"`
}

// Begin finds the run's starting commit and creates its integration branch.
type Begin struct {
	Ticket
	BaseRef     string   `json:"baseRef"`
	Integration string   `json:"integration"`
	Resumed     *Resumed `json:"resumed,omitzero"` // takes the place of BaseRef
}

// Resumed is the integration branch that a run goes on from.
type Resumed struct {
	Branch string          `json:"branch"`
	Head   workflow.Commit `json:"head"` // as last seen; used only if the branch has been deleted
	// Start stays the start of the new run too: setup may run only on what no agent has touched.
	Start workflow.Commit `json:"start"`
}

// Begun is the outcome of [Begin].
type Begun struct {
	Result
	Start  workflow.Commit `json:"start,omitzero"`
	From   workflow.Commit `json:"from,omitzero"` // the tip of a resumed branch
	Target string          `json:"target,omitzero"`
	Base   workflow.Commit `json:"base,omitzero"` // the last commit of the target branch that Start holds
}

// Prepare merges Pieces into Start to make a task's baseline, and creates its branches.
// With no Base the task works on the integration branch, whose tip is its baseline. An update
// then merges Pieces and its target into that.
type Prepare struct {
	Ticket
	Start  workflow.Commit   `json:"start"`
	Pieces []workflow.Commit `json:"pieces,omitzero"`
	Branch string            `json:"branch"`
	Base   string            `json:"base,omitzero"`
	Head   workflow.Commit   `json:"head,omitzero"`   // as last seen; used only if the integration branch has been deleted
	Within []workflow.Commit `json:"within,omitzero"` // an update's: the results that the branch holds
	TargetMerge
	Message Message `json:"message"`
}

// Prepared is the outcome of [Prepare]: a branch, a clash or a hold.
type Prepared struct {
	Result
	Baseline     workflow.Commit `json:"baseline,omitzero"`
	Head         workflow.Commit `json:"head,omitzero"`
	Clash        *workflow.Clash `json:"clash,omitzero"`
	MergedTarget MergedTarget    `json:"mergedTarget,omitzero"` // by an update
}
