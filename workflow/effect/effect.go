// Package effect lists what the rules ask for without waiting for an outcome: messages within Sluice first, then
// replies to people. Cards, checks and labels are not here, since they are drawn from the state.
package effect

import (
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/plan"
)

// ReadHead reads a branch's real head, and reports a person's push as [event.HeadMoved].
type ReadHead struct {
	Run    string `json:"run"`
	Branch string `json:"branch"`
}

func (ReadHead) IsEffect() {}

// AwaitPreview sends its event once a preview has taken too long.
type AwaitPreview struct{ Overdue event.PreviewOverdue }

func (AwaitPreview) IsEffect() {}

// Arrival puts a run into its queue.
type Arrival struct {
	Queue  string          `json:"queue"`
	Member workflow.Member `json:"member"`
}

func (Arrival) IsEffect() {}

// Departure takes a run out of its queue: one that is decided, or that a person starts at once.
type Departure struct {
	Queue      string             `json:"queue"`
	Issue      int                `json:"issue"`
	Run        string             `json:"run"` // the run's name
	Decision   workflow.Decision  `json:"decision"`
	Downstream command.Downstream `json:"downstream,omitzero"`
}

func (Departure) IsEffect() {}

// React gives a command its thumbs-up.
type React struct {
	Node string `json:"node"`
}

func (React) IsEffect() {}

// Reply is a comment that answers a person, in Sluice's own words.
type Reply struct {
	Thread int      `json:"thread"`
	Under  int64    `json:"under,omitzero"` // the review thread to answer in
	To     string   `json:"to,omitzero"`    // the person to mention
	Text   string   `json:"text"`           // plain sentences, with names in `backticks`; it may quote people
	Try    []string `json:"try,omitzero"`   // commands that would work

	Gaps workflow.Conversation `json:"gaps,omitzero"` // comments to link, each with the command that includes it
}

func (Reply) IsEffect() {}

// Report is the comment on a workflow that was validated, or refused for its faults.
type Report struct {
	To     string       `json:"to"`
	Faults []plan.Fault `json:"faults,omitzero"`
	Plan   *plan.Plan   `json:"plan,omitzero"`   // of a valid workflow
	DryRun bool         `json:"dryRun,omitzero"` // /validate
	Resume bool         `json:"resume,omitzero"` // /submit --resume, which no edit repeats
}

func (Report) IsEffect() {}

// ThreadReply answers in a review thread that a round has dealt with.
type ThreadReply struct {
	Subject workflow.Subject      `json:"subject"`
	Thread  workflow.ReviewThread `json:"thread"`
	Text    string                `json:"text,omitzero"`   // the agent's
	Commit  workflow.Commit       `json:"commit,omitzero"` // set if the round changed the thread's file
}

func (ThreadReply) IsEffect() {}

// AgentReply is an agent's answer to /ask, or the arbiter's proposal.
type AgentReply struct {
	Subject workflow.Subject `json:"subject"`
	Thread  int              `json:"thread"`
	Under   int64            `json:"under,omitzero"` // as in [Reply]
	To      string           `json:"to,omitzero"`
	Role    workflow.Role    `json:"role"`
	Text    string           `json:"text"`
	Apply   string           `json:"apply,omitzero"` // the command that applies a proposal
}

func (AgentReply) IsEffect() {}

// MentionReply says what has come of a request on a person's pull request, where that was made.
type MentionReply struct {
	Subject  workflow.Subject `json:"subject"`
	To       workflow.Origin  `json:"to"`
	Summary  string           `json:"summary,omitzero"`  // the agent's
	Commit   workflow.Commit  `json:"commit,omitzero"`   // that was added
	Reverts  workflow.Commit  `json:"reverts,omitzero"`  // the commit that was to be reverted
	Obstacle string           `json:"obstacle,omitzero"` // why none was added
	HadIt    bool             `json:"hadIt,omitzero"`    // the branch had the change already
}

func (MentionReply) IsEffect() {}

// PlanNotice is the comment that shows a plan.
type PlanNotice struct {
	To      string        `json:"to"`
	Draft   plan.Draft    `json:"draft"`
	Plan    *plan.Plan    `json:"plan"`
	Summary string        `json:"summary,omitzero"`
	Cost    workflow.Cost `json:"cost,omitzero"`
}

func (PlanNotice) IsEffect() {}

// SnapshotNotice says where a snapshot is, and how to compare with it and restore it.
type SnapshotNotice struct {
	Subject  workflow.Subject  `json:"subject"`
	Thread   int               `json:"thread"`
	Snapshot workflow.Snapshot `json:"snapshot"`
	Branch   string            `json:"branch"` // the branch that it was taken from
	Baseline workflow.Commit   `json:"baseline"`
	Late     bool              `json:"late,omitzero"` // it holds commits that came after the decision
}

func (SnapshotNotice) IsEffect() {}

// ShowHelp posts the list of commands.
type ShowHelp struct {
	Thread int `json:"thread"`
}

func (ShowHelp) IsEffect() {}

// ShowLogs posts the end of a task's log.
type ShowLogs struct {
	Thread  int              `json:"thread"`
	Subject workflow.Subject `json:"subject"`
	Lines   int              `json:"lines"`
}

func (ShowLogs) IsEffect() {}

// ShowInbox posts what waits for a person in the whole repository.
type ShowInbox struct {
	Thread int `json:"thread"`
}

func (ShowInbox) IsEffect() {}

// Dismiss takes back a submitter's approval of their own delivery, if its base requires a review.
type Dismiss struct {
	Pull   int    `json:"pull"`
	Review int64  `json:"review"`
	Base   string `json:"base"`
}

func (Dismiss) IsEffect() {}
