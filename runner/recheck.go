package runner

import (
	"context"
	"fmt"
	"slices"

	"sluice/gh"
	"sluice/runner/recovery"
	"sluice/webhooks"
	"sluice/workflow"
)

// recheck compares a thread with the state, and sends itself the webhooks that should have come.
// The rules drop those that did come after all.
func (r *reading) recheck(ctx context.Context) ([]workflow.Event, error) {
	if r.hook.Delivery == recovery.AfterSuspension {
		return []workflow.Event{workflow.CIUnheard{}}, nil
	}
	if missed, err := r.firstUnseen(ctx); err != nil {
		return nil, err
	} else if missed != nil {
		return missed.catchUp(ctx)
	}
	run := r.issue.Latest()
	if run != nil {
		r.poke.Audit = r.hook.Thread.Number
	}
	switch thread := r.hook.Thread; {
	case run == nil && len(r.issue.Faults)+len(r.issue.Refused) == 0 && thread.Open && thread.Labelled():
		return nil, r.recheckLabel(ctx)
	case run != nil && run.Ended() && thread.Number == run.Pull.Number:
		return r.deliveryEnd(ctx)
	case run == nil || run.Ended():
		return nil, nil
	case thread.Number == run.Pull.Number:
		return []workflow.Event{workflow.CIUnheard{}}, r.recheckPull(ctx, run)
	case thread.IsPull:
		return nil, r.recheckPull(ctx, run)
	case thread.Open && run.Halt == workflow.HaltClosed:
		r.pretend(r.hookOf(webhooks.IssueReopened, gh.Act{}))
	case !thread.Open && r.believedOpen(run):
		return nil, r.recheckClosing(ctx)
	}
	return nil, nil
}

// hookOf makes up the webhook of an act on this thread.
func (r *reading) hookOf(kind webhooks.Kind, act gh.Act) webhooks.Event {
	hook := r.hook
	hook.Kind, hook.Delivery, hook.At = kind, fmt.Sprint("act/", act.ID), act.At
	hook.Sender, hook.Comment, hook.Review = webhooks.Sender{Login: act.By, Bot: act.ByBot}, webhooks.Comment{}, webhooks.Review{}
	return hook
}

func (r *reading) hookOfComment(comment gh.Comment) webhooks.Event {
	hook := r.hookOf(webhooks.Commented, gh.Act{ID: comment.ID, By: comment.By, At: comment.At})
	hook.Comment = webhooks.Comment{ID: comment.ID, NodeID: comment.Node, Body: comment.Body, URL: comment.URL}
	return hook
}

func (r *reading) hookOfReview(review gh.Review) webhooks.Event {
	hook := r.hookOf(webhooks.Reviewed, gh.Act{ID: review.ID, By: review.By, At: review.At})
	hook.Review = webhooks.Review{
		ID: review.ID, NodeID: review.Node, State: webhooks.ReviewState(review.State), Body: review.Body, Commit: string(review.Commit), URL: review.URL,
	}
	return hook
}

// pretend sends the issue a webhook that should have come.
func (r *reading) pretend(hook webhooks.Event) { r.send(r.letterOf(hook)) }

func (r *reading) lastAct(ctx context.Context, wanted func(gh.Act) bool) (gh.Act, error) {
	acts, err := r.client.Acts(ctx, r.hook.Thread.Number)
	if at := slices.IndexFunc(acts, wanted); at >= 0 {
		return acts[at], err
	}
	return gh.Act{}, err
}

// recheckLabel submits an issue whose label went unheard. Its body is known only as it is now,
// so it must be one that none but writers could have changed.
func (r *reading) recheckLabel(ctx context.Context) error {
	if worth, _, err := r.worthAsking(ctx, r.hook.Thread.Author, r.hook.At); !worth {
		return err
	}
	act, err := r.lastAct(ctx, func(act gh.Act) bool { return act.What == "labeled" && webhooks.IsSubmitLabel(act.Label) })
	if err != nil || act.ByBot || act.At.Before(r.hook.At) {
		return err
	}
	author := workflow.Origin{By: r.hook.Thread.Author}
	err = r.authorize(ctx, &author)
	if author.Writer {
		r.pretend(r.hookOf(webhooks.IssueLabeled, act))
	}
	return err
}

func (r *reading) recheckPull(ctx context.Context, run *workflow.Run) error {
	number, known := r.hook.Thread.Number, run.Pull
	if t := run.Task(r.subject.Task); t != nil {
		known = t.Pull
		if t.Over() {
			return nil // the display sees to the end of its pull request
		}
	}
	if known.Number != number || known.State != workflow.PullOpen {
		return nil
	}
	pull, err := r.readPull(ctx)
	if err != nil {
		return err
	}
	if pull.Head.Commit != run.KnownHead(pull.Head.Branch) {
		r.pretend(r.hookOf(webhooks.PullPushed, gh.Act{}))
	}
	if err := r.recheckReviews(ctx, run); err != nil || pull.State() == workflow.PullOpen {
		return err
	}
	return r.recheckClosing(ctx)
}

func (r *reading) recheckClosing(ctx context.Context) error {
	closing, err := r.closing(ctx)
	if closing != nil {
		r.pretend(closing.hook)
	}
	return err
}

// readPull reads the thread's pull request, and fills in what a webhook would say of it.
func (r *reading) readPull(ctx context.Context) (gh.Pull, error) {
	pull, err := r.client.Pull(ctx, r.hook.Thread.Number)
	r.hook.Pull = webhooks.Pull{Head: string(pull.Head.Commit), HeadRef: pull.Head.Branch, Merged: pull.State() == workflow.PullMerged}
	return pull, err
}

// endOf finds who merged or closed a pull request.
func (r *reading) endOf(ctx context.Context, pull gh.Pull) (gh.Act, error) {
	return r.lastAct(ctx, func(act gh.Act) bool { return act.What == string(pull.State()) })
}

// recheckReviews sends the reviews of the time since the last look that have not been handled.
func (r *reading) recheckReviews(ctx context.Context, run *workflow.Run) error {
	reviews, err := r.client.Reviews(ctx, r.hook.Thread.Number)
	for _, review := range r.unseenIn(run, gh.Talk{Reviews: reviews}) {
		if review.hook.At.Before(r.hook.At) {
			continue
		}
		worth, _, err := r.worthAsking(ctx, review.hook.Sender.Login, review.hook.At)
		edited := false
		if worth {
			edited, err = review.edited(ctx)
		}
		if err != nil {
			return err
		}
		if worth && !edited {
			r.pretend(review.hook)
		}
	}
	return err
}
