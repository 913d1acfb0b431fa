package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// land merges accepted commits, never a branch by its name, and makes one push of it all.
func (j *attempt) land(ctx context.Context, e job.Land) (job.Outcome, error) {
	branches := []string{e.Integration}
	for _, result := range e.Landings {
		if result.Base != "" {
			branches = append(branches, result.Base, result.Branch)
		}
	}
	tips, err := j.mirror.Fetch(ctx, branches...)
	if err != nil {
		return nil, err
	}
	landed := job.Landed{Result: e.Result(), Head: cmp.Or(tips[e.Integration], e.Head)}
	var updates []repo.Update
	for _, result := range e.Landings {
		if result.Base != "" {
			more, err := j.mergeIntoBase(ctx, result, tips, &landed)
			if err != nil {
				return nil, err
			}
			updates = append(updates, more...)
		}
		if len(result.Pieces) == 0 || landed.Clash != nil {
			continue
		}
		joining := j.joining(landed.Head, result.Pieces, result.Message)
		joining.Within, joining.AlwaysCommit = e.Within, true
		head, clash, err := j.mirror.Join(ctx, joining)
		switch {
		case err != nil:
			return nil, err
		case clash != nil:
			landed.Clash, landed.Clashing = (*workflow.Clash)(clash), result.Task
		default:
			landed.Head, landed.Landed = head, append(landed.Landed, result.Task)
			e.Within = append(e.Within, result.Pieces...)
		}
	}
	if landed.Head != tips[e.Integration] {
		updates = append(updates, repo.Update{Branch: e.Integration, Old: tips[e.Integration], New: landed.Head})
	}
	if err := j.mirror.Need(ctx, e.Start, landed.Head); err != nil {
		return nil, err
	}
	if landed.Delivers, err = j.differ(ctx, e.Start, landed.Head); err != nil {
		return nil, err
	}
	return j.push(ctx, landed, updates...)
}

// mergeIntoBase makes GitHub show a task's pull request as merged. That needs its branch to be
// at the accepted commit, so whatever has slipped in since goes to a snapshot.
func (j *attempt) mergeIntoBase(
	ctx context.Context, result job.Landing, tips map[string]workflow.Commit, landed *job.Landed,
) ([]repo.Update, error) {
	base := cmp.Or(tips[result.Base], result.Baseline)
	joining := j.joining(base, []workflow.Commit{result.Commit}, result.Message)
	joining.AlwaysCommit = true
	merged, clash, err := j.mirror.Join(ctx, joining)
	if err == nil && clash != nil { // somebody pushed to the base branch; nothing builds on that
		merged, err = j.commit(ctx, repo.TreeOf(result.Commit), result.Message, base, result.Commit)
	}
	updates := []repo.Update{{Branch: result.Base, Old: tips[result.Base], New: merged}}
	if tip := tips[result.Branch]; tip != "" && tip != result.Commit {
		landed.Late = append(landed.Late, lateCommits(result.Task, result.Branch, result.Snapshot, tip))
		updates = append(updates, repo.Update{Branch: result.Snapshot, New: tip}, repo.Update{Branch: result.Branch, Old: tip, New: result.Commit})
	}
	landed.Merged = append(landed.Merged, result.Task)
	return updates, err
}
