package workflow

import (
	"slices"
	"time"
)

// Run is one submission of a workflow, from its place in the queue to its delivery.
type Run struct {
	Name        string     `json:"name"` // "12", then "12-2"
	Plan        *Plan      `json:"-"`
	Background  Background `json:"-"`
	Tasks       []*Task    `json:"-"` // in the plan's order
	Submitter   string     `json:"submitter"`
	SubmittedAt time.Time  `json:"submittedAt"`
	Inherits    []string   `json:"inherits,omitzero"` // who submitted the undelivered work that it goes on from

	Place       Place  `json:"place,omitzero"`
	Start       Commit `json:"start,omitzero"`     // empty until the run has begun
	Resumes     string `json:"resumes,omitzero"`   // the run that it goes on from
	From        Commit `json:"from,omitzero"`      // that one's work, or a start that was rewritten; its tasks build on this
	Target      string `json:"target,omitzero"`    // the branch that the delivery goes to
	Integration string `json:"integration"`        // the integration branch
	Head        Head   `json:"head,omitzero"`      // of the integration branch
	Delivers    bool   `json:"delivers,omitzero"`  // the integration branch differs from Start
	WantsPull   bool   `json:"wantsPull,omitzero"` // the delivery pull request should exist by now
	Pull        Pull   `json:"pull,omitzero"`
	Reopened    bool   `json:"reopened,omitzero"` // a person has opened it again since the run ended

	AtGate   bool      `json:"atGate,omitzero"` // the workflow waits for its own review
	GateAt   time.Time `json:"gateAt,omitzero"`
	Halt     Halt      `json:"halt,omitzero"`
	Hold     *Hold     `json:"hold,omitzero"`
	Decision *Decision `json:"decision,omitzero"`
	EndedAt  time.Time `json:"endedAt,omitzero"`
	// Epoch counts the times the workflow itself came to need a person. It tells one check,
	// button or notice from the next.
	Epoch int `json:"epoch,omitzero"`

	Pending   *Order      `json:"pending,omitzero"` // a decision that waits for working tasks
	Budget    Budget      `json:"budget,omitzero"`  // the parts that people have set anew
	Allowed   []string    `json:"allowed,omitzero"` // hosts that approvers have opened for this run
	Conflicts []*Conflict `json:"conflicts,omitzero"`
	Job       JobID       `json:"job,omitzero"`      // the run's own git job: begin, land or sweep
	Delayed   []JobID     `json:"delayed,omitzero"`  // its jobs that wait for a place on the server
	Pushed    bool        `json:"pushed,omitzero"`   // a person pushed during that job, so look at the head afterwards
	Retired   []int       `json:"retired,omitzero"`  // pull requests that made way for new ones
	LastID    int         `json:"lastID,omitzero"`   // of jobs, notes and forms
	Discard   bool        `json:"discard,omitzero"`  // the integration branch is not to be kept
	Spent     []Spent     `json:"spent,omitzero"`    // the branches that its sweep deletes
	Swept     bool        `json:"swept,omitzero"`    // its branches and sessions are cleared away
	Archived  bool        `json:"archived,omitzero"` // shrunk to its record of decisions; nothing of it is shown again

	Red     []*Red `json:"red,omitzero"`
	Repairs int    `json:"repairs,omitzero"` // attempts at red CI on the delivery pull request

	Approval Approval `json:"approval,omitzero"`
	Unheard  []Origin `json:"unheard,omitzero"` // objections that the next accept is told of

	Verified  Commit     `json:"verified,omitzero"` // the last commit on which the workflow's `verify` passed
	Verifying *Verifying `json:"verifying,omitzero"`

	Base    Commit     `json:"base,omitzero"`    // the last commit of Target that the run took in
	Replays bool       `json:"replays,omitzero"` // Base is only a copy of a rewritten Target, so the work has yet to move there
	Misfit  HoldReason `json:"misfit,omitzero"`  // what keeps the work from going to Target
	Moved   bool       `json:"moved,omitzero"`   // a person has changed Target, or the integration branch, since the last probe began
	Probe   JobID      `json:"probe,omitzero"`
	Probed  Commit     `json:"probed,omitzero"` // the finished result that has been tried against Target

	index map[TaskID]*Task
	next  map[TaskID][]*Task // the tasks that depend directly on each
}

// Place is a run's standing in its queue.
type Place struct {
	Turn    bool `json:"turn,omitzero"`
	Ahead   int  `json:"ahead,omitzero"`   // how many workflows go first
	After   int  `json:"after,omitzero"`   // the issue right before it
	First   int  `json:"first,omitzero"`   // the issue that has the turn
	Awaited bool `json:"awaited,omitzero"` // others wait behind it
}

// Halt says why a whole workflow starts nothing new.
type Halt string

// The ways to halt a workflow.
const (
	HaltPaused  Halt = "paused"
	HaltStopped Halt = "stopped"
	HaltClosed  Halt = "closed" // the issue was closed by something that decides nothing; reopening goes on
)

// Phase sums a run up in a word.
type Phase string

// The phases of a run.
const (
	PhaseQueued   Phase = "queued"
	PhaseWorking  Phase = "working"
	PhaseNeedsYou Phase = "needs you"
	PhaseReady    Phase = "ready to merge"
	PhaseDone     Phase = "done"
	PhaseRejected Phase = "rejected"
)

// Phase says where the run stands. It needs a person as soon as any part of it does.
func (r *Run) Phase() Phase {
	switch awaited := r.Awaits(); {
	case r.Decision != nil && r.Decision.Verdict == Reject:
		return PhaseRejected
	case r.Ended():
		return PhaseDone
	case r.Hold != nil || r.Halt != "" || r.AtGate || slices.ContainsFunc(r.Tasks, (*Task).NeedsPerson):
		return PhaseNeedsYou
	case awaited == AwaitsGreenCI || awaited == AwaitsApproval:
		return PhaseNeedsYou
	case awaited == AwaitsMerge:
		return PhaseReady
	case !r.Place.Turn || r.OnlyAwaitsPlaces():
		return PhaseQueued
	}
	return PhaseWorking
}

// Ended reports whether the run is over, so that another can be submitted.
func (r *Run) Ended() bool { return !r.EndedAt.IsZero() }

// Ready reports whether the workflow is accepted, all its results are on the integration branch,
// no follow-up is open, and the whole has been checked.
func (r *Run) Ready() bool {
	return r.Decision != nil && r.Decision.Verdict == Accept && !slices.ContainsFunc(r.Tasks, r.awaitsLanding) &&
		!r.FollowUpOpen() && r.checked()
}

// checked reports whether the integration branch is known to fit its target, and to pass the workflow's `verify`.
func (r *Run) checked() bool { return !r.Delivers || r.fits() && r.verified() }

// Single reports whether this is a one-task workflow, whose task and workflow are decided as one.
// That ends with its first follow-up.
func (r *Run) Single() bool { return len(r.Tasks) == 1 }

// OnIntegration reports whether its own tasks work directly on the integration branch, under the
// delivery pull request, and so have no branch or pull request of their own.
func (r *Run) OnIntegration() bool { return r.Plan.Shared || r.Single() || r.Tasks[1].FollowsUp() }

// Direct reports whether t works on the integration branch, as every follow-up does.
func (r *Run) Direct(t *Task) bool { return t.FollowsUp() || r.OnIntegration() }

// Task returns the task with that id, or nil.
func (r *Run) Task(id TaskID) *Task {
	if len(r.index) != len(r.Tasks) {
		r.index = make(map[TaskID]*Task, len(r.Tasks))
		for _, t := range r.Tasks {
			r.index[t.ID] = t
		}
	}
	return r.index[id]
}

// Subject names t, or the workflow if t is nil.
func (r *Run) Subject(t *Task) Subject {
	if t == nil {
		return Subject{Run: r.Name}
	}
	return Subject{r.Name, t.ID}
}

// WaitsFor lists the dependencies that still block t.
func (r *Run) WaitsFor(t *Task) []TaskID {
	return keep(t.Plan.Dependencies, func(id TaskID) bool { return !r.Task(id).Settled })
}

// Thread is the number of the pull request, or else the issue, where t is discussed.
// A nil t stands for the workflow.
func (i *Issue) Thread(r *Run, t *Task) int {
	switch {
	case t != nil && t.Pull.Number != 0:
		return t.Pull.Number
	case r.Pull.Number != 0 && (t == nil || r.Direct(t)):
		return r.Pull.Number
	}
	return i.Number
}

// Cost adds up what the run has used.
func (r *Run) Cost() Cost {
	var sum Cost
	for _, t := range r.Tasks {
		sum = sum.Plus(t.Cost)
	}
	return sum
}

// awaitsLanding reports whether t's accepted result has yet to reach the integration branch.
func (r *Run) awaitsLanding(t *Task) bool {
	return t.result() != "" && !t.Landed && !r.Direct(t)
}
