package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// rollBack snapshots and rolls back in one push, so the rollback cannot come without its snapshot.
func (a *attempt) rollBack(ctx context.Context, request job.RollBack) (job.Outcome, error) {
	tip, err := a.tip(ctx, request.Branch)
	if err != nil {
		return nil, err
	}
	work := cmp.Or(tip, request.Head) // people delete the branch when they close its pull request
	if err := a.mirror.Need(ctx, request.Baseline, work); err != nil {
		return nil, err
	}
	changed, err := a.differ(ctx, request.Baseline, work)
	if err != nil {
		return nil, err
	}
	rolledBack := job.RolledBack{Result: request.Result()}
	var updates []repo.Update
	if changed && work != request.Discard {
		rolledBack.Snapshots = []workflow.Snapshot{{Branch: request.Snapshot, Commit: work}}
		updates = []repo.Update{{Branch: request.Snapshot, New: work}}
	}
	if request.Unpushed != nil && request.Discard == "" {
		rolledBack.Snapshots = append(rolledBack.Snapshots, workflow.Snapshot{Bundle: request.Unpushed.Bundle, Commit: request.Unpushed.Commit})
	}
	if request.Bare {
		rolledBack.Placeholder = request.Baseline
	} else if rolledBack.Placeholder, err = a.placeholder(ctx, request.Baseline, request.Message); err != nil {
		return nil, err
	}
	return a.push(ctx, rolledBack, append(updates, repo.Update{Branch: request.Branch, Old: tip, New: rolledBack.Placeholder})...)
}
