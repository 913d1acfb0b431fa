package job

import "sluice/workflow"

// FindOwners finds who owns the files that differ between two commits. Like GitHub, it goes by the CODEOWNERS of the
// target branch, which no agent has touched.
type FindOwners struct {
	Ticket
	Target string          `json:"target"`
	Known  workflow.Commit `json:"known,omitzero"` // one of its commits, for when it has been deleted
	From   workflow.Commit `json:"from"`
	To     workflow.Commit `json:"to"`
}

// OwnersFound is the outcome of [FindOwners].
type OwnersFound struct {
	Result
	Names []string `json:"names,omitzero"` // logins and teams
}
