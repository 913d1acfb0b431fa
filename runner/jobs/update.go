package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// update merges the target branch, and the resolutions made for that, into the integration branch.
func (j *attempt) update(ctx context.Context, e job.Prepare) (job.Outcome, error) {
	tips, err := j.mirror.Fetch(ctx, e.Branch, e.Target, e.Copy)
	if err != nil {
		return nil, err
	}
	if tips[e.Target] == "" {
		return e.Fail(noBaseRef(e.Target)), nil
	}
	in, err := j.startTargetMerge(ctx, e.TargetMerge, tips, e.Message)
	if err != nil {
		return nil, err
	}
	tip := cmp.Or(tips[e.Branch], e.Head)
	joining := j.joining(tip, append(e.Pieces, in.merged.Merged), e.Message)
	joining.Within = e.Within
	merged, clash, err := j.mirror.Join(ctx, joining)
	if err != nil {
		return nil, err
	} else if clash != nil {
		return j.push(ctx, job.Prepared{Result: e.Result(), Clash: (*workflow.Clash)(clash), MergedTarget: in.merged}, in.keepCopy()...)
	}
	head, updates, err := in.finish(ctx, merged, e.Message)
	if err != nil {
		return nil, err
	}
	if head != tip {
		updates = append(updates, repo.Update{Branch: e.Branch, Old: tips[e.Branch], New: head})
	}
	return j.push(ctx, job.Prepared{Result: e.Result(), Baseline: tip, Head: head, MergedTarget: in.merged}, updates...)
}
