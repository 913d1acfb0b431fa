package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/queue"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// A round is published in so many tries, over about 100 seconds.
const publishTries, firstPause = 10, 200 * time.Millisecond

// publishWithRetries publishes a round through GitHub's failures, since failing the attempt would throw
// its work away. If they last, the work goes to storage: it is only in this replica's mirror.
func (r *round) publishWithRetries(ctx context.Context) (outcome job.Outcome, err error) {
	retryable := func() bool {
		return err != nil && ctx.Err() == nil && !errors.Is(err, queue.ErrFenced) && r.mirror.Check() == nil
	}
	publish := func() error {
		if outcome, err = r.publish(ctx); retryable() {
			r.logf("The work could not be pushed yet: %v", err)
		}
		return err
	}
	_, last := backoff.Retry(ctx, func() (none struct{}, _ error) {
		if err = r.onceThereIsSpace(ctx, publish); !retryable() {
			return none, nil
		}
		return none, errors.Join(err, r.reconnect(ctx))
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, MaxInterval: time.Minute}),
		backoff.WithMaxTries(publishTries), backoff.WithMaxElapsedTime(0))
	if retryable() {
		return r.giveUp(ctx, last)
	}
	return outcome, err
}

func (r *round) giveUp(ctx context.Context, err error) (job.Outcome, error) {
	if r.draft == r.base || r.leaks { // there is nothing to store, or storing is what fails
		return nil, err
	}
	if wait := r.waitInForce(ctx); wait != nil {
		return nil, errors.Join(err, wait) // a hold could not even be shown
	}
	return r.keep(ctx, &workflow.Hold{Reason: workflow.PushRefused,
		Cause: "GitHub failed every try to push the work. Go on when it is available again.", Output: err.Error()})
}

// publish puts the work on top of the branch as one commit. A person may push at any moment,
// so it never overwrites a tip that it has not seen.
func (r *round) publish(ctx context.Context) (outcome job.Outcome, err error) {
	for {
		outcome, err = r.publishOnTip(ctx)
		if refused, ok := refusedForSecrets(err); ok {
			return r.withhold(ctx, refused)
		} else if hold := refusal(err); hold != nil {
			return r.keep(ctx, hold)
		} else if !errors.Is(err, repo.ErrStale) {
			return outcome, err
		}
		seen := r.tip
		if err := r.readTip(ctx); err != nil {
			return nil, err
		} else if r.tip == seen {
			return nil, repo.ErrStale
		}
	}
}

func (r *round) publishOnTip(ctx context.Context) (job.Outcome, error) {
	if r.draft == r.base { // there is no push to tell whether a person has moved the branch
		if err := r.readTip(ctx); err != nil {
			return nil, err
		}
		return r.leaving(ctx, r.head)
	}
	if r.leaks {
		return r.keep(ctx, &workflow.Hold{Reason: workflow.PushRefused,
			Cause: "The work holds one of this server's secrets, so it was not pushed and cannot be downloaded. Have the agent take that out."})
	}
	if err := r.rebase(ctx); err != nil {
		return nil, err
	}
	if err := r.mirror.SendLargeFiles(ctx, r.base, r.draft); err != nil {
		return nil, err
	}
	if r.base != r.head { // the work cannot go on the branch, so it becomes a snapshot
		worked, err := r.leaving(ctx, r.head)
		if err != nil {
			return nil, err
		}
		snapshot, err := r.snapshot(ctx, r.Snapshot, r.draft)
		if err != nil {
			return nil, err
		}
		return r.push(ctx, worked, snapshot)
	}
	if r.result == "" {
		if err := r.makeResult(ctx); err != nil {
			return nil, err
		}
	}
	worked, err := r.leaving(ctx, r.result)
	if err != nil {
		return nil, err
	}
	worked.Committed = true
	return r.push(ctx, worked, repo.Update{Branch: r.Branch, Old: r.tip, New: r.result})
}

// makeResult makes the commit to push: the draft, in the head's place if it replaces that, and with a skip marker
// if CI has to wait.
func (r *round) makeResult(ctx context.Context) error {
	wait, err := r.ciWait(ctx, r.CI, r.Baseline, r.draft)
	if err != nil {
		return err
	}
	parents, err := r.resultParents(ctx)
	if err != nil {
		return err
	} else if parents[0] == r.head && wait == nil {
		r.result = r.draft
		return nil
	}
	message := r.Message
	message.SkipsCI = message.SkipsCI || wait != nil
	if r.result, err = r.commit(ctx, repo.TreeOf(r.draft), message, parents...); wait != nil {
		wait.Commit, r.worked.CIWait = r.result, wait
	}
	return err
}

// resultParents returns the head or, if the work replaces that, its parents. A command's unfinished run must stay apart
// from finished work, so that the next run can start without it.
func (r *round) resultParents(ctx context.Context) ([]workflow.Commit, error) {
	if r.head != r.Replace {
		return []workflow.Commit{r.head}, nil
	}
	parents, err := r.mirror.Parents(ctx, r.head)
	if err == nil && r.Turn == nil && !r.finished() && !slices.Contains(r.Undo, r.head) {
		if hasWork, err := r.differ(ctx, parents[0], r.head); err != nil || hasWork {
			return []workflow.Commit{r.head}, err
		}
	}
	return parents, err
}

// leaving describes the round as one that leaves the branch at a commit.
func (r *round) leaving(ctx context.Context, at workflow.Commit) (worked job.Worked, err error) {
	worked, since := r.worked, r.Baseline
	worked.Head = at
	if r.Shared {
		since = r.head
	}
	if worked.Changes, err = r.mirror.Changes(ctx, since, at); err != nil {
		return worked, err
	}
	worked.Delivers, err = r.differ(ctx, r.Environment.Start, at)
	return worked, err
}

// rebase moves the work onto what a person has pushed meanwhile. If the two clash and no agent
// can resolve that, the work stays where it is and the round gets its hold.
func (r *round) rebase(ctx context.Context) error {
	if r.head == r.base || r.worked.Snapshot != nil {
		return nil
	}
	merged, err := r.mirror.Replay(ctx, r.base, r.head, r.draft)
	if err != nil {
		return err
	}
	resolved, err := r.resolveConflicts(ctx, merged, r.head, r.draft, r.Resolver, r.Branch)
	r.worked.Cost = r.worked.Cost.Plus(resolved.cost)
	if err != nil {
		return err
	}
	if resolved.tree == "" {
		r.worked.Snapshot = &workflow.Snapshot{Branch: r.Snapshot, Commit: r.draft}
		r.worked.Failure = conflictHold("This round's work conflicts with what was pushed to the branch meanwhile. "+resolved.why,
			r.Branch, r.draft, merged.Conflicts)
		return nil
	}
	draft, err := r.commit(ctx, resolved.tree, r.Message, r.head)
	if err == nil {
		r.base, r.draft, r.result, r.worked.CIWait = r.head, draft, "", nil
		r.worked.Interrupted = r.worked.Interrupted || r.checks() // it has not seen that commit, so it runs again
	}
	return err
}
