package job

import (
	"time"

	"sluice/workflow"
)

// Unread is news that an issue's comments have changed.
type Unread struct {
	Node string    `json:"node,omitzero"` // a new comment, which GitHub must list before its list is trusted
	At   time.Time `json:"at"`
}

// ReadIssue reads the issue's conversation again.
type ReadIssue struct {
	Ticket
	Unread   Unread               `json:"unread"`
	Included []workflow.Inclusion `json:"included,omitzero"`
}

// IssueRead is the outcome of [ReadIssue].
type IssueRead struct {
	Result
	Comments workflow.Conversation `json:"comments,omitzero"`
}
