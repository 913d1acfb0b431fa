package job

import "sluice/workflow"

// These jobs work ahead of a gate. They push nothing: their commits are in bundles, each of which holds all
// that the run's start lacks.

// PrepareAhead is [Prepare] for results that have yet to be accepted.
type PrepareAhead struct {
	Ticket
	Start   workflow.Commit   `json:"start"`
	Onto    workflow.Commit   `json:"onto"`
	Pieces  []workflow.Commit `json:"pieces,omitzero"`
	Bundles []string          `json:"bundles,omitzero"` // of the pieces that are work ahead themselves
	Message Message           `json:"message"`
}

// PreparedAhead is the outcome of [PrepareAhead]. It has no baseline if the pieces clash.
type PreparedAhead struct {
	Result
	Baseline workflow.Commit `json:"baseline,omitzero"`
	Bundle   string          `json:"bundle,omitzero"`
}

// WorkAhead is [Work] that has no effect outside its sandbox and asks nobody, until a [Signal] makes it the task's own.
type WorkAhead struct {
	Work
	Bundles []string      `json:"bundles"`
	Spent   workflow.Cost `json:"spent,omitzero"` // ahead in its run so far, which counts against its half of a monthly budget
}

// WorkedAhead is the outcome of [WorkAhead].
type WorkedAhead struct {
	Worked
	Bundle string `json:"bundle,omitzero"`
	// Outside says that the step needs something outside the sandbox, so nothing of it is kept.
	Outside bool `json:"outside,omitzero"`
}

// Adopt is [Work] that has been done ahead. It pushes that step's files as the step itself would have, and has the same outcome.
type Adopt struct {
	Work
	Done WorkedAhead `json:"done"`
}

// Blobs lists what the step has stored.
func (e WorkedAhead) Blobs() []string { return append(e.Worked.Blobs(), e.Bundle) }
