package jobs

import (
	"context"
	"errors"

	"sluice/runner/repo"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
)

// recordedPush is a push and the outcome that it stands for. GitHub checks no fence, so it is
// recorded behind the queue's: a worker that has lost its job can only repeat a recorded push.
type recordedPush struct {
	Updates []repo.Update             `json:"updates"`
	Outcome store.Tagged[job.Outcome] `json:"outcome"`
}

// push makes the updates, all or none, and returns the outcome.
func (a *attempt) push(ctx context.Context, outcome job.Outcome, updates ...repo.Update) (job.Outcome, error) {
	if len(updates) == 0 {
		return outcome, nil
	}
	record := recordedPush{updates, store.Tagged[job.Outcome]{Value: outcome}}
	if err := a.queued.Checkpoint(ctx, store.PushCheckpoint, store.Encode(record)); err != nil {
		return nil, err
	}
	return outcome, a.mirror.Push(ctx, updates...)
}

// repeatPush finishes what an earlier attempt recorded. With no outcome, the job starts afresh.
func (a *attempt) repeatPush(ctx context.Context) (job.Outcome, error) {
	record, err := store.Decode[recordedPush](a.queued.Checkpoints[store.PushCheckpoint])
	if err != nil || record.Outcome.Value == nil {
		return nil, err
	}
	switch err := a.mirror.Push(ctx, record.Updates...); {
	case err == nil:
	case errors.Is(err, repo.ErrStale):
		if made, err := a.mirror.WasPushed(ctx, record.Updates...); !made {
			return nil, err
		}
	case errors.Is(err, repo.ErrNoRef) || refusal(err) != nil:
		return nil, nil
	default:
		return nil, err
	}
	return record.Outcome.Value, nil
}

// tip fetches a branch. It returns no commit if there is no such branch.
func (a *attempt) tip(ctx context.Context, branch string) (workflow.Commit, error) {
	heads, err := a.mirror.Fetch(ctx, branch)
	return heads[branch], err
}
