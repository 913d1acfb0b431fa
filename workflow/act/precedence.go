package act

import (
	"cmp"
	"slices"

	"sluice/workflow"
	"sluice/workflow/command"
)

// Meaning is the command that the act stands for, as far as is known without a review's inline comments.
func (a Act) Meaning() command.Command {
	switch {
	case a.Command != nil:
		return *a.Command
	case a.Gesture == workflow.ByClosing:
		return command.Command{Name: command.Cancel, Workflow: a.Subject.Task == 0}
	case a.Verdict == Approves:
		return command.Command{Name: command.Accept}
	case a.Verdict == RequestsChanges:
		return command.Command{Name: command.RequestChanges}
	}
	return *cmp.Or(a.parse(a.Text).Command, &command.Command{})
}

// MayBeFinal reports whether the act may be a final decision, before which every earlier act of
// the run must be handled. A review can hold one in any of its comments.
func (a Act) MayBeFinal(runDecided bool) bool {
	switch {
	case a.Verdict != "":
		return true
	case a.closesIssue():
		return !a.ByBot && !runDecided
	case a.Gesture == workflow.ByClosing, a.Gesture == workflow.ByMerging:
		return !a.ByBot
	}
	return slices.Contains([]command.Name{command.Accept, command.Cancel, command.Defer, command.Reject}, a.Meaning().Name)
}

func (a Act) closesIssue() bool { return a.Gesture == workflow.ByClosing && !a.OnPull }

// MayObject reports whether an accept could go against the act. A review can object in any of its comments.
func (a Act) MayObject() bool {
	name := a.Meaning().Name
	return slices.Contains(objections, name) || name == command.Stop || name == command.Pause || name == "" && a.Verdict != ""
}

// SurvivesEditBy reports whether an act whose webhook was lost is still obeyed after that person has
// edited it. Edits run nothing, but an objection must not be lost because its author mended a typo.
func (a Act) SurvivesEditBy(editor string) bool { return editor == a.By && a.MayObject() }

// Precedes orders two acts. GitHub's times are in whole seconds, and only ids of one kind can be
// compared. An accept is final, so where neither tells, what may be an objection goes before it.
func (a Act) Precedes(b Act) bool {
	switch {
	case !a.At.Equal(b.At):
		return a.At.Before(b.At)
	case a.Gesture == b.Gesture && a.Gesture != workflow.ByButton:
		return a.Number < b.Number
	case a.Gesture == workflow.ByMerging:
		return b.closesIssue() // the merge is what closes it
	}
	return b.Meaning().Name == command.Accept && a.Meaning().Name != command.Accept
}
