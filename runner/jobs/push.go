package jobs

import (
	"context"
	"errors"
	"strings"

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
func (j *attempt) push(ctx context.Context, outcome job.Outcome, updates ...repo.Update) (job.Outcome, error) {
	if len(updates) == 0 {
		return outcome, nil
	}
	record := recordedPush{updates, store.Tagged[job.Outcome]{Value: outcome}}
	if err := j.queued.Checkpoint(ctx, store.PushCheckpoint, store.Encode(record)); err != nil {
		return nil, err
	}
	if err := j.mirror.Push(ctx, updates...); err != nil {
		return nil, err
	}
	return outcome, nil
}

// repeatPush finishes what an earlier attempt recorded. With no outcome, the job starts afresh.
func (j *attempt) repeatPush(ctx context.Context) (job.Outcome, error) {
	record, err := store.Decode[recordedPush](j.queued.Checkpoints[store.PushCheckpoint])
	if err != nil || record.Outcome.Value == nil {
		return nil, err
	}
	switch err := j.mirror.Push(ctx, record.Updates...); {
	case err == nil:
	case errors.Is(err, repo.ErrStale):
		if made, err := j.mirror.WasPushed(ctx, record.Updates...); !made {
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
func (j *attempt) tip(ctx context.Context, branch string) (workflow.Commit, error) {
	heads, err := j.mirror.Fetch(ctx, branch)
	return heads[branch], err
}

// refusal returns the hold for a push or a download that GitHub turned down, or nil for any other error.
func refusal(err error) *workflow.Hold {
	if missing, ok := errors.AsType[*repo.Unavailable](err); ok {
		return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Output: missing.Reason,
			Cause: sentence("GitHub's LFS store does not give the content of `%s`. Upload it there, with `git lfs push --all`", missing.Path)}
	}
	if hold := obstacle(err); hold != nil {
		return hold
	}
	refused, ok := errors.AsType[*repo.Refused](err)
	if !ok {
		return nil
	}
	const exempt = "Leave `sluice/**/*` out of that ruleset, or put the App on its bypass list."
	cause := "GitHub refused the push. Lift the rule that forbids it, or have the work changed."
	switch said := strings.ToLower(refused.Reason); {
	case strings.Contains(said, "suspended"):
		return nil // the job waits for that to end
	case strings.Contains(said, "`workflows` permission"):
		cause = "GitHub refused the push, because it changes `.github/workflows` and the App lacks the `workflows` permission. " +
			"Grant that, or have the agent leave those files alone."
	case strings.HasPrefix(said, "git lfs"):
		cause = "GitHub's LFS store refused one of the work's files. Check the repository's LFS quota, or have the work changed."
	case strings.Contains(said, "signatures"):
		cause = "GitHub refused the push, because a rule demands signed commits and Sluice signs none. " + exempt
	case strings.Contains(said, "branches or tags"):
		cause = "GitHub refused the push, because the repository limits how many branches one push may update. Lift that limit in its settings."
	case strings.Contains(said, "rule violations"):
		cause = "GitHub refused the push, because of a repository rule. " + exempt
	}
	return &workflow.Hold{Reason: workflow.PushRefused, Cause: cause, Output: refused.Reason}
}
