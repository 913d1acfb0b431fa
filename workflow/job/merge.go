package job

import (
	"sluice/workflow"
)

// Land merges accepted results into their base branches and the integration branch.
type Land struct {
	Ticket
	Integration string            `json:"integration"`
	Start       workflow.Commit   `json:"start"`
	Head        workflow.Commit   `json:"head"`            // as last seen; used only if the branch has been deleted
	Within      []workflow.Commit `json:"within,omitzero"` // the results that it already holds
	Landings    []Landing         `json:"results"`
}

// Landing is one accepted result. It skips the base branch if Base is empty, and the
// integration branch if Pieces is.
type Landing struct {
	Task     workflow.TaskID   `json:"task"`
	Commit   workflow.Commit   `json:"commit"`
	Branch   string            `json:"branch"`
	Base     string            `json:"base,omitzero"`
	Baseline workflow.Commit   `json:"baseline"`
	Pieces   []workflow.Commit `json:"pieces,omitzero"`
	Snapshot string            `json:"snapshot"` // the branch for commits that slipped in after Commit
	Message  Message           `json:"message"`
}

// Landed is the outcome of [Land].
type Landed struct {
	Result
	Head     workflow.Commit   `json:"head,omitzero"`
	Delivers bool              `json:"delivers,omitzero"`
	Merged   []workflow.TaskID `json:"merged,omitzero"` // into their base branches
	Landed   []workflow.TaskID `json:"landed,omitzero"` // into the integration branch
	Late     []LateCommits     `json:"late,omitzero"`
	Clash    *workflow.Clash   `json:"clash,omitzero"`
	Clashing workflow.TaskID   `json:"clashing,omitzero"`
}

// LateCommits is commits that no decision covers, saved before their branch was moved or deleted.
type LateCommits struct {
	Task     workflow.TaskID   `json:"task,omitzero"`
	Branch   string            `json:"branch"`
	Snapshot workflow.Snapshot `json:"snapshot"`
}

// Resolve makes the merge commit for a clash and pushes it to Branch. It takes a person's
// resolution if that branch holds one, and otherwise has an agent try.
type Resolve struct {
	Ticket
	Clash       workflow.Clash `json:"clash"`
	Branch      string         `json:"branch"`
	Environment Environment    `json:"environment"`
	Turn        Turn           `json:"turn"`
	Message     Message        `json:"message"`
}

// Resolved is the outcome of [Resolve]. With neither a commit nor a hold, it was stopped.
type Resolved struct {
	Result
	Commit   workflow.Commit `json:"commit,omitzero"`
	ByPerson bool            `json:"byPerson,omitzero"`
}
