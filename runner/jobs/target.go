package jobs

import (
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// probe decides by a real merge. GitHub's own word on that comes late, and by no webhook.
func (a *attempt) probe(ctx context.Context, request job.Probe) (job.Outcome, error) {
	probed := job.Probed{Result: request.Result(), Head: request.Head}
	tips, err := a.mirror.Fetch(ctx, request.Integration, request.Target)
	if err != nil {
		return nil, err
	}
	ours, target := tips[request.Integration], tips[request.Target]
	if target == "" {
		probed.Problem = workflow.BaseDeleted
		return probed, nil
	}
	switch rewritten, err := a.lacks(ctx, target, request.Base); {
	case err != nil:
		return nil, err
	case rewritten:
		probed.Problem = workflow.BaseRewritten
		return probed, nil
	case ours == "":
		return probed, nil
	}
	if probed.Base, err = a.mirror.MergeBase(ctx, ours, target); err != nil || probed.Base == target {
		return probed, err
	}
	merged, err := a.mirror.Merge(ctx, ours, target)
	probed.Conflicts = len(merged.Conflicts) > 0
	return probed, err
}

// lacks reports whether a branch's tip no longer holds a commit that it had, if it had any.
func (a *attempt) lacks(ctx context.Context, tip, had workflow.Commit) (bool, error) {
	if had == "" || had == tip {
		return false, nil
	}
	if err := a.mirror.Need(ctx, had); err != nil {
		return false, err
	}
	holds, err := a.mirror.IsAncestor(ctx, had, tip)
	return !holds, err
}

// targetMerge is a branch on its way to taking the target branch in.
type targetMerge struct {
	*attempt
	job.TargetMerge
	merged job.MergedTarget
	copy   workflow.Commit // where the copy's branch is on GitHub
}

// startTargetMerge finds the commit to merge: the target's tip or, if that was rewritten, a copy of it.
func (a *attempt) startTargetMerge(ctx context.Context, request job.TargetMerge, tips map[string]workflow.Commit, m job.Message) (targetMerge, error) {
	target := tips[request.Target]
	merge := targetMerge{a, request, job.MergedTarget{Tip: target, Merged: target}, tips[request.Copy]}
	if rewritten, err := a.lacks(ctx, target, request.Known); err != nil || !rewritten {
		return merge, err
	}
	merge.merged.Merged = request.Known
	differs, err := a.differ(ctx, request.Known, target)
	if err == nil && differs {
		m.Text = "Copy the files of " + request.Target
		merge.merged.Merged, err = a.commit(ctx, repo.TreeOf(target), skipping(m), request.Known)
	}
	return merge, err
}

func (merge *targetMerge) rewritten() bool { return merge.merged.Merged != merge.merged.Tip }

// keepCopy pushes the copy, if there is one, for whoever has yet to merge it.
func (merge *targetMerge) keepCopy() []repo.Update {
	if !merge.rewritten() || merge.copy == merge.merged.Merged {
		return nil
	}
	return []repo.Update{{Branch: merge.Copy, Old: merge.copy, New: merge.merged.Merged}}
}

// finish returns the branch's new head, and what to push with it. Of a merge with a copy it keeps only
// the files: each commit before that holds what the target has dropped.
func (merge *targetMerge) finish(ctx context.Context, merged workflow.Commit, m job.Message) (workflow.Commit, []repo.Update, error) {
	if !merge.rewritten() && merge.Rebases {
		commits, err := merge.mirror.Log(ctx, merged, merge.merged.Tip)
		if err != nil {
			return "", nil, err
		}
		r := rebase{attempt: merge.attempt, head: merged, base: merge.merged.Tip}
		head, err := r.run(ctx, commits)
		return head, nil, err
	} else if !merge.rewritten() || merge.Stays {
		return merged, merge.keepCopy(), nil
	}
	merge.merged.Replayed = true
	head, err := merge.commit(ctx, repo.TreeOf(merged), m, merge.merged.Tip)
	if merge.copy == "" {
		return head, nil, err
	}
	return head, []repo.Update{{Branch: merge.Copy, Old: merge.copy}}, err
}
