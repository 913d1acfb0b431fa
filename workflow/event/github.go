package event

import (
	"sluice/workflow"
)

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

// BranchesFound lists the branches of a run that exist. One that was swept can come back, if a worker
// that was given up for dead repeats its push, and a sweep can have been refused. A person can
// bring one back too, and it is theirs once they have pushed to it.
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
