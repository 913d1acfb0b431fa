// Package act holds the rules that say what a person's act on GitHub means: which command a
// comment, a review or a button stands for, and which of two acts came first.
package act

import (
	"fmt"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
)

// Act is something that a person did on an issue or on one of its pull requests.
type Act struct {
	workflow.Origin
	Subject workflow.Subject // of the pull request or the check; zero on the issue
	Issue   int
	OnPull  bool
	Closed  bool // its thread was closed at the time
	ByBot   bool
	Slug    string // by which the App is mentioned

	Number  int64            // GitHub's id of a comment or a review, by which those of one second are ordered
	Text    string           // of a comment or a review
	Verdict Verdict          // of a review; empty while only one of its inline comments is known
	Inline  []InlineComment  // of a review
	Command *command.Command // what a button, a label or an edit stands for
}

// Reading is what an act comes to: a command, a problem with one, or neither.
type Reading struct {
	Origin  workflow.Origin
	Command *command.Command
	Problem *command.Problem
}

// Speaks reports whether the act gives a command, or tries to.
func (r Reading) Speaks() bool { return r.Command != nil || r.Problem != nil }

// Unmistakable reports whether the act's command is heard on any thread, also where other bots take commands.
func (a Act) Unmistakable() bool {
	r := a.Read()
	return ReadsIssue(r.Name()) || a.StartsOnPull(r.Name()) || r.Name() == command.Include || r.Command != nil && r.Command.Addressed
}

// Name is the name of the command that was given or meant, if that is known.
func (r Reading) Name() command.Name {
	switch {
	case r.Command != nil:
		return r.Command.Name
	case r.Problem != nil:
		return r.Problem.Name
	}
	return ""
}

// Read finds the act's command.
func (a Act) Read() Reading {
	var r Reading
	switch a.Gesture {
	case workflow.ByComment:
		r = a.parse(a.Text)
	case workflow.ByReview:
		r = a.readReview()
	case workflow.ByLabel, workflow.ByEditing:
		if a.Closed {
			return Reading{}
		}
		fallthrough
	default:
		r = Reading{Origin: a.Origin, Command: a.Command}
	}
	if r.Command != nil && (ReadsIssue(r.Command.Name) || a.StartsOnPull(r.Command.Name)) {
		if cause := a.cannotSubmit(*r.Command); cause != "" {
			r.Command, r.Problem = nil, &command.Problem{Name: r.Command.Name, Cause: cause, Try: []string{r.Command.String()}}
			if a.Closed && a.OnPersonsPull() {
				r.Problem.Try = nil
			}
		}
	}
	return r
}

// Speaks reports whether a text on the act's thread would give a command, or try to.
func (a Act) Speaks(text string) bool { return a.parse(text).Speaks() }

func (a Act) parse(text string) Reading {
	place := command.OnIssue
	if a.Subject.Task != 0 {
		place = command.OnTaskPull
	}
	c, problem := command.Read(text, a.Slug, place)
	if c != nil && c.Mention && a.Subject.Run != "" { // it could mean several things, so it only gets help
		c, problem = nil, &command.Problem{Name: command.Help, Try: lists.Map(c.Alternatives(), command.Command.String),
			Cause: "On Sluice's own pull requests a mention starts nothing. Say what you mean by a command."}
	}
	return Reading{Origin: a.Origin, Command: c, Problem: problem}
}

// OnPersonsPull reports whether the act was on a pull request that is not Sluice's.
func (a Act) OnPersonsPull() bool { return a.OnPull && a.Subject.Run == "" }

// StartsOnPull reports whether a command can start a run on the person's pull request that the act was on.
func (a Act) StartsOnPull(name command.Name) bool {
	return a.OnPersonsPull() && (name == command.Submit || name == command.Review)
}

// ReadsIssue reports whether a command acts on the issue's body, and so is heard on any issue.
func ReadsIssue(name command.Name) bool {
	return name == command.Submit || name == command.Validate || name == command.Plan
}

func (a Act) cannotSubmit(c command.Command) (cause string) {
	switch name := c.Name; {
	case a.Subject.Run != "":
		return fmt.Sprintf("A workflow is written in an issue, not in a pull request. Say this on #%d.", a.Issue)
	case a.OnPull && (!a.StartsOnPull(name) || c.FromPlan || c.Resume):
		return "A workflow is written in an issue, not in a pull request. Open an issue and say this there."
	case a.Closed && a.OnPull:
		return "This pull request is no longer open, so nothing was started."
	case a.Closed && name == command.Submit:
		return "This issue is closed. Reopen it, then submit it again."
	}
	return ""
}
