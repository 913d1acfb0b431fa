package workflow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/workflow/command"
)

// TaskID names a task within its workflow. Zero stands for the workflow itself.
type TaskID int

// Subject is a task of a run or, with no task, its workflow.
type Subject struct {
	Run  string `json:"run"`
	Task TaskID `json:"task,omitzero"`
}

// Gesture is the way in which a person gave a command.
type Gesture string

// The gestures.
const (
	ByComment Gesture = "comment"
	ByReview  Gesture = "review"
	ByButton  Gesture = "button"
	ByTick    Gesture = "tick"
	ByMerging Gesture = "merge"
	ByClosing Gesture = "close"
	ByLabel   Gesture = "label" // opening a labelled issue, or labelling it
	ByEditing Gesture = "edit"
)

// Origin says who did something, where and when.
type Origin struct {
	Gesture Gesture   `json:"gesture"`
	ID      string    `json:"id"`            // the same whenever the same act is reported
	Node    string    `json:"node,omitzero"` // what can carry a reaction
	URL     string    `json:"url,omitzero"`
	Thread  int       `json:"thread,omitzero"` // zero for a button
	By      string    `json:"by"`
	Writer  bool      `json:"writer,omitzero"`
	At      time.Time `json:"at"`              // by GitHub's clock
	Commit  Commit    `json:"commit,omitzero"` // what a review, button or merge was about
	Epoch   int       `json:"epoch,omitzero"`  // of a button's check

	Threads []ReviewThread `json:"threads,omitzero"` // of a review's inline comments
}

// ActID is the [Origin.ID] of an act: the same whenever the same act is reported.
func ActID[ID int64 | string](gesture Gesture, id ID) string { return fmt.Sprint(gesture, "/", id) }

// Remark is something a writer said.
type Remark struct {
	By   string `json:"by"`
	Text string `json:"text"`
}

// Invocation is a command with its origin.
type Invocation struct {
	Origin  Origin          `json:"origin"`
	Command command.Command `json:"command"`
}

// Verdicts maps the commands that decide to what they decide.
var Verdicts = map[command.Name]Verdict{
	command.Accept: Accept, command.Cancel: Cancel, command.Defer: Defer, command.Reject: Reject,
}

func (o Invocation) Decision() Decision {
	return Decision{Verdict: Verdicts[o.Command.Name], By: o.Origin.By, At: o.Origin.At, Note: o.Command.Message}
}

// Instead returns another command for the workflow, to be given where the order was.
func (o Invocation) Instead(name command.Name) command.Command {
	return command.Command{Name: name, Workflow: o.Command.Workflow}
}

// With returns the order's command with one change.
func (o Invocation) With(change func(*command.Command)) command.Command {
	c := o.Command
	change(&c)
	return c
}

// Ends reports whether a command ends work without accepting it.
func Ends(name command.Name) bool { return Verdicts[name] != "" && name != command.Accept }

func AsksForChanges(name command.Name) bool {
	return name == command.RequestChanges || name == command.Rework
}

func HasLogin(logins []string, login string) bool {
	return slices.ContainsFunc(logins, func(other string) bool { return strings.EqualFold(other, login) })
}
