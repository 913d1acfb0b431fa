package job

import "sluice/workflow"

// CIGuard lists the pull requests whose CI must not give a job's work a secret, a writing token or a runner of
// the repository's own. If it would, the work gets a skip marker. With none, CI runs.
type CIGuard []Pull

// Pull is the two branches of a pull request.
type Pull struct {
	Head  string `json:"head"`
	Base  string `json:"base"`
	Fixed bool   `json:"fixed,omitzero"` // Base is Sluice's, and the work holds all of it
}

// ReleaseCI replaces a task's head by the same commit without its skip marker.
type ReleaseCI struct {
	Ticket
	Branch string          `json:"branch"`
	Head   workflow.Commit `json:"head"`
}

// CIReleased is the outcome of [ReleaseCI]. With neither a head nor a hold, somebody has moved the branch.
type CIReleased struct {
	Result
	Head workflow.Commit `json:"head,omitzero"`
}
