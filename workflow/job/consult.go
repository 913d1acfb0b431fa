package job

import (
	"sluice/workflow"
	"sluice/workflow/plan"
)

// Consult runs an agent on a read-only copy of a task, and keeps nothing but its reply.
type Consult struct {
	Ticket
	Environment Environment     `json:"environment"`
	Turn        Turn            `json:"turn"`
	Branch      string          `json:"branch"`
	Commit      workflow.Commit `json:"commit"`
}

// Consulted is the outcome of [Consult].
type Consulted struct {
	Result
	Text   string `json:"text,omitzero"`
	Afresh bool   `json:"afresh,omitzero"` // as in [Worked]
}

// WritePlan has a read-only agent write a workflow, and mend it until it is valid.
type WritePlan struct {
	Ticket
	Environment Environment `json:"environment"`
	Turn        Turn        `json:"turn"`
	BaseRef     string      `json:"baseRef"`
	Settings    []byte      `json:"settings,omitzero"` // the repository's, which the workflow is checked with
}

// PlanWritten is the outcome of [Study].
type PlanWritten struct {
	Result
	YAML    string     `json:"yaml,omitzero"`
	Plan    *plan.Plan `json:"plan,omitzero"`
	Summary string     `json:"summary,omitzero"`
}
