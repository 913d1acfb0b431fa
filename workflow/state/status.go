package state

import (
	"encoding/json"

	"sluice/workflow"
)

// State is where a task stands, in a word.
type State string

// UnderWay reports whether a task in this state goes on without a person.
func (state State) UnderWay() bool { return state == Blocked || state == Queued || state == Working }

// The states of a task.
const (
	Blocked   State = "blocked" // it waits for decisions upstream
	Queued    State = "queued"  // it waits for room to work; it may have run before
	Working   State = "working" // also while it waits for its preview or a conflict's resolution
	Review    State = "review"  // it is at its own gate or a stage's
	Asking    State = "asking"  // it waits for an answer, and has no process
	Paused    State = "paused"
	Stopped   State = "stopped"
	Held      State = "held"
	Accepted  State = State(workflow.Accept)
	Cancelled State = State(workflow.Cancel)
	Deferred  State = State(workflow.Defer)
	Rejected  State = State(workflow.Reject)
	NotRun    State = "not run" // the workflow was decided first
)

// Status is a state with the details that belong to it. Only the values and functions below make
// one, so a detail never outlives its state: a held task always has a hold, and no other task has.
type Status struct{ is status }

// State returns the status in a word.
func (s Status) State() State { return s.is.State }

// MarshalJSON implements [json.Marshaler].
func (s Status) MarshalJSON() ([]byte, error) { return json.Marshal(s.is) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Status) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &s.is) }

type status struct {
	State    State              `json:"state"`
	Gate     Gate               `json:"gate,omitzero"`
	Hold     *workflow.Hold     `json:"hold,omitzero"`
	Halted   *Halted            `json:"halted,omitzero"`
	Decision *workflow.Decision `json:"decision,omitzero"`
	Conflict string             `json:"conflict,omitzero"`
	Preview  bool               `json:"preview,omitzero"`
}

// The statuses that have no details.
var (
	StatusBlocked = Status{status{State: Blocked}}
	StatusQueued  = Status{status{State: Queued}}
	StatusWorking = Status{status{State: Working}}
	StatusPreview = Status{status{State: Working, Preview: true}} // it waits for a deployment of its head
	StatusAsking  = Status{status{State: Asking}}
	StatusNotRun  = Status{status{State: NotRun}}
)

// StatusReview is the status of a task at a gate.
func StatusReview(gate Gate) Status { return Status{status{State: Review, Gate: gate}} }

// StatusHeld is the status of a task on hold.
func StatusHeld(hold *workflow.Hold) Status { return Status{status{State: Held, Hold: hold}} }

// StatusHalted is the status of a paused or stopped task.
func StatusHalted(h Halted) Status { return Status{status{State: h.State(), Halted: &h}} }

// StatusDecided is the final status of a task that has a decision.
func StatusDecided(d workflow.Decision) Status {
	return Status{status{State: State(d.Verdict), Decision: &d}}
}

// StatusConflict is the status of a task whose baseline waits for a conflict. It shares that conflict's hold.
func StatusConflict(c *Conflict) Status {
	if c.Hold != nil {
		return Status{status{State: Held, Hold: c.Hold, Conflict: c.Branch}}
	}
	return Status{status{State: Working, Conflict: c.Branch}}
}

// State returns the task's status in a word.
func (t *Task) State() State { return t.Status.is.State }

// Gate says why the task waits for review. It is empty in every other state.
func (t *Task) Gate() Gate { return t.Status.is.Gate }

// Hold returns the hold of a held task, and otherwise nil.
func (t *Task) Hold() *workflow.Hold { return t.Status.is.Hold }

// Decision returns the task's final decision, or nil.
func (t *Task) Decision() *workflow.Decision { return t.Status.is.Decision }

// Conflict returns the branch of the conflict that the task's baseline waits for, if there is one.
func (t *Task) Conflict() string { return t.Status.is.Conflict }

// AwaitsPreview reports whether the task waits for a deployment of its head.
func (t *Task) AwaitsPreview() bool { return t.Status.is.Preview }

// Halted says who has paused or stopped the task, also while its job has yet to end. It is nil if nobody has.
func (t *Task) Halted() *Halted {
	if t.Halting() {
		return t.job.Then
	}
	return t.Status.is.Halted
}

// Halting reports whether t is on its way to being paused or stopped.
func (t *Task) Halting() bool { return t.State() == Working && t.job != nil && t.job.Then != nil }

// Stopping reports whether t has been stopped, and its job has yet to report. People see no difference.
func (t *Task) Stopping() bool { return t.Halting() && t.job.Then.State() == Stopped }

// Halt says why a task, or a whole workflow, starts nothing new.
type Halt string

// The ways to halt.
const (
	HaltPaused  Halt = "paused"
	HaltStopped Halt = "stopped"
	HaltClosed  Halt = "closed" // something that decides nothing closed the issue or the delivery; reopening goes on
)

// Halted is a pause or a stop of one task.
type Halted struct {
	Halt   Halt   `json:"halt"`
	By     string `json:"by,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// State is the state that the task comes to.
func (h Halted) State() State {
	if h.Halt == HaltPaused {
		return Paused
	}
	return Stopped
}

// Gate says why a task waits for review.
type Gate string

// The reasons to wait for review.
const (
	GateSetting    Gate = "setting"     // autoAccepted: none
	GateZeroOutput Gate = "zero output" // an agent changed no file
	GateRequested  Gate = "requested"   // the agent asked for review
	GateCriteria   Gate = "criteria"    // a criterion is not met or not checked
	GateFindings   Gate = "findings"    // a reviewing agent has left something to decide
	GateLoss       Gate = "loss"        // some of its work could not be delivered
	GateCI         Gate = "ci"          // it can't go on before a person lets CI run
	GateOwnBranch  Gate = "own branch"  // CI has to wait, and the delivery can have no skip marker
	GateRevised    Gate = "revised"     // a person took over
	GateOfStage    Gate = "stage"       // the current stage is a gate; accepting passes only that stage
)
