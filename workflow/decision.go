package workflow

import (
	"fmt"
	"time"

	"sluice/workflow/command"
)

// Verdict is a final decision's outcome.
type Verdict string

// The verdicts.
const (
	Accept Verdict = "accepted"
	Cancel Verdict = "cancelled"
	Defer  Verdict = "deferred"
	Reject Verdict = "rejected"
)

// Decision is final: once set, it never changes.
type Decision struct {
	Verdict     Verdict   `json:"verdict"`
	By          string    `json:"by,omitzero"` // empty if it was automatic
	At          time.Time `json:"at"`
	Note        string    `json:"note,omitzero"`
	Message     string    `json:"message,omitzero"`     // of /accept -m: for a task's commit, or a delivery's title
	Commit      Commit    `json:"commit,omitzero"`      // what was accepted; empty if it never ran
	Cause       string    `json:"cause,omitzero"`       // for a cascade, where it began: "task 2", "#12"
	CarriedFrom string    `json:"carriedFrom,omitzero"` // the earlier run that did the work
}

// Said tells who decided, and when.
func (d *Decision) Said() string {
	by := "automatically"
	if d.By != "" {
		by = "by " + d.By
	}
	return fmt.Sprintf("%s %s on %s", d.Verdict, by, d.At.UTC().Format("2006-01-02 at 15:04 UTC"))
}

// Invocation is a command with its origin.
type Invocation struct {
	Origin  Origin          `json:"origin"`
	Command command.Command `json:"command"`

	// Conversations holds what it carries to an agent, as that stood then, by the number of the issue or pull request.
	Conversations map[int]Conversation `json:"conversations,omitzero"`
	Included      []Inclusion          `json:"-"` // by /include, which never waits
}

// HasWords reports whether the command has a message, or comes with inline comments.
func (inv Invocation) HasWords() bool {
	return inv.Command.Message != "" || len(inv.Origin.Threads) > 0
}

// InThreads returns the review threads that the command's review has comments in, whole.
func (inv Invocation) InThreads() Conversation {
	return inv.Conversations[inv.Origin.Thread].In(inv.Origin.Threads)
}

// Verdicts maps the commands that decide to what they decide.
var Verdicts = map[command.Name]Verdict{
	command.Accept: Accept, command.Cancel: Cancel, command.Defer: Defer, command.Reject: Reject,
}

// Decision returns what the command decides. The caller adds the commit.
func (inv Invocation) Decision() Decision {
	d := Decision{Verdict: Verdicts[inv.Command.Name], By: inv.Origin.By, At: inv.Origin.At}
	if inv.Command.ForCommit {
		d.Message = TidyMessage(inv.Command.Message)
	} else {
		d.Note = inv.Command.Message
	}
	return d
}

// Instead returns another command for the workflow, to be given in the same thread.
func (inv Invocation) Instead(name command.Name) command.Command {
	return command.Command{Name: name, Workflow: inv.Command.Workflow}
}

// With returns the command with one change.
func (inv Invocation) With(change func(*command.Command)) command.Command {
	c := inv.Command
	change(&c)
	return c
}

// Ends reports whether a command ends work without accepting it.
func Ends(name command.Name) bool { return Verdicts[name] != "" && name != command.Accept }

// AsksForChanges reports whether a command sends work back after a review.
func AsksForChanges(name command.Name) bool {
	return name == command.RequestChanges || name == command.Rework
}
