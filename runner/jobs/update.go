package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
)

// probe decides by a real merge. GitHub's own word on that comes late, and by no webhook.
func (j *job) probe(ctx context.Context, e workflow.Probe) (workflow.Event, error) {
	probed := workflow.Probed{Ticket: e.Ticket}
	tips, err := j.mirror.Fetch(ctx, e.Integration, e.Target)
	if err != nil || tips[e.Integration] == "" || tips[e.Target] == "" {
		return probed, err
	}
	merged, err := j.mirror.Merge(ctx, tips[e.Integration], tips[e.Target])
	probed.Conflicts = len(merged.Conflicts) > 0
	return probed, err
}

// update merges the target branch, and the resolutions made for that, into the integration branch.
func (j *job) update(ctx context.Context, e workflow.Prepare) (workflow.Event, error) {
	tips, err := j.mirror.Fetch(ctx, e.Branch, e.Target)
	if err != nil {
		return nil, err
	}
	if tips[e.Target] == "" {
		return workflow.Prepared{Ticket: e.Ticket, Hold: noBaseRef(e.Target)}, nil
	}
	tip := cmp.Or(tips[e.Branch], e.Head)
	head, clash, err := j.mirror.Join(ctx, j.joining(tip, append(e.Pieces, tips[e.Target]), e.Message))
	if err != nil || clash != nil {
		return workflow.Prepared{Ticket: e.Ticket, Clash: (*workflow.Clash)(clash)}, err
	}
	prepared := workflow.Prepared{Ticket: e.Ticket, Baseline: tip, Head: head}
	if head == tip {
		return prepared, nil
	}
	outcome, err := j.push(ctx, prepared, repo.Update{Branch: e.Branch, Old: tips[e.Branch], New: head})
	if hold := refusal(err); hold != nil {
		return workflow.Prepared{Ticket: e.Ticket, Hold: hold}, nil
	}
	return outcome, err
}
