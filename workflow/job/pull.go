package job

import (
	"sluice/workflow"
	"sluice/workflow/ruleset"
)

// ReadPull finds where a person's pull request stands, for a task that is about to start on it. It pushes nothing.
type ReadPull struct {
	Ticket
	Pull      int                 `json:"pull"`
	Branches  []ruleset.OwnBranch `json:"branches"`           // whose rules to read
	OnlyReads bool                `json:"onlyReads,omitzero"` // the task adds nothing, so the branch may be one that Sluice never pushes to
	Brief     bool                `json:"brief,omitzero"`
	Image     string              `json:"image,omitzero"` // to pin, as the settings name it
}

// PullRead is the outcome of [ReadPull].
type PullRead struct {
	Result
	Barred string          `json:"barred,omitzero"` // why Sluice may not add to the branch, in a sentence; nothing else is set then
	Head   workflow.Commit `json:"head,omitzero"`
	Target string          `json:"target,omitzero"`
	Start  workflow.Commit `json:"start,omitzero"` // the last commit of Target that Head holds
	Behind bool            `json:"behind,omitzero"`
	Rules  ruleset.Rules   `json:"rules,omitzero"`
	Brief  PullBrief       `json:"brief,omitzero"`
	Image  workflow.Image  `json:"image,omitzero"`
}

// PullBrief is what an agent is told of the code of a person's pull request.
type PullBrief struct {
	Diff     string      `json:"diff,omitzero"`
	Failures []CIFailure `json:"failures,omitzero"`
}

// Append adds the change From..To to a person's branch, as one commit on top of whatever is there.
// It is the only job that moves such a branch.
type Append struct {
	Ticket
	Pull    int             `json:"pull"`
	Branch  string          `json:"branch"`
	From    workflow.Commit `json:"from"`
	To      workflow.Commit `json:"to,omitzero"`     // with none, From is a commit to revert
	Merges  workflow.Commit `json:"merges,omitzero"` // a commit of the target branch that the change takes in
	Message Message         `json:"message"`
	CI      CIGuard         `json:"ci,omitzero"`

	Source   string `json:"source,omitzero"`   // Sluice's branch that holds To, and is deleted
	Snapshot string `json:"snapshot,omitzero"` // the branch for To if it can't be added, and for what came after it
}

// Appended is the outcome of [Append]. With neither a commit nor an obstacle, the branch had the change already.
type Appended struct {
	Result
	Commit   workflow.Commit    `json:"commit,omitzero"`
	Obstacle string             `json:"obstacle,omitzero"` // why nothing was added, in a sentence
	Snapshot *workflow.Snapshot `json:"snapshot,omitzero"`
}
