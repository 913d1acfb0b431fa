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
	return j.push(ctx, prepared, repo.Update{Branch: e.Branch, Old: tips[e.Branch], New: head})
}

func (j *job) refresh(ctx context.Context, e workflow.Refresh) (workflow.Event, error) {
	s, end := j.startShift(ctx, e.Ticket, e.Site, e.Message.Text)
	defer end()
	tips, err := j.mirror.Fetch(ctx, e.Branch, e.Target)
	if err != nil {
		return nil, err
	}
	tip, target, refreshed := cmp.Or(tips[e.Branch], e.Head), tips[e.Target], workflow.Refreshed{Ticket: e.Ticket}
	if target == "" {
		refreshed.Hold = noBaseRef(e.Target)
		return refreshed, nil
	}
	head, clash, err := j.mirror.Join(ctx, j.joining(tip, []workflow.Commit{target}, e.Message))
	if err == nil && clash != nil {
		head, err = s.resolveWithTarget(ctx, e, tip, target, &refreshed)
	}
	if err != nil {
		return nil, err
	} else if head == "" {
		return refreshed, nil
	}
	merged := refreshed
	merged.Baseline, merged.Head = target, head
	if merged.Changes, err = j.mirror.Changes(ctx, target, head); err != nil {
		return nil, err
	}
	outcome, err := j.push(ctx, merged, repo.Update{Branch: e.Branch, Old: tips[e.Branch], New: head})
	if refreshed.Hold = refusal(err); refreshed.Hold != nil {
		return refreshed, nil
	}
	return outcome, err
}

// resolveWithTarget returns the merge commit, or none and, unless it was stopped, the hold.
func (s *shift) resolveWithTarget(ctx context.Context, e workflow.Refresh, tip, target workflow.Commit, into *workflow.Refreshed) (workflow.Commit, error) {
	merged, err := s.mirror.Merge(ctx, tip, target)
	if err != nil {
		return "", err
	}
	resolved, err := s.settle(ctx, merged, tip, target, e.Resolver, e.Branch)
	into.Cost = resolved.cost
	switch {
	case err != nil || s.stopped():
		return "", err
	case resolved.tree == "":
		into.Hold = conflictHold("The work conflicts with `"+e.Target+"`. "+resolved.why, e.Branch, target, merged.Conflicts)
		return "", nil
	}
	return s.commit(ctx, resolved.tree, e.Message, tip, target)
}
