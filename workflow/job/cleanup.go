package job

import (
	"sluice/workflow"
)

// CleanUp deletes an ended run's spent branches and its agents' sessions.
type CleanUp struct {
	Ticket
	Branches []ObsoleteBranch `json:"branches,omitzero"`
}

// ObsoleteBranch is a branch that can go. If its files differ from those of every Known commit, it is
// saved as Snapshot first. With no Snapshot, one that a person has pushed to is left alone.
type ObsoleteBranch struct {
	Task     workflow.TaskID   `json:"task,omitzero"`
	Branch   string            `json:"branch"`
	Known    []workflow.Commit `json:"known"` // the last is where the branch started
	Snapshot string            `json:"snapshot"`
}

// CleanedUp is the outcome of [Sweep].
type CleanedUp struct {
	Result
	Late []LateCommits `json:"late,omitzero"`
	Kept []string      `json:"left,omitzero"` // branches that a person has pushed to since the run
}

// DeleteBlobs deletes stored sessions and files that nothing names any more. It is stored along with
// the state that no longer names them, so no crash can leave a name without its blob.
type DeleteBlobs struct {
	Ticket
	Blobs []string `json:"blobs"`
}
