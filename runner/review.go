package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/gh"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/command"
)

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

// onlookers lists the commands that change nothing.
var onlookers = []command.Name{command.Status, command.Logs, command.Help, command.Inbox, command.Validate}

// review turns a whole review into one command. GitHub reports its inline comments as events of
// their own; whichever comes first stands for the review, and the others are repeats.
func (r *reading) review(ctx context.Context) ([]workflow.Event, error) {
	hook, pull := r.hook, r.hook.Thread.Number
	id := max(hook.Review.ID, hook.Comment.ReviewID)
	o := r.origin(workflow.ByReview, fmt.Sprint(id))
	if r.issue.Ignores(o) {
		return nil, nil
	}
	review := gh.Review{Node: hook.Review.NodeID, URL: hook.Review.URL, Body: hook.Review.Body,
		State: string(hook.Review.State), Commit: workflow.Commit(hook.Review.Commit)}
	var err error
	if hook.Kind == webhooks.ReviewCommented {
		if review, err = r.client.Review(ctx, pull, id); err != nil || webhooks.ReviewState(review.State) != webhooks.ReviewComment {
			return nil, err // a review with a verdict has an event of its own
		}
	}
	o.Node, o.URL, o.Commit = review.Node, review.URL, review.Commit
	inline, err := r.client.InlineComments(ctx, pull, id)
	if err != nil {
		return nil, err
	}
	c, problem := r.commandIn(review, review.Body)
	if problem == nil {
		c, problem = r.commandInline(&o, c, review, inline)
	}
	if problem == nil {
		c, problem = withVerdict(review, c)
	}
	if c != nil && slices.Contains(carriesInline, c.Name) {
		c.Message = withInline(c.Message, inline)
		for _, comment := range inline {
			o.Threads = append(o.Threads, workflow.ReviewThread{Pull: pull, Comment: comment.Thread, Path: comment.Path, Text: plain(comment.Body)})
		}
	}
	return r.said(ctx, o, c, problem)
}

// commandIn parses a review's body or one of its inline comments. Beside a verdict, a line such as
// "/status returns 500" is feedback.
func (r *reading) commandIn(review gh.Review, text string) (*command.Command, *command.Problem) {
	c, problem := command.Parse(text, r.place())
	looksOn := c != nil && slices.Contains(onlookers, c.Name) || problem != nil && slices.Contains(onlookers, problem.Name)
	if looksOn && webhooks.ReviewState(review.State) != webhooks.ReviewComment {
		return nil, nil
	}
	return c, problem
}

// withVerdict gives the command that a review's verdict stands for, unless the review has one
// that agrees with the verdict.
func withVerdict(review gh.Review, c *command.Command) (*command.Command, *command.Problem) {
	state := webhooks.ReviewState(review.State)
	if state == webhooks.ReviewComment {
		return c, nil
	}
	meant, agreeing := command.Command{Name: command.RequestChanges, Message: plain(review.Body)}, objections
	if state == webhooks.ReviewApproved {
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

// commandInline gives the review's one command: found, from its body, or one in an inline comment.
// Such a comment gets the answer, and keeps its place among the others with the command's message
// as its text.
func (r *reading) commandInline(
	o *workflow.Origin, found *command.Command, review gh.Review, inline []gh.InlineComment,
) (*command.Command, *command.Problem) {
	for n, comment := range inline {
		c, problem := r.commandIn(review, comment.Body)
		switch {
		case problem != nil:
			return nil, problem
		case c == nil:
			continue
		case found != nil:
			return nil, &command.Problem{Name: c.Name, Try: []string{found.String(), c.String()},
				Cause: "The review holds two commands, so nothing was done. Give one at a time."}
		}
		found, o.Node = c, comment.Node
		if slices.Contains(carriesInline, c.Name) && c.Name != command.Goto {
			inline[n].Body, c.Message = c.Message, plain(review.Body)
		}
	}
	return found, nil
}

// withInline adds inline comments to feedback, each with its file, lines and diff.
func withInline(message string, inline []gh.InlineComment) string {
	parts := []string{message}
	for _, comment := range inline {
		parts = append(parts, whereabouts(comment)+"\n"+plain(comment.Body))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

func whereabouts(comment gh.InlineComment) string {
	lines := fmt.Sprintf("lines %d-%d", comment.From, comment.To)
	switch {
	case comment.To == 0:
		return "On " + comment.Path + ":"
	case comment.From == comment.To:
		lines = fmt.Sprint("line ", comment.To)
	}
	// The hunk ends at the comment's last line. A range that starts on a removed line is
	// numbered on both sides of the diff, so it can seem to run backwards.
	hunk := strings.Split(plain(comment.Hunk), "\n")
	hunk = hunk[max(0, len(hunk)-hunkContext-max(1, comment.To-comment.From+1)):]
	return fmt.Sprintf("On %s, %s:\n````diff\n%s\n````", comment.Path, lines, strings.Join(hunk, "\n"))
}

func plain(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }
