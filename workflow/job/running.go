package job

import (
	"sluice/workflow"
)

// Signal reaches a job while it runs: a note for its agent or, with none, the order to stop.
type Signal struct {
	Ticket
	Instruction *workflow.Instruction `json:"instruction,omitzero"`
	// Exhausted says that others have used the budget up, so the agent may make no further call to its model.
	Exhausted bool `json:"exhausted,omitzero"`
}

// Stops reports whether the signal orders its job to stop.
func (s Signal) Stops() bool { return s.Instruction == nil && !s.Exhausted }

// Asked is a form that an agent raised while its job goes on. With none, the agent has
// dropped its live request.
type Asked struct {
	Ticket
	Form *workflow.Form `json:"form"`
}

func (Asked) IsEvent() {}

// Spending is what an agent's job has used so far. Its outcome gives the whole.
type Spending struct {
	Ticket
	Cost workflow.Cost `json:"cost"`
}

func (Spending) IsEvent() {}

// Delayed says that a job has been waiting for one of the server's places, or that this is over.
// A job that soon gets one says nothing.
type Delayed struct {
	Ticket
	Over bool `json:"over,omitzero"`
}

func (Delayed) IsEvent() {}
