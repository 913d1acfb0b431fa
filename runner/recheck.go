package runner

import (
	"context"
	"fmt"
	"slices"

	"sluice/gh"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
)

// recheck compares a thread with the state, and sends itself the webhooks that should have come.
// The rules drop those that did come after all.
func (r *reading) recheck(ctx context.Context) ([]workflow.Event, error) {
	run := r.issue.Latest()
	if run != nil {
		r.poke.Audit = r.hook.Thread.Number
	}
	switch thread := r.hook.Thread; {
	case run == nil && len(r.issue.Faults)+len(r.issue.Refused) == 0 && thread.Open && thread.Labelled():
		return nil, r.recheckLabel(ctx)
	case run == nil || run.Ended():
		return nil, nil
	case thread.IsPull:
		return nil, r.recheckPull(ctx, run)
	case thread.Open && run.Halt == workflow.HaltClosed:
		r.pretend(webhooks.IssueReopened, gh.Act{}, nil)
	case !thread.Open && run.Decision == nil && run.Halt != workflow.HaltClosed:
		act, err := r.lastAct(ctx, func(act gh.Act) bool { return act.What == "closed" })
		if act.ID == 0 {
			return nil, err
		}
		r.pretend(webhooks.IssueClosed, act, nil)
	}
	return nil, nil
}

// pretend sends the issue the webhook of an act on this thread.
func (r *reading) pretend(kind webhooks.Kind, act gh.Act, complete func(*webhooks.Event)) {
	hook := r.hook
	hook.Kind, hook.Delivery, hook.At = kind, fmt.Sprint("act/", act.ID), act.At
	if hook.Sender = (webhooks.Sender{Login: act.By, Bot: act.ByBot}); complete != nil {
		complete(&hook)
	}
	r.change.Send = append(r.change.Send, store.Letter{Webhook: &hook, Subject: r.subject}.To(hook.Repo.ID, r.issue.Number))
}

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
	if err = r.authorize(ctx, &author); author.Writer {
		r.pretend(webhooks.IssueLabeled, act, nil)
	}
	return err
}

func (r *reading) recheckPull(ctx context.Context, run *workflow.Run) error {
	number, known := r.hook.Thread.Number, run.Pull
	if t := run.Task(r.subject.Task); t != nil {
		if known = t.Pull; t.Over() {
			return nil // the display sees to the end of its pull request
		}
	}
	if known.Number != number || known.State != workflow.PullOpen {
		return nil
	}
	pull, err := r.client.Pull(ctx, number)
	if err != nil {
		return err
	}
	r.hook.Pull = webhooks.Pull{Head: string(pull.Head.Commit), HeadRef: pull.Head.Branch, Merged: pull.State() == workflow.PullMerged}
	if pull.Head.Commit != run.KnownHead(pull.Head.Branch) {
		r.pretend(webhooks.PullPushed, gh.Act{}, nil)
	}
	if err := r.recheckReviews(ctx); err != nil || pull.State() == workflow.PullOpen {
		return err
	}
	act, err := r.lastAct(ctx, func(act gh.Act) bool { return act.What == string(pull.State()) })
	if act.ID != 0 {
		r.pretend(webhooks.PullClosed, act, nil)
	}
	return err
}

func (r *reading) recheckReviews(ctx context.Context) error {
	reviews, err := r.client.Reviews(ctx, r.hook.Thread.Number)
	for _, review := range reviews {
		state := webhooks.ReviewState(review.State)
		counts := state == webhooks.ReviewApproved || state == webhooks.ReviewChangesRequested || state == webhooks.ReviewComment && r.speaks(review.Body)
		if !counts || review.ByBot || review.At.Before(r.hook.At) || r.issue.Ignores(r.origin(workflow.ByReview, fmt.Sprint(review.ID))) {
			continue
		}
		if worth, _, err := r.worthAsking(ctx, review.By, review.At); err != nil {
			return err
		} else if !worth {
			continue
		}
		if r.speaks(review.Body) {
			if edited, err := r.client.Edited(ctx, review.Node); err != nil {
				return err
			} else if edited {
				continue
			}
		}
		r.pretend(webhooks.Reviewed, gh.Act{ID: review.ID, By: review.By, At: review.At}, func(hook *webhooks.Event) {
			hook.Review = webhooks.Review{ID: review.ID, NodeID: review.Node, State: state, Body: review.Body, Commit: string(review.Commit), URL: review.URL}
		})
	}
	return err
}
