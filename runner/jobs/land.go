package jobs

import (
	"cmp"
	"context"

	"sluice/lists"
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
	head, onto := landed.Head, landed.Head
	if a.appendsResults() {
		if onto, err = a.withAncestors(ctx, head, request.Within); err != nil {
			return nil, err
		}
	}
	landed.Head = onto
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
		message := result.Message
		message.SkipsCI = !a.rules.Own.AppendOnly // there the marker could not be taken off again
		joining := a.joining(landed.Head, result.Pieces, message)
		joining.Within, joining.AlwaysCommit = request.Within, true
		joined, clash, err := a.mirror.Join(ctx, joining)
		switch {
		case err != nil:
			return nil, err
		case clash != nil:
			landed.Clash, landed.Clashing = (*workflow.Clash)(clash), result.Task
		default:
			landed.Head, landed.Landed = joined, append(landed.Landed, result.Task)
			request.Within = append(request.Within, result.Pieces...)
		}
	}
	if a.appendsResults() {
		if err := a.appendResults(ctx, &landed, head, onto); err != nil {
			return nil, err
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
	parents := []workflow.Commit{base, result.Commit}
	if err := a.mirror.Need(ctx, parents...); err != nil {
		return nil, err
	}
	if a.rules.Own.Linear && base == result.Baseline { // the result holds that
		parents = parents[1:]
	}
	merged, err := a.commit(ctx, repo.TreeOf(result.Commit), skipping(result.Message), parents...)
	if err != nil {
		return nil, err
	}
	updates := []repo.Update{{Branch: result.Base, Old: tips[result.Base], New: merged}}
	if tip := tips[result.Branch]; tip != "" && tip != result.Commit {
		snapshot, err := a.snapshot(ctx, result.Snapshot, tip)
		if err != nil {
			return nil, err
		}
		landed.Late = append(landed.Late, lateCommits(result.Task, result.Branch, result.Snapshot, tip))
		updates = append(updates, snapshot, repo.Update{Branch: result.Branch, Old: tip, New: result.Commit})
	}
	landed.Merged = append(landed.Merged, result.Task)
	return updates, nil
}

// appendsResults reports whether the integration branch must be linear from the start: it can have no merge, or never lose one.
func (a *attempt) appendsResults() bool { return a.rules.Own.Linear || a.rules.Own.AppendOnly }

// withAncestors returns a commit with the files of head that descends from the results which head only has copies of.
// Merges into it find the right common ancestor. It is never pushed.
func (a *attempt) withAncestors(ctx context.Context, head workflow.Commit, results []workflow.Commit) (workflow.Commit, error) {
	parents := lists.Union([]workflow.Commit{head}, results...)
	if err := a.mirror.Need(ctx, parents...); err != nil {
		return "", err
	}
	return a.mirror.Commit(ctx, repo.NewCommit{Tree: repo.TreeOf(head), Parents: parents, Author: a.author})
}

// appendResults turns what was merged into a commit from [attempt.withAncestors] into plain commits on top of head.
func (a *attempt) appendResults(ctx context.Context, landed *job.Landed, head, mergedInto workflow.Commit) error {
	if landed.Clash != nil && landed.Clash.Ours[0] == mergedInto {
		landed.Clash.Ours[0] = head
	}
	commits, err := a.mirror.Log(ctx, landed.Head, mergedInto)
	if err != nil || len(commits) == 0 {
		landed.Head = head
		return err
	}
	r := rebase{attempt: a, head: landed.Head, onto: head, keepsMarkers: true}
	landed.Head, err = r.run(ctx, commits)
	return err
}
