package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
)

// update merges the target branch, and the resolutions made for that, into the integration branch.
func (j *job) update(ctx context.Context, e workflow.Prepare) (workflow.Event, error) {
	tips, err := j.mirror.Fetch(ctx, e.Branch, e.Target, e.Copy)
	if err != nil {
		return nil, err
	}
	if tips[e.Target] == "" {
		return workflow.Prepared{Ticket: e.Ticket, Hold: noBaseRef(e.Target)}, nil
	}
	in, err := j.startIntake(ctx, e.Intake, tips, e.Message)
	if err != nil {
		return nil, err
	}
	tip := cmp.Or(tips[e.Branch], e.Head)
	joining := j.joining(tip, append(e.Pieces, in.taken.Merged), e.Message)
	joining.Within = e.Within
	merged, clash, err := j.mirror.Join(ctx, joining)
	if err != nil {
		return nil, err
	} else if clash != nil {
		return j.push(ctx, workflow.Prepared{Ticket: e.Ticket, Clash: (*workflow.Clash)(clash), Taken: in.taken}, in.keepCopy()...)
	}
	head, updates, err := in.finish(ctx, merged, e.Message)
	if err != nil {
		return nil, err
	}
	if head != tip {
		updates = append(updates, repo.Update{Branch: e.Branch, Old: tips[e.Branch], New: head})
	}
	return j.push(ctx, workflow.Prepared{Ticket: e.Ticket, Baseline: tip, Head: head, Taken: in.taken}, updates...)
}
