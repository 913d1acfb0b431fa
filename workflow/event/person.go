package event

import (
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
)

// Submitted is a workflow that somebody handed in, already read and checked.
type Submitted struct {
	Origin     workflow.Origin
	Plan       *plan.Plan // nil if there are faults
	Faults     []plan.Fault
	Background plan.Background
	Resubmit   command.Command // what an edit repeats, if there are faults
	DryRun     bool            // /validate
	Resume     bool
}

func (Submitted) IsEvent() {}

// PlanAsked is /plan. Wish is the issue read as a one-task workflow, which settles the planner's
// agent, budget and branch as it would a task's.
type PlanAsked struct {
	Origin   workflow.Origin
	Guidance string
	AsTask   *plan.Plan // nil if the repository's settings have faults
	Faults   []plan.Fault
	Comments []workflow.Remark
	Settings []byte
}

func (PlanAsked) IsEvent() {}

// Commanded is a command, however it was given.
type Commanded struct {
	workflow.Invocation
	Subject workflow.Subject // of the pull request or check; zero on the issue
}

func (Commanded) IsEvent() {}

// BadCommand is a command that could not be understood.
type BadCommand struct {
	Origin  workflow.Origin
	Problem command.Problem
}

func (BadCommand) IsEvent() {}

// Ticked is an edit of a form's comment.
type Ticked struct {
	Origin        workflow.Origin
	Subject       workflow.Subject
	Form          int
	Before, After workflow.Checkboxes
}

func (Ticked) IsEvent() {}

// MissedObjection is an objection whose webhook has not come, and which somebody other than its author
// has edited. It can't be obeyed, and must not be overruled unseen.
type MissedObjection struct{ Origin workflow.Origin }

func (MissedObjection) IsEvent() {}
