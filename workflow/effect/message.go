package effect

import (
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
)

// ReadHead reads a branch's real head, and reports a person's push as [HeadMoved].
type ReadHead struct {
	Run    string `json:"run"`
	Branch string `json:"branch"`
}

func (ReadHead) IsEffect() {}

// AwaitPreview sends its event once a preview has taken too long.
type AwaitPreview struct{ Overdue event.PreviewOverdue }

func (AwaitPreview) IsEffect() {}

// Arrival puts a run into its line.
type Arrival struct {
	Queue  string          `json:"queue"`
	Member workflow.Member `json:"member"`
}

func (Arrival) IsEffect() {}

// Departure takes a run out of its line: one that is decided, or starts out of turn.
type Departure struct {
	Queue      string             `json:"queue"`
	Issue      int                `json:"issue"`
	Run        string             `json:"run"` // the run's name
	Decision   workflow.Decision  `json:"decision"`
	Downstream command.Downstream `json:"downstream,omitzero"`
}

func (Departure) IsEffect() {}
