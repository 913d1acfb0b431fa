package facts

import (
	"context"

	"sluice/gh"
	"sluice/runner/recovery"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/state"
)

// recheck compares a thread with the state, and sends the issue the webhooks that should have come.
// The rules drop those that did come after all. Its own facts stand for a delivery whose checks may have ended.
func (l *lookup) recheck(ctx context.Context, hook Hook) ([]Facts, error) {
	if hook.Delivery == recovery.AfterSuspension {
		return []Facts{{Hook: hook}}, nil
	}
	if first, err := l.firstMissed(ctx, hook); err != nil {
		return nil, err
	} else if first != nil {
		return l.catchUp(ctx, *first)
	}
	run := l.issue.Latest()
	if run != nil {
		l.found.Audit = hook.Thread.Number
	}
	switch thread := hook.Thread; {
	case run == nil && len(l.issue.Faults)+len(l.issue.ToldNoRight) == 0 && thread.Open && thread.Labelled() && !thread.IsPull:
		return nil, l.recheckLabel(ctx, hook)
	case run != nil && run.Ended() && thread.Number == run.Workspace.Pull.Number:
		return l.deliveryEnd(ctx, hook)
	case run == nil || run.Ended():
	case thread.Number == run.Workspace.Pull.Number:
		return []Facts{{Hook: hook}}, l.recheckPull(ctx, hook, run)
	case hook.Subject.Run != "":
		return nil, l.recheckPull(ctx, hook, run)
	case thread.Open && run.Halt == state.HaltClosed:
		l.send(hook.madeUp(webhooks.IssueReopened, gh.IssueEvent{}), 0)
	case !thread.Open && l.believedOpen(hook, run):
		return nil, l.sendIfAny(l.endOf(ctx, hook))
	}
	return nil, nil
}

func (l *lookup) sendIfAny(hook *Hook, err error) error {
	if hook != nil {
		l.send(*hook, 0)
	}
	return err
}

// recheckLabel submits an issue whose label's webhook was lost. Its body is known only as it is now,
// so it must be one that none but writers could have changed.
func (l *lookup) recheckLabel(ctx context.Context, hook Hook) error {
	if worth, _, err := l.worthAsking(ctx, hook.Thread.Author, hook.At); !worth {
		return err
	}
	label, err := l.lastEvent(ctx, hook, webhooks.IssueLabeled, func(a gh.IssueEvent) bool { return a.What == "labeled" && webhooks.IsSubmitLabel(a.Label) })
	if err != nil || label == nil || label.Sender.Bot || label.At.Before(hook.At) {
		return err
	}
	author := workflow.Origin{By: hook.Thread.Author}
	if err = l.authorize(ctx, &author); author.Writer {
		l.send(*label, 0)
	}
	return err
}

func (l *lookup) recheckPull(ctx context.Context, hook Hook, run *state.Run) error {
	if t := run.Task(hook.Subject.Task); t != nil && t.Over() {
		return nil // the display sees to the end of its pull request
	} else if run.PullOf(hook.Subject) != (workflow.Pull{Number: hook.Thread.Number, State: workflow.PullOpen}) {
		return nil
	}
	pull, err := l.client.Pull(ctx, hook.Thread.Number)
	if err != nil {
		return err
	}
	if pull.Head.Commit != run.KnownHead(pull.Head.Branch) {
		l.send(hook.withPull(pull).madeUp(webhooks.PullPushed, gh.IssueEvent{}), 0)
	}
	if err := l.recheckReviews(ctx, hook, run); err != nil || pull.State() == workflow.PullOpen {
		return err
	}
	return l.sendIfAny(l.endOfPull(ctx, hook, pull))
}

// recheckReviews sends the reviews of the time since the last reconcile that have not been handled.
func (l *lookup) recheckReviews(ctx context.Context, hook Hook, run *state.Run) error {
	reviews, err := l.client.Reviews(ctx, hook.Thread.Number)
	for _, review := range l.missedIn(hook, run, gh.Conversation{Reviews: reviews}) {
		if review.At.Before(hook.At) {
			continue
		}
		worth, _, err := l.worthAsking(ctx, review.Sender.Login, review.At)
		edited := false
		if worth {
			edited, err = l.edited(ctx, review)
		}
		if err != nil {
			return err
		}
		if worth && !edited {
			l.send(review.Hook, 0)
		}
	}
	return err
}
