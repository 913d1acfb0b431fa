package jobs

import (
	"context"
	"errors"
	"slices"

	"sluice/lists"
	"sluice/runner/repo"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
)

func (a *attempt) cleanUp(ctx context.Context, request job.CleanUp) (job.Outcome, error) {
	if err := a.Blobs.Delete(ctx, store.Sessions(a.home.Repo.ID, request.Subject.Run)); err != nil {
		return nil, err
	}
	a.mirror.DropProducts(productsOf(request.Subject.Run))
	if err := a.unstageAll(ctx); err != nil {
		return nil, err
	}
	if len(request.Branches) == 0 {
		return job.CleanedUp{Result: request.Result()}, nil
	}
	branches := lists.Map(request.Branches, func(b job.ObsoleteBranch) string { return b.Branch })
	tips, err := a.mirror.Fetch(ctx, branches...)
	if err != nil {
		return nil, err
	}
	kept, err := a.takenOver(ctx, request.Branches, tips)
	if err != nil {
		return nil, err
	}
	// A branch that a rule keeps from being deleted is given up, or each reconcile would try again.
	outcome, err := a.deleteBranches(ctx, request, tips, kept)
	if named, barred := barredDeletions(err); barred {
		kept = append(kept, named...)
		outcome, err = a.deleteBranches(ctx, request, tips, kept)
	}
	if _, barred := barredDeletions(err); barred {
		kept = branches
	}
	if refusal(err) != nil {
		a.Log.Warn("GitHub refused to delete a run's branches", "repo", a.home.Repo.ID, "run", request.Subject.Run, "error", err)
		return job.CleanedUp{Result: request.Result(), Kept: kept}, nil
	}
	return outcome, err
}

func barredDeletions(err error) (branches []string, barred bool) {
	if refused, ok := errors.AsType[*repo.Refused](err); ok {
		return refused.ForDeletion()
	}
	return nil, false
}

func (a *attempt) deleteBranches(ctx context.Context, request job.CleanUp, tips map[string]workflow.Commit, kept []string) (job.Outcome, error) {
	cleaned := job.CleanedUp{Result: request.Result(), Kept: kept}
	var updates []repo.Update
	for _, obsolete := range request.Branches {
		tip := tips[obsolete.Branch]
		if tip == "" || slices.Contains(cleaned.Kept, obsolete.Branch) {
			continue
		}
		known, err := a.likeAny(ctx, tip, obsolete.Known)
		if err != nil {
			return nil, err
		}
		if !known {
			snapshot, err := a.snapshot(ctx, obsolete.Snapshot, tip)
			if err != nil {
				return nil, err
			}
			cleaned.Late, updates = append(cleaned.Late, lateCommits(obsolete.Task, obsolete.Branch, obsolete.Snapshot, tip)), append(updates, snapshot)
		}
		updates = append(updates, repo.Update{Branch: obsolete.Branch, Old: tip})
	}
	return a.push(ctx, cleaned, updates...)
}

// takenOver lists the branches that a person has brought back and pushed to. A task's other branch
// stays with them, since deleting that would close their pull request.
func (a *attempt) takenOver(ctx context.Context, branches []job.ObsoleteBranch, tips map[string]workflow.Commit) (left []string, err error) {
	for _, obsolete := range branches {
		tip := tips[obsolete.Branch]
		if obsolete.Snapshot != "" || tip == "" {
			continue
		}
		if own, err := a.leftBySluice(ctx, tip, obsolete.Known); err != nil {
			return nil, err
		} else if own {
			continue
		}
		for _, other := range branches {
			if other.Branch == obsolete.Branch || obsolete.Task != 0 && other.Task == obsolete.Task {
				left = append(left, other.Branch)
			}
		}
	}
	return left, nil
}

// leftBySluice reports whether a tip is a known commit, or a placeholder or a merge with such a commit's files.
func (a *attempt) leftBySluice(ctx context.Context, tip workflow.Commit, known []workflow.Commit) (bool, error) {
	if slices.Contains(known, tip) {
		return true, nil
	}
	parents, err := a.mirror.Parents(ctx, tip)
	if err != nil || len(parents) == 0 || len(known) == 0 || parents[0] != known[len(known)-1] {
		return false, err
	}
	return a.likeAny(ctx, tip, known)
}

func lateCommits(task workflow.TaskID, branch, snapshot string, tip workflow.Commit) job.LateCommits {
	return job.LateCommits{Task: task, Branch: branch, Snapshot: workflow.Snapshot{Branch: snapshot, Commit: tip}}
}

// likeAny reports whether a commit holds the same files as one of the others.
func (a *attempt) likeAny(ctx context.Context, commit workflow.Commit, others []workflow.Commit) (bool, error) {
	for _, other := range others {
		if err := a.mirror.Need(ctx, other); err != nil {
			return false, err
		}
		if differs, err := a.differ(ctx, commit, other); err != nil || !differs {
			return err == nil, err
		}
	}
	return false, nil
}

func (a *attempt) deleteBlobs(ctx context.Context, request job.DeleteBlobs) (_ job.Outcome, err error) {
	for _, blob := range request.Blobs {
		err = errors.Join(err, a.Blobs.Delete(ctx, blob))
	}
	return nil, err
}
