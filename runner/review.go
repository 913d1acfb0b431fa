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
	c, problem := command.Parse(review.Body, r.place())
	if problem == nil {
		c, problem = withVerdict(review, c)
	}
	if problem != nil || c != nil && !slices.Contains(carriesInline, c.Name) {
		return r.said(ctx, o, c, problem)
	}
	inline, err := r.client.InlineComments(ctx, pull, id)
	if err != nil {
		return nil, err
	}
	if c == nil {
		c, problem = r.commandInline(&o, inline, review.Body)
	}
	if c != nil && slices.Contains(carriesInline, c.Name) {
		c.Message = withInline(c.Message, inline)
	}
	return r.said(ctx, o, c, problem)
}

// withVerdict gives the command that a review's verdict stands for, unless its body has one
// that agrees with the verdict.
func withVerdict(review gh.Review, c *command.Command) (*command.Command, *command.Problem) {
	state := webhooks.ReviewState(review.State)
	if state == webhooks.ReviewComment {
		return c, nil
	}
	meant := command.Command{Name: command.RequestChanges, Message: strings.TrimSpace(strings.ReplaceAll(review.Body, "\r\n", "\n"))}
	if state == webhooks.ReviewApproved {
		meant.Name = command.Accept
	}
	switch {
	case c == nil:
		c = &meant
	case (c.Name == command.Accept) != (meant.Name == command.Accept):
		return nil, &command.Problem{Name: c.Name, Try: []string{c.String(), command.Command{Name: meant.Name}.String()},
			Cause: fmt.Sprintf("The review's verdict means `/%s`, but its text says `/%s`, so nothing was done. Say which you mean.", meant.Name, c.Name)}
	}
	if c.Name == command.RequestChanges && !c.Kill {
		c.AfterStep = true
	}
	return c, nil
}

// commandInline finds the one command in a review's inline comments. That comment gets the
// answer, and keeps its place among the others with the command's message as its text.
func (r *reading) commandInline(o *workflow.Origin, inline []gh.InlineComment, body string) (found *command.Command, problem *command.Problem) {
	for n, comment := range inline {
		c, p := command.Parse(comment.Body, r.place())
		switch {
		case p != nil:
			return nil, p
		case c == nil:
			continue
		case found != nil:
			return nil, &command.Problem{Name: c.Name, Try: []string{found.String(), c.String()},
				Cause: "The review holds two commands, so nothing was done. Give one at a time."}
		}
		found, o.Node = c, comment.Node
		if slices.Contains(carriesInline, c.Name) && c.Name != command.Goto {
			inline[n].Body, c.Message = c.Message, strings.TrimSpace(body)
		}
	}
	return found, nil
}

// withInline adds inline comments to feedback, each with its file, lines and diff.
func withInline(message string, inline []gh.InlineComment) string {
	parts := []string{message}
	for _, comment := range inline {
		where := comment.Path
		switch {
		case comment.From != comment.To:
			where += fmt.Sprintf(", lines %d-%d", comment.From, comment.To)
		case comment.To != 0:
			where += fmt.Sprintf(", line %d", comment.To)
		}
		hunk := strings.Split(comment.Hunk, "\n") // it ends at the last line that the comment is on
		hunk = hunk[max(0, len(hunk)-hunkContext-(comment.To-comment.From+1)):]
		parts = append(parts, fmt.Sprintf("On %s:\n````diff\n%s\n````\n%s", where, strings.Join(hunk, "\n"), strings.ReplaceAll(comment.Body, "\r\n", "\n")))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
