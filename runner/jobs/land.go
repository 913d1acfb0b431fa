package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// land merges accepted commits, never a branch by its name, and makes one push of it all.
func (a *attempt) land(ctx context.Context, request job.Land) (job.Outcome, error) {
	branches := []string{request.Integration}
	for _, result := range request.Landings {
		if result.Base != "" {
			branches = append(branches, result.Base, result.Branch)
		}
	}
	tips, err := a.mirror.Fetch(ctx, branches...)
	if err != nil {
		return nil, err
	}
	landed := job.Landed{Result: request.Result(), Head: cmp.Or(tips[request.Integration], request.Head)}
	var updates []repo.Update
	for _, result := range request.Landings {
		if result.Base != "" {
			more, err := a.mergeIntoBase(ctx, result, tips, &landed)
			if err != nil {
				return nil, err
			}
			updates = append(updates, more...)
		}
		if len(result.Pieces) == 0 || landed.Clash != nil {
			continue
		}
		joining := a.joining(landed.Head, result.Pieces, result.Message)
		joining.Within, joining.AlwaysCommit = request.Within, true
		head, clash, err := a.mirror.Join(ctx, joining)
		switch {
		case err != nil:
			return nil, err
		case clash != nil:
			landed.Clash, landed.Clashing = (*workflow.Clash)(clash), result.Task
		default:
			landed.Head, landed.Landed = head, append(landed.Landed, result.Task)
			request.Within = append(request.Within, result.Pieces...)
		}
	}
	if landed.Head != tips[request.Integration] {
		updates = append(updates, repo.Update{Branch: request.Integration, Old: tips[request.Integration], New: landed.Head})
	}
	if err := a.mirror.Need(ctx, request.Start, landed.Head); err != nil {
		return nil, err
	}
	if landed.Delivers, err = a.differ(ctx, request.Start, landed.Head); err != nil {
		return nil, err
	}
	return a.push(ctx, landed, updates...)
}

// mergeIntoBase makes GitHub show a task's pull request as merged. That needs its branch to be
// at the accepted commit, so whatever was pushed since goes to a snapshot.
func (a *attempt) mergeIntoBase(
	ctx context.Context, result job.Landing, tips map[string]workflow.Commit, landed *job.Landed,
) ([]repo.Update, error) {
	base := cmp.Or(tips[result.Base], result.Baseline)
	joining := a.joining(base, []workflow.Commit{result.Commit}, result.Message)
	joining.AlwaysCommit = true
	merged, clash, err := a.mirror.Join(ctx, joining)
	if err == nil && clash != nil { // somebody pushed to the base branch; nothing builds on that
		merged, err = a.commit(ctx, repo.TreeOf(result.Commit), result.Message, base, result.Commit)
	}
	updates := []repo.Update{{Branch: result.Base, Old: tips[result.Base], New: merged}}
	if tip := tips[result.Branch]; tip != "" && tip != result.Commit {
		landed.Late = append(landed.Late, lateCommits(result.Task, result.Branch, result.Snapshot, tip))
		updates = append(updates, repo.Update{Branch: result.Snapshot, New: tip}, repo.Update{Branch: result.Branch, Old: tip, New: result.Commit})
	}
	landed.Merged = append(landed.Merged, result.Task)
	return updates, err
}
