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

// push makes the updates, all or none, and returns the outcome. The repository's rules may give
// the commits other ids, so only the outcome that it returns is true.
func (a *attempt) push(ctx context.Context, outcome job.Outcome, updates ...repo.Update) (job.Outcome, error) {
	if len(updates) == 0 {
		return outcome, nil
	}
	record, err := a.withinRules(ctx, recordedPush{updates, store.Tagged[job.Outcome]{Value: outcome}})
	if err != nil {
		return nil, err
	}
	if err := a.queued.Checkpoint(ctx, store.PushCheckpoint, store.Encode(record)); err != nil {
		return nil, err
	}
	return record.Outcome.Value, a.send(ctx, record.Updates)
}

// repeatPush finishes what an earlier attempt recorded. With no outcome, the job starts afresh.
func (a *attempt) repeatPush(ctx context.Context) (job.Outcome, error) {
	record, err := store.Decode[recordedPush](a.queued.Checkpoints[store.PushCheckpoint])
	if err != nil || record.Outcome.Value == nil {
		return nil, err
	}
	switch err := a.send(ctx, record.Updates); {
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

func (a *attempt) commit(ctx context.Context, tree repo.Tree, m job.Message, parents ...workflow.Commit) (workflow.Commit, error) {
	return a.mirror.Commit(ctx, repo.NewCommit{Tree: tree, Parents: parents, Message: a.commitText(m), Author: a.author, At: a.GitHub.Now()})
}

// placeholder makes the empty commit that a pull request needs before there is any work.
func (a *attempt) placeholder(ctx context.Context, baseline workflow.Commit, m job.Message) (workflow.Commit, error) {
	m.Text, m.SkipsCI = "Start: "+m.Text, true
	return a.commit(ctx, repo.TreeOf(baseline), m, baseline)
}

func (a *attempt) joining(onto workflow.Commit, add []workflow.Commit, m job.Message) repo.JoinRequest {
	return repo.JoinRequest{Onto: onto, Add: add, Message: a.commitText(m), Author: a.author, At: a.GitHub.Now()}
}

// differ reports whether two commits hold different files.
func (a *attempt) differ(ctx context.Context, one, other workflow.Commit) (bool, error) {
	if one == other {
		return false, nil
	}
	same, err := a.mirror.SameTree(ctx, repo.TreeOf(one), repo.TreeOf(other))
	return !same, err
}

func (a *attempt) listChanges(ctx context.Context, request job.ListChanges) (job.Outcome, error) {
	if err := a.mirror.Need(ctx, request.Baseline, request.Commit); err != nil {
		return nil, err
	}
	changes, err := a.mirror.Changes(ctx, request.Baseline, request.Commit)
	return job.ChangesListed{Result: request.Result(), Commit: request.Commit, Changes: changes}, err
}
