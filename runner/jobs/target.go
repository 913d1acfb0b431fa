package jobs

import (
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// probe decides by a real merge. GitHub's own word on that comes late, and by no webhook.
func (j *attempt) probe(ctx context.Context, e job.Probe) (job.Outcome, error) {
	probed := job.Probed{Result: e.Result(), Head: e.Head}
	tips, err := j.mirror.Fetch(ctx, e.Integration, e.Target)
	if err != nil {
		return nil, err
	}
	ours, target := tips[e.Integration], tips[e.Target]
	if target == "" {
		probed.Problem = workflow.BaseDeleted
		return probed, nil
	}
	switch rewritten, err := j.lacks(ctx, target, e.Base); {
	case err != nil:
		return nil, err
	case rewritten:
		probed.Problem = workflow.BaseRewritten
		return probed, nil
	case ours == "":
		return probed, nil
	}
	if probed.Base, err = j.mirror.MergeBase(ctx, ours, target); err != nil || probed.Base == target {
		return probed, err
	}
	merged, err := j.mirror.Merge(ctx, ours, target)
	probed.Conflicts = len(merged.Conflicts) > 0
	return probed, err
}

// lacks reports whether the target branch no longer holds a commit that it had, if it had any.
func (j *attempt) lacks(ctx context.Context, target, had workflow.Commit) (bool, error) {
	if had == "" || had == target {
		return false, nil
	}
	if err := j.mirror.Need(ctx, had); err != nil {
		return false, err
	}
	holds, err := j.mirror.IsAncestor(ctx, had, target)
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
func (j *attempt) startTargetMerge(ctx context.Context, e job.TargetMerge, tips map[string]workflow.Commit, m job.Message) (targetMerge, error) {
	target := tips[e.Target]
	in := targetMerge{j, e, job.MergedTarget{Tip: target, Merged: target}, tips[e.Copy]}
	if rewritten, err := j.lacks(ctx, target, e.Known); err != nil || !rewritten {
		return in, err
	}
	in.merged.Merged = e.Known
	differs, err := j.differ(ctx, e.Known, target)
	if err == nil && differs {
		m.Text = "Copy the files of " + e.Target
		in.merged.Merged, err = j.commit(ctx, repo.TreeOf(target), m, e.Known)
	}
	return in, err
}

func (in *targetMerge) rewritten() bool { return in.merged.Merged != in.merged.Tip }

// keepCopy pushes the copy, if there is one, for whoever has yet to merge it.
func (in *targetMerge) keepCopy() []repo.Update {
	if !in.rewritten() || in.copy == in.merged.Merged {
		return nil
	}
	return []repo.Update{{Branch: in.Copy, Old: in.copy, New: in.merged.Merged}}
}

// finish returns the branch's new head, and what to push with it. Of a merge with a copy it keeps only
// the files: each commit before that holds what the target has dropped.
func (in *targetMerge) finish(ctx context.Context, merged workflow.Commit, m job.Message) (workflow.Commit, []repo.Update, error) {
	if !in.rewritten() || in.Stays {
		return merged, in.keepCopy(), nil
	}
	in.merged.Replayed = true
	head, err := in.commit(ctx, repo.TreeOf(merged), m, in.merged.Tip)
	if in.copy == "" {
		return head, nil, err
	}
	return head, []repo.Update{{Branch: in.Copy, Old: in.copy}}, err
}
