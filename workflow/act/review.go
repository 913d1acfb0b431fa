package act

import (
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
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
	Node, Path, Body string
	Thread           int64 // the first comment of its conversation
}

// speaksInThread lists the commands whose message, if they are given in an inline comment, reaches the agent as that comment.
var speaksInThread = []command.Name{command.RequestChanges, command.Rework, command.Continue, command.Tell, command.Amend}

// objections lists the commands that can stand in for the verdict "Request changes". Any other
// would drop the request without a word.
var objections = []command.Name{
	command.RequestChanges, command.Rework, command.Goto, command.Continue, command.Tell, command.Amend,
	command.Revise, command.Cancel, command.Defer, command.Reject,
}

// readOnly lists the commands that change nothing.
var readOnly = []command.Name{command.Status, command.Logs, command.Help, command.Inbox, command.Validate}

// readReview turns a whole review into one command: that of its body or of an inline comment, or
// else its verdict's. An inline comment with a command gets the reaction and, unless there is a verdict, the answer.
func (a Act) readReview() Reading {
	r := a.parseInReview(a.Text)
	for _, inline := range a.Inline {
		switch own := a.parseInReview(inline.Body); {
		case r.Problem != nil || !own.Speaks():
		case r.mentions() && own.mentions(): // they are one request, and the agent answers in each thread
			r.Command.Message, r.Origin.Under = strings.TrimSpace(r.Command.Message+"\n\n"+own.Command.Message), 0
		case own.Problem == nil && r.Command != nil:
			r.Command, r.Origin.Under, r.Problem = nil, 0, &command.Problem{Name: own.Name(), Try: []string{r.Command.String(), own.Command.String()},
				Cause: "The review holds two commands, so nothing was done. Give one at a time."}
		default:
			r.Command, r.Problem, r.Origin.Node = own.Command, own.Problem, inline.Node
			if a.Verdict == Comments {
				r.Origin.Under = inline.Thread
			}
			if r.Command != nil && slices.Contains(speaksInThread, r.Name()) {
				r.Command.Message = plain(a.Text)
			}
		}
		r.Origin.Threads = lists.Union(r.Origin.Threads, workflow.ReviewThread{Pull: a.Thread, Comment: inline.Thread, Path: inline.Path})
	}
	if r.Problem == nil && a.Verdict != Comments {
		r.Command, r.Problem = a.withVerdict(r.Command)
	}
	return r
}

func (r Reading) mentions() bool { return r.Command != nil && r.Command.Mention }

// Words returns what a writer's text adds to the conversation. A command adds nothing, since it takes its own
// message wherever that belongs, but one for an agent keeps its place in a review thread. A question is an aside there.
// verdict is that of the text's review, if it is part of one.
func Words(text, slug string, inline bool, verdict Verdict) (words string, aside bool) {
	c, problem := command.Read(text, slug, command.OnTaskPull) // so that a leading number stays in the message
	switch name := (Reading{Command: c, Problem: problem}).Name(); {
	case c == nil && problem == nil, c != nil && c.Mention && inline, verdict != "" && verdict.makesFeedbackOf(name):
		return text, false
	case c == nil || !inline:
		return "", false
	case slices.Contains(speaksInThread, name), name == command.Submit, name == command.Ask, name == command.Goto:
		return c.Message, name == command.Ask
	}
	return "", false
}

// makesFeedbackOf reports whether a line such as "/status returns 500" is no command beside this verdict.
func (v Verdict) makesFeedbackOf(name command.Name) bool {
	return v != Comments && slices.Contains(readOnly, name)
}

// parseInReview parses a review's body or one of its inline comments.
func (a Act) parseInReview(text string) Reading {
	r := a.parse(text)
	if a.Verdict.makesFeedbackOf(r.Name()) {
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

func plain(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }
