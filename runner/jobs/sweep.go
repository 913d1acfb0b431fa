package jobs

import (
	"context"
	"slices"

	"sluice/runner/repo"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
)

func (j *attempt) cleanUp(ctx context.Context, e job.CleanUp) (job.Outcome, error) {
	if err := j.Blobs.Delete(ctx, store.Sessions(j.home.Repo.ID, e.Subject.Run)); err != nil {
		return nil, err
	}
	j.mirror.DropProducts(productsOf(e.Subject.Run))
	swept := job.CleanedUp{Result: e.Result()}
	if len(e.Branches) == 0 {
		return swept, nil
	}
	names := make([]string, len(e.Branches))
	for n, spent := range e.Branches {
		names[n] = spent.Branch
	}
	tips, err := j.mirror.Fetch(ctx, names...)
	if err != nil {
		return nil, err
	}
	if swept.Kept, err = j.takenOver(ctx, e.Branches, tips); err != nil {
		return nil, err
	}
	var updates []repo.Update
	for _, spent := range e.Branches {
		tip := tips[spent.Branch]
		if tip == "" || slices.Contains(swept.Kept, spent.Branch) {
			continue
		}
		known, err := j.likeAny(ctx, tip, spent.Known)
		if err != nil {
			return nil, err
		}
		if !known {
			swept.Late = append(swept.Late, lateCommits(spent.Task, spent.Branch, spent.Snapshot, tip))
			updates = append(updates, repo.Update{Branch: spent.Snapshot, New: tip})
		}
		updates = append(updates, repo.Update{Branch: spent.Branch, Old: tip})
	}
	outcome, err := j.push(ctx, swept, updates...)
	if refusal(err) != nil {
		j.Log.Warn("GitHub refused to delete a run's branches", "repo", j.home.Repo.ID, "run", e.Subject.Run, "error", err)
		return job.CleanedUp{Result: e.Result()}, nil
	}
	return outcome, err
}

// takenOver lists the branches that a person has brought back and pushed to. A task's other branch
// stays with them, since deleting that would close their pull request.
func (j *attempt) takenOver(ctx context.Context, branches []job.ObsoleteBranch, tips map[string]workflow.Commit) (left []string, err error) {
	for _, spent := range branches {
		tip := tips[spent.Branch]
		if spent.Snapshot != "" || tip == "" {
			continue
		}
		if own, err := j.leftBySluice(ctx, tip, spent.Known); err != nil {
			return nil, err
		} else if own {
			continue
		}
		for _, other := range branches {
			if other.Branch == spent.Branch || spent.Task != 0 && other.Task == spent.Task {
				left = append(left, other.Branch)
			}
		}
	}
	return left, nil
}

// leftBySluice reports whether a tip is a known commit, or a placeholder or a merge with such a commit's files.
func (j *attempt) leftBySluice(ctx context.Context, tip workflow.Commit, known []workflow.Commit) (bool, error) {
	if slices.Contains(known, tip) {
		return true, nil
	}
	parents, err := j.mirror.Parents(ctx, tip)
	if err != nil || len(parents) == 0 || len(known) == 0 || parents[0] != known[len(known)-1] {
		return false, err
	}
	return j.likeAny(ctx, tip, known)
}

func lateCommits(task workflow.TaskID, branch, snapshot string, tip workflow.Commit) job.LateCommits {
	return job.LateCommits{Task: task, Branch: branch, Snapshot: workflow.Snapshot{Branch: snapshot, Commit: tip}}
}

// likeAny reports whether a commit holds the same files as one of the others.
func (j *attempt) likeAny(ctx context.Context, commit workflow.Commit, others []workflow.Commit) (bool, error) {
	for _, other := range others {
		if err := j.mirror.Need(ctx, other); err != nil {
			return false, err
		}
		if differs, err := j.differ(ctx, commit, other); err != nil || !differs {
			return err == nil, err
		}
	}
	return false, nil
}
