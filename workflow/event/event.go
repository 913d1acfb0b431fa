// Package event lists what can happen to an issue: a person's acts first, then news from GitHub, then what Sluice
// tells itself. Each can be reported twice, or late. What a job reports is in package job.
package event

import (
	"time"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
)

// Submitted is a workflow that somebody handed in, already read and checked.
type Submitted struct {
	Origin     workflow.Origin
	Plan       *plan.Plan // nil if there are faults
	Faults     []plan.Fault
	Background plan.Background
	Rules      ruleset.Found   // the repository's, which are yet to be judged
	Resubmit   command.Command // what an edit repeats, if there are faults
	DryRun     bool            // /validate
	Resume     bool
}

func (Submitted) IsEvent() {}

// Mentioned is a mention, or /submit, on a person's pull request that has no live run. Plan has the repository's defaults.
type Mentioned struct {
	workflow.Invocation
	Barred         string // why Sluice may not work on it, in a sentence
	Branch, Target string
	Plan           *plan.Plan // nil if the repository's settings have faults
	Faults         []plan.Fault
	Background     plan.Background
}

func (Mentioned) IsEvent() {}

// PlanAsked is /plan. AsTask is the issue read as a one-task workflow, which gives the planner its agent, budget
// and branch as it would a task.
type PlanAsked struct {
	Origin   workflow.Origin
	Guidance string
	AsTask   *plan.Plan // nil if the repository's settings have faults
	Faults   []plan.Fault
	Comments workflow.Conversation
	Settings []byte
}

func (PlanAsked) IsEvent() {}

// Commanded is a command, however it was given.
type Commanded struct {
	workflow.Invocation
	Subject workflow.Subject // of the pull request or check; zero on the issue
}

func (Commanded) IsEvent() {}

// BadCommand is a command that could not be understood.
type BadCommand struct {
	Origin  workflow.Origin
	Problem command.Problem
}

func (BadCommand) IsEvent() {}

// Ticked is an edit of a form's comment.
type Ticked struct {
	Origin        workflow.Origin
	Subject       workflow.Subject
	Form          int
	Before, After workflow.Checkboxes
}

func (Ticked) IsEvent() {}

// MissedObjection is an objection whose webhook has not come, and which somebody other than its author
// has edited. It can't be obeyed, and must not be overruled unseen.
type MissedObjection struct{ Origin workflow.Origin }

func (MissedObjection) IsEvent() {}

// Discussed is news that a comment on the issue has been made, edited or deleted, by anybody.
type Discussed struct {
	Node string // of a new one
	At   time.Time
}

func (Discussed) IsEvent() {}

// IssueClosed is the issue being closed.
type IssueClosed struct {
	Origin   workflow.Origin
	Indirect bool // by a bot, a commit or a pull request
}

func (IssueClosed) IsEvent() {}

// IssueReopened is the issue being opened again.
type IssueReopened struct{}

func (IssueReopened) IsEvent() {}

// PullOpened is one of Sluice's pull requests being opened, or opened again.
type PullOpened struct {
	Subject workflow.Subject `json:"subject"`
	Number  int              `json:"number"`
	Head    workflow.Commit  `json:"head,omitzero"`
	Again   bool             `json:"again,omitzero"`
}

func (PullOpened) IsEvent() {}

// PullEnded is one of Sluice's pull requests being merged or closed.
type PullEnded struct {
	Subject  workflow.Subject `json:"subject"`
	Pull     workflow.Pull    `json:"pull"`
	Origin   workflow.Origin  `json:"origin,omitzero"`   // zero if Sluice itself did it
	BaseGone bool             `json:"baseGone,omitzero"` // GitHub closes a pull request in the name of whoever deleted its base
}

func (PullEnded) IsEvent() {}

// DeliveryReviewed is a review of the delivery being submitted or dismissed.
type DeliveryReviewed struct {
	Run      string
	Pull     int
	Review   int64
	Approver string // empty unless it approves
}

func (DeliveryReviewed) IsEvent() {}

// HeadMoved is a person's push to one of a run's branches.
type HeadMoved struct {
	Run    string        `json:"run"`
	Branch string        `json:"branch"`
	Head   workflow.Head `json:"head"`
}

func (HeadMoved) IsEvent() {}

// BaseMoved is a push to the branch that a run delivers to, or its deletion.
type BaseMoved struct {
	Run string `json:"run"`
}

func (BaseMoved) IsEvent() {}

// RulesRead is the repository's rules for a run, as they are now.
type RulesRead struct {
	Run   string
	Rules ruleset.Rules
}

func (RulesRead) IsEvent() {}

// BranchesFound lists the branches of a run that exist. One that was cleaned up can come back, if a replica that
// was given up for dead repeats its push, and a deletion can have been refused. A person can bring one back too,
// and it is theirs once they have pushed to it.
type BranchesFound struct {
	Run      string   `json:"run"`
	Branches []string `json:"branches"`
}

func (BranchesFound) IsEvent() {}

// CIFailed is news that one of the repository's own checks failed on a commit of a run's branch.
// It may come before the commit is known to be a head, twice, or late.
type CIFailed struct {
	Run    string
	Commit workflow.Commit
}

func (CIFailed) IsEvent() {}

// CIPassed is news that one of those checks passed, perhaps one that has failed before.
type CIPassed CIFailed

func (CIPassed) IsEvent() {}

// CIUnknown says that checks of a finished delivery may have ended without Sluice being told.
type CIUnknown struct{}

func (CIUnknown) IsEvent() {}

// Deployed is news of a deployment of a task's commit.
type Deployed struct {
	Subject workflow.Subject
	Preview workflow.Preview
}

func (Deployed) IsEvent() {}

// PreviewOverdue is the end of a task's wait for its preview.
type PreviewOverdue struct {
	Subject workflow.Subject `json:"subject"`
	Epoch   int              `json:"epoch"`
	Round   int              `json:"round"`
}

func (PreviewOverdue) IsEvent() {}

// Repositioned is a run's new position in its queue.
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

// Shown says that GitHub shows the last state of a run that has been cleaned up.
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
