package jobs

import (
	"cmp"
	"context"
	"errors"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
)

// persevere publishes a round through GitHub's failures. If they last, the work goes to storage:
// it is only in this replica's mirror, and the job's next attempts would give up too.
func (r *round) persevere(ctx context.Context) (workflow.Event, error) {
	outcome, err := patiently(ctx, func() (workflow.Event, error) {
		outcome, err := r.publish(ctx)
		if err != nil && ctx.Err() == nil {
			r.logf("The work could not be pushed yet: %v", err)
			err = errors.Join(err, r.reconnect(ctx))
		}
		return outcome, err
	})
	// Work is searched for secrets before its push is recorded, and only such work may be offered.
	if err == nil || ctx.Err() != nil || errors.Is(err, queue.ErrFenced) || r.queued.Notes[pushNote] == nil {
		return outcome, err
	}
	if wait := r.waitInForce(ctx); wait != nil {
		return nil, errors.Join(err, wait) // a hold could not even be shown
	}
	return r.keep(ctx, cmp.Or(r.tip, r.Head), store.BundleName, &workflow.Hold{Reason: workflow.PushRefused,
		Cause: "GitHub failed every try to push the work. Go on when it is available again.", Output: err.Error()})
}

// waitInForce returns GitHub's order to wait, if there is one. Git's failures do not tell of a suspension in that form.
func (j *job) waitInForce(ctx context.Context) error {
	if err := j.GitHub.Repo(j.home.Repo).Reach(ctx); errors.Is(err, gh.ErrWait) {
		return err
	}
	return nil
}
