package act

import (
	"fmt"
	"slices"
	"strings"

	"sluice/workflow"
	"sluice/workflow/command"
)

// Verdict is what a review says of the whole, in GitHub's word.
type Verdict string

// The verdicts.
const (
	Approves        Verdict = "approved"
	RequestsChanges Verdict = "changes_requested"
	Comments        Verdict = "commented"
)

// InlineComment is a review's comment on some lines.
type InlineComment struct {
	Node, Path, Hunk, Body string
	From, To               int   // both are zero for a comment on the whole file
	Thread                 int64 // the first comment of its conversation
}

// hunkContext is how many lines of a diff an inline comment gets above those that it is on.
const hunkContext = 8

// carriesInline lists the commands whose message a review's inline comments are added to.
var carriesInline = []command.Name{
	command.RequestChanges, command.Rework, command.Goto, command.Continue, command.Tell, command.Amend, command.Ask,
}

// objections lists the commands that can stand in for the verdict "Request changes". Any other
// would drop the request without a word.
var objections = []command.Name{
	command.RequestChanges, command.Rework, command.Goto, command.Continue, command.Tell, command.Amend,
	command.Revise, command.Cancel, command.Defer, command.Reject,
}

// readOnly lists the commands that change nothing.
var readOnly = []command.Name{command.Status, command.Logs, command.Help, command.Inbox, command.Validate}

// readReview turns a whole review into one command: that of its body or of an inline comment, or
// else its verdict's. An inline comment with a command gets the reaction, and stays among the others
// with the command's message as its text.
func (a Act) readReview() Reading {
	r, inline := a.parseInReview(a.Text), slices.Clone(a.Inline)
	for n := 0; n < len(inline) && r.Problem == nil; n++ {
		switch own := a.parseInReview(inline[n].Body); {
		case own.Problem != nil:
			r.Command, r.Problem = nil, own.Problem
		case own.Command == nil:
		case r.Command != nil:
			r.Command, r.Problem = nil, &command.Problem{Name: own.Name(), Try: []string{r.Command.String(), own.Command.String()},
				Cause: "The review holds two commands, so nothing was done. Give one at a time."}
		default:
			r.Command, r.Origin.Node = own.Command, inline[n].Node
			if slices.Contains(carriesInline, r.Name()) && r.Name() != command.Goto {
				inline[n].Body, r.Command.Message = r.Command.Message, plain(a.Text)
			}
		}
	}
	if r.Problem == nil && a.Verdict != Comments {
		r.Command, r.Problem = a.withVerdict(r.Command)
	}
	if r.Command != nil && slices.Contains(carriesInline, r.Name()) {
		parts := []string{r.Command.Message}
		for _, comment := range inline {
			parts = append(parts, comment.location()+"\n"+plain(comment.Body))
			thread := workflow.ReviewThread{Pull: a.Thread, Comment: comment.Thread, Path: comment.Path, Text: plain(comment.Body)}
			r.Origin.Threads = append(r.Origin.Threads, thread)
		}
		r.Command.Message = strings.TrimSpace(strings.Join(parts, "\n\n"))
	}
	return r
}

// parseInReview parses a review's body or one of its inline comments. Beside a verdict, a line such
// as "/status returns 500" is feedback.
func (a Act) parseInReview(text string) Reading {
	r := a.parse(text)
	if a.Verdict != Comments && slices.Contains(readOnly, r.Name()) {
		return Reading{Origin: a.Origin}
	}
	return r
}

// withVerdict gives the command that the review's verdict stands for, unless the review has one
// that agrees with the verdict.
func (a Act) withVerdict(c *command.Command) (*command.Command, *command.Problem) {
	meant, agreeing := command.Command{Name: command.RequestChanges, Message: plain(a.Text)}, objections
	if a.Verdict == Approves {
		meant.Name, agreeing = command.Accept, []command.Name{command.Accept}
	}
	switch {
	case c == nil:
		c = &meant
	case !slices.Contains(agreeing, c.Name):
		return nil, &command.Problem{Name: c.Name, Try: []string{c.String(), command.Command{Name: meant.Name}.String()},
			Cause: fmt.Sprintf("The review's verdict means `/%s`, but its text says `/%s`, so nothing was done. Say which you mean.", meant.Name, c.Name)}
	}
	if c.Name == command.RequestChanges && !c.Kill {
		c.AfterStep = true
	}
	return c, nil
}

// location names the comment's file and lines, and quotes their diff.
func (c InlineComment) location() string {
	lines := fmt.Sprintf("lines %d-%d", c.From, c.To)
	switch {
	case c.To == 0:
		return "On " + c.Path + ":"
	case c.From == c.To:
		lines = fmt.Sprint("line ", c.To)
	}
	// The hunk ends at the comment's last line. A range that starts on a removed line is
	// numbered on both sides of the diff, so it can seem to run backwards.
	hunk := strings.Split(plain(c.Hunk), "\n")
	hunk = hunk[max(0, len(hunk)-hunkContext-max(1, c.To-c.From+1)):]
	return fmt.Sprintf("On %s, %s:\n````diff\n%s\n````", c.Path, lines, strings.Join(hunk, "\n"))
}

func plain(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }
