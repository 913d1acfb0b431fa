// Package job describes the work that the rules ask for and wait on: git, GitHub, agents and commands. Each kind
// has a [Request] and an [Outcome], which [Kinds] pairs. A job may run twice, and its outcome may come twice or
// late.
package job

import "sluice/workflow"

// ID numbers a job within its run.
type ID int

// Ticket names a job. A request embeds it, and the outcome carries it back. With no number, the
// state does not wait for the outcome.
type Ticket struct {
	Subject workflow.Subject `json:"subject"`
	Job     ID               `json:"job,omitzero"`
}

// IsEffect makes each type that embeds a ticket a [workflow.Effect].
func (Ticket) IsEffect() {}

// JobTicket returns the ticket.
func (t Ticket) JobTicket() Ticket { return t }

// Result returns the result of a job that has not failed so far.
func (t Ticket) Result() Result { return Result{Ticket: t} }

// Fail returns the outcome of a job that failed.
func (t Ticket) Fail(hold *workflow.Hold) Failed { return Failed{Result{Ticket: t, Failure: hold}} }

// Request is an effect that asks for a job. Its type embeds [Ticket].
type Request interface {
	workflow.Effect
	JobTicket() Ticket
}

// Outcome is the event with which a job ends. Its type embeds [Result].
type Outcome interface {
	workflow.Event
	JobResult() Result
}

// Result is what every outcome has.
type Result struct {
	Ticket
	Failure *workflow.Hold `json:"failure,omitzero"`
	Cost    workflow.Cost  `json:"cost,omitzero"`
}

// IsEvent makes each type that embeds a result a [workflow.Event].
func (Result) IsEvent() {}

// JobResult returns the result.
func (r Result) JobResult() Result { return r }

// Failed ends a job of any kind that has nothing to report but its failure. The rules take it as an
// outcome of the job's own kind, so that nothing waits for the job for ever.
type Failed struct{ Result }

// Done is the outcome of a job that has nothing to report.
type Done struct{ Result }

// Signal reaches a job while it runs: an instruction for its agent, other news or, with none of those, a demand to stop.
type Signal struct {
	Ticket
	Instruction *workflow.Instruction `json:"instruction,omitzero"`
	// Exhausted says that others have used the budget up, so the agent may make no further call to its model.
	Exhausted bool `json:"exhausted,omitzero"`
	// Adopted says that work ahead has become its task's own.
	Adopted bool `json:"adopted,omitzero"`
}

// Stops reports whether the signal tells its job to stop.
func (s Signal) Stops() bool { return s.Instruction == nil && !s.Exhausted && !s.Adopted }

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

// Delayed says that a job has been waiting for one of the server's workers, or that this is over.
// A job that soon gets one says nothing.
type Delayed struct {
	Ticket
	Over bool `json:"over,omitzero"`
}

func (Delayed) IsEvent() {}
