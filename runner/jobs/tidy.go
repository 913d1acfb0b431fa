package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// rollBack snapshots and rolls back in one push, so the rollback cannot come without its snapshot.
func (j *attempt) rollBack(ctx context.Context, e job.RollBack) (job.Outcome, error) {
	tip, err := j.tip(ctx, e.Branch)
	if err != nil {
		return nil, err
	}
	work := cmp.Or(tip, e.Head) // people delete the branch when they close its pull request
	if err := j.mirror.Need(ctx, e.Baseline, work); err != nil {
		return nil, err
	}
	changed, err := j.differ(ctx, e.Baseline, work)
	if err != nil {
		return nil, err
	}
	tidied := job.RolledBack{Result: e.Result()}
	var updates []repo.Update
	if changed && work != e.Discard {
		tidied.Snapshots = []workflow.Snapshot{{Branch: e.Snapshot, Commit: work}}
		updates = []repo.Update{{Branch: e.Snapshot, New: work}}
	}
	if e.Unpushed != nil && e.Discard == "" {
		tidied.Snapshots = append(tidied.Snapshots, workflow.Snapshot{Bundle: e.Unpushed.Bundle, Commit: e.Unpushed.Commit})
	}
	if e.Bare {
		tidied.Placeholder = e.Baseline
	} else if tidied.Placeholder, err = j.placeholder(ctx, e.Baseline, e.Message); err != nil {
		return nil, err
	}
	return j.push(ctx, tidied, append(updates, repo.Update{Branch: e.Branch, Old: tip, New: tidied.Placeholder})...)
}

func (j *attempt) listChanges(ctx context.Context, e job.ListChanges) (job.Outcome, error) {
	if err := j.mirror.Need(ctx, e.Baseline, e.Commit); err != nil {
		return nil, err
	}
	changes, err := j.mirror.Changes(ctx, e.Baseline, e.Commit)
	return job.ChangesListed{Result: e.Result(), Commit: e.Commit, Changes: changes}, err
}
