package workflow

import (
	"time"

	"sluice/workflow/command"
)

// JobID names a job within its run.
type JobID int

// JobKind says what a task's job does.
type JobKind string

// The kinds of job that a task can have. It has one at a time.
const (
	Preparing JobKind = "prepare"
	Stepping  JobKind = "step"
	Tidying   JobKind = "tidy"
)

// Job is the effect that a task waits for.
type Job struct {
	ID        JobID   `json:"id"`
	Kind      JobKind `json:"kind"`
	Role      Role    `json:"role,omitzero"`
	Session   string  `json:"session,omitzero"`
	Then      State   `json:"then,omitzero"` // Paused or Stopped, if a person asked for that meanwhile
	Killed    bool    `json:"killed,omitzero"`
	Pushed    bool    `json:"pushed,omitzero"` // a person pushed meanwhile, so look at the head afterwards
	Spent     Cost    `json:"spent,omitzero"`  // so far, if it has a budget to keep
	Exhausted bool    `json:"exhausted,omitzero"`
}

// Role is what an agent is there for. It sets the agent's tools and rights.
type Role string

// The roles of an agent.
const (
	Doer     Role = "doer"     // does a prompt stage
	Worker   Role = "worker"   // does what a loop's lead assigned
	Lead     Role = "lead"     // assigns and checks a loop's work; its changes are dropped
	Resolver Role = "resolver" // resolves a merge conflict
	Talker   Role = "talker"   // answers /ask, read-only
	Planner  Role = "planner"  // writes a workflow for /plan, read-only
	Arbiter  Role = "arbiter"  // proposes a way out of a hold, read-only
)

// ReadOnly reports whether an agent in this role may not write to its checkout.
func (r Role) ReadOnly() bool { return r == Talker || r == Arbiter || r == Planner }

// Aside is a read-only agent run beside a task: /ask or the arbiter.
type Aside struct {
	Job     JobID  `json:"job"`
	Role    Role   `json:"role"`
	Thread  int    `json:"thread"`
	For     string `json:"for,omitzero"`     // who asked
	Session string `json:"session,omitzero"` // the blob that it reads
	Killed  bool   `json:"killed,omitzero"`
}

// Chore puts a task's branch back to its baseline.
type Chore struct {
	Discard Commit `json:"discard,omitzero"` // a head that its author saw and wants no snapshot of
}

// Note is something to tell a task's agent, kept until a job reports it delivered.
type Note struct {
	ID       int    `json:"id"`
	Text     string `json:"text"`
	Feedback bool   `json:"feedback,omitzero"` // it repeats one of the task's requests
	Form     *Form  `json:"form,omitzero"`     // the answered form that it tells of
}

// Gesture is the way in which a person gave a command.
type Gesture string

// The gestures.
const (
	ByComment Gesture = "comment"
	ByReview  Gesture = "review"
	ByButton  Gesture = "button"
	ByTick    Gesture = "tick"
	ByMerging Gesture = "merge"
	ByClosing Gesture = "close"
	ByLabel   Gesture = "label" // opening a labelled issue, or labelling it
	ByEditing Gesture = "edit"
)

// Origin says who did something, where and when.
type Origin struct {
	Gesture Gesture   `json:"gesture"`
	ID      string    `json:"id"`            // the same whenever the same act is reported
	Node    string    `json:"node,omitzero"` // what can carry a reaction
	URL     string    `json:"url,omitzero"`
	Thread  int       `json:"thread,omitzero"` // zero for a button
	By      string    `json:"by"`
	Writer  bool      `json:"writer,omitzero"`
	At      time.Time `json:"at"`              // by GitHub's clock
	Commit  Commit    `json:"commit,omitzero"` // what a review, button or merge was about
	Epoch   int       `json:"epoch,omitzero"`  // of a button's check

	Threads []ReviewThread `json:"threads,omitzero"` // of a review's inline comments
}

// Order is a command with its origin.
type Order struct {
	Origin  Origin          `json:"origin"`
	Command command.Command `json:"command"`
}

// Subject is a task of a run or, with no task, its workflow.
type Subject struct {
	Run  string `json:"run"`
	Task TaskID `json:"task,omitzero"`
}
