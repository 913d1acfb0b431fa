package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/gh"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/command"
)

// bookmark is the last comment of a thread that has been read for a command.
type bookmark struct {
	ID     int64     `json:"id"`
	At     time.Time `json:"at"`
	Review int64     `json:"review,omitzero"` // the last review that was read without its webhook
}

func (r *reading) bookmarkField() string { return fmt.Sprint("read/", r.hook.Thread.Number) }

func (r *reading) bookmark() bookmark {
	mark, _ := store.Decode[bookmark](r.state[r.bookmarkField()]) // with none, the rules still drop repeats
	return mark
}

func (r *reading) markRead(comment int64, at time.Time) {
	r.set(r.bookmarkField(), store.Encode(bookmark{comment, at, r.bookmark().Review}))
}

// inOrder reads the webhook, unless an earlier command on its thread has not been seen: webhooks
// get lost and overtake one another. Then that command is read in its place, and the webhook's
// turn comes again.
func (r *reading) inOrder(ctx context.Context, read func(*reading, context.Context) ([]workflow.Event, error)) (events []workflow.Event, err error) {
	var earlier *gh.Comment
	var objections []gh.Review
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		earlier, err = r.firstUnseen(groupCtx)
		return err
	})
	group.Go(func() (err error) {
		objections, err = r.unheardObjections(groupCtx)
		return err
	})
	group.Go(func() (err error) {
		own := *r // the others read the webhook meanwhile
		events, err = read(&own, groupCtx)
		return err
	})
	switch err := group.Wait(); {
	case err != nil:
		return nil, err
	case earlier != nil:
		return r.catchUp(ctx, *earlier)
	case len(objections) > 0:
		return r.catchUpOnReview(ctx, objections[0])
	case r.hook.Kind == webhooks.Commented && len(events) > 0 && r.hook.Comment.ID > r.bookmark().ID:
		r.markRead(r.hook.Comment.ID, r.hook.At)
	}
	return events, nil
}

// firstUnseen finds the oldest command that was written before the webhook's act and has not been read.
func (r *reading) firstUnseen(ctx context.Context) (*gh.Comment, error) {
	hook, mark, run := r.hook, r.bookmark(), r.issue.Latest()
	if run == nil || run.Ended() || hook.Kind == webhooks.Commented && (hook.Comment.ID <= mark.ID || !r.speaks(hook.Comment.Body)) {
		return nil, nil
	}
	comments, err := r.client.Comments(ctx, hook.Thread.Number, mark.At)
	for _, comment := range comments {
		switch {
		case hook.Kind == webhooks.Commented && comment.ID >= hook.Comment.ID, hook.Kind == webhooks.Reviewed && !comment.At.Before(hook.At):
			return nil, nil
		case comment.ID <= mark.ID || comment.ByBot:
		case !hook.Thread.IsPull && !comment.At.After(run.SubmittedAt): // it may be from before Sluice had a say here
		case r.speaks(comment.Body):
			if worth, _, err := r.worthAsking(ctx, comment.By, comment.At); worth || err != nil {
				return &comment, err
			}
		}
	}
	return nil, err
}

// speaks reports whether a comment has a command of Sluice's, or an attempt at one.
func (r *reading) speaks(body string) bool {
	c, problem := command.Parse(body, r.place())
	return c != nil || problem != nil
}

// catchUp reads a comment whose webhook has not come. An edited one is passed over, since edits
// run nothing, and so is a submission, which needs the issue's body as it was then. If their
// webhooks ever come, they count as written.
func (r *reading) catchUp(ctx context.Context, comment gh.Comment) ([]workflow.Event, error) {
	r.again = true
	r.markRead(comment.ID, comment.At)
	if c, _ := command.Parse(comment.Body, r.place()); c != nil && readsIssue(c.Name) {
		return nil, nil
	}
	if edited, err := r.client.Edited(ctx, comment.Node); err != nil || edited {
		return nil, err
	}
	r.hook.Kind, r.hook.At, r.hook.Sender = webhooks.Commented, comment.At, webhooks.Sender{Login: comment.By}
	r.hook.Comment = webhooks.Comment{ID: comment.ID, NodeID: comment.Node, Body: comment.Body, URL: comment.URL}
	return r.comment(ctx)
}

// unheardObjections finds the requests for changes that came before an /accept on a pull request.
// A decision is final, so of two in the same second the objection goes first.
func (r *reading) unheardObjections(ctx context.Context) ([]gh.Review, error) {
	hook, run := r.hook, r.issue.Run(r.subject.Run)
	if run == nil || run.Ended() || hook.Kind != webhooks.Commented {
		return nil, nil
	}
	if c, _ := command.Parse(hook.Comment.Body, r.place()); c == nil || c.Name != command.Accept {
		return nil, nil
	}
	return r.unheardReviews(ctx, func(review gh.Review) bool {
		return webhooks.ReviewState(review.State) == webhooks.ReviewChangesRequested && review.ID > r.bookmark().Review &&
			!review.At.After(hook.At) && !slices.Contains(r.issue.Refused, strings.ToLower(review.By))
	})
}

func (r *reading) catchUpOnReview(ctx context.Context, review gh.Review) ([]workflow.Event, error) {
	mark := r.bookmark()
	r.again, mark.Review, r.hook = true, review.ID, r.hookOfReview(review)
	r.set(r.bookmarkField(), store.Encode(mark))
	return r.review(ctx)
}
