package job

import (
	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
)

// Verify runs the workflow's `verify` on the integration branch, and keeps nothing. Results that pass alone can
// fail together, so that command also runs on the whole.
type Verify struct {
	Ticket
	Environment Environment     `json:"environment"`
	Branch      string          `json:"branch"`
	Commit      workflow.Commit `json:"commit"`
	Command     string          `json:"command"`
	Passed      workflow.Commit `json:"passed,omitzero"` // it need not run if this commit has the same files
}

// Verified is the outcome of [Verify].
type Verified struct{ Result }

// ReadCI fetches the output of the checks that fail on Commit, if that is still Branch's head.
type ReadCI struct {
	Ticket
	Branch  string             `json:"branch"`
	Commit  workflow.Commit    `json:"commit"`
	Ignored plan.CheckPatterns `json:"ignored,omitzero"` // these are only named
}

// CIRead is the outcome of [ReadCI].
type CIRead struct {
	Result
	Failures []CIFailure `json:"failures,omitzero"`
	Outdated bool        `json:"outdated,omitzero"` // nothing was read, as when the branch has moved on
}

// CIFailure is a failed check run or commit status. All its text is CI's.
type CIFailure struct {
	Name   string `json:"name"`
	Output string `json:"output,omitzero"`
}

// CheckNames returns the names of the checks that failed.
func CheckNames(failures []CIFailure) []string {
	return lists.Map(failures, func(f CIFailure) string { return f.Name })
}

// ReadReviews finds out what the rules of Base ask, such as a review, and who has approved.
type ReadReviews struct {
	Ticket
	Pull int    `json:"pull"`
	Base string `json:"base"`
}

// ReviewsRead is the outcome of [ReadReviews].
type ReviewsRead struct {
	Result
	Target    ruleset.Branch `json:"target,omitzero"`
	Required  bool           `json:"required,omitzero"`
	Approvers []string       `json:"approvers,omitzero"` // the writers whose latest verdict approves
}

// ListChanges lists what a task has changed once a person has pushed to it.
type ListChanges struct {
	Ticket
	Baseline workflow.Commit `json:"baseline"`
	Commit   workflow.Commit `json:"commit"`
}

// ChangesListed is the outcome of [ListChanges].
type ChangesListed struct {
	Result
	Commit  workflow.Commit       `json:"commit"`
	Changes []workflow.FileChange `json:"changes,omitzero"`
}
