package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
)

// refreshing is the work of giving an undecided task a new baseline.
type refreshing struct {
	*shift
	workflow.Refresh
	tips      map[string]workflow.Commit
	refreshed workflow.Refreshed
}

func (j *job) refresh(ctx context.Context, e workflow.Refresh) (outcome workflow.Event, err error) {
	s, end := j.startShift(ctx, e.Ticket, e.Site, e.Message.Text)
	defer end()
	r := &refreshing{shift: s, Refresh: e, refreshed: workflow.Refreshed{Ticket: e.Ticket}}
	if r.tips, err = j.mirror.Fetch(ctx, e.Branch, cmp.Or(e.Base, e.Target), e.Copy); err != nil {
		return nil, err
	}
	if e.Base == "" {
		outcome, err = r.ontoTarget(ctx)
	} else {
		outcome, err = r.ontoBase(ctx)
	}
	if hold := refusal(err); hold != nil {
		return workflow.Refreshed{Ticket: e.Ticket, Hold: hold, Cost: r.refreshed.Cost}, nil
	}
	return outcome, err
}

func (r *refreshing) ontoTarget(ctx context.Context) (workflow.Event, error) {
	if r.tips[r.Target] == "" {
		return workflow.Refreshed{Ticket: r.Ticket, Hold: noBaseRef(r.Target)}, nil
	}
	in, err := r.startIntake(ctx, r.Intake, r.tips, r.Message)
	if err != nil {
		return nil, err
	}
	r.refreshed.Taken = in.taken
	merged, err := r.merge(ctx, in.taken.Merged)
	if err != nil {
		return nil, err
	} else if merged == "" {
		return r.push(ctx, r.refreshed, in.keepCopy()...)
	}
	head, updates, err := in.finish(ctx, merged, r.Message)
	if err != nil {
		return nil, err
	}
	r.refreshed.Taken = in.taken
	return r.move(ctx, in.taken.Tip, head, updates...)
}

func (r *refreshing) ontoBase(ctx context.Context) (workflow.Event, error) {
	baseline, clash, err := r.mirror.Join(ctx, r.joining(cmp.Or(r.tips[r.Base], r.Baseline), r.Pieces, r.Message))
	if err != nil || clash != nil {
		return workflow.Refreshed{Ticket: r.Ticket, Clash: (*workflow.Clash)(clash)}, err
	}
	base := repo.Update{Branch: r.Base, Old: r.tips[r.Base], New: baseline}
	head, err := r.merge(ctx, baseline)
	switch {
	case err != nil:
		return nil, err
	case head != "":
		return r.move(ctx, baseline, head, base)
	case r.refreshed.Hold != nil: // a person needs the baseline to merge it
		return r.push(ctx, r.refreshed, base)
	}
	return r.refreshed, nil
}

// merge returns the branch with theirs merged in. If it returns none, it was stopped or has set the hold.
func (r *refreshing) merge(ctx context.Context, theirs workflow.Commit) (workflow.Commit, error) {
	tip := cmp.Or(r.tips[r.Branch], r.Head)
	head, clash, err := r.mirror.Join(ctx, r.joining(tip, []workflow.Commit{theirs}, r.Message))
	if err != nil || clash == nil {
		return head, err
	}
	merged, err := r.mirror.Merge(ctx, tip, theirs)
	if err != nil {
		return "", err
	}
	resolved, err := r.settle(ctx, merged, tip, theirs, r.Resolver, r.Branch)
	r.refreshed.Cost = resolved.cost
	switch {
	case err != nil || r.stopped():
		return "", err
	case resolved.tree == "":
		r.refreshed.Hold = conflictHold("The work conflicts with `"+r.Target+"`. "+resolved.why, r.Branch, theirs, merged.Conflicts)
		return "", nil
	}
	return r.commit(ctx, resolved.tree, r.Message, tip, theirs)
}

// move pushes the task's new head, along with the updates.
func (r *refreshing) move(ctx context.Context, baseline, head workflow.Commit, updates ...repo.Update) (_ workflow.Event, err error) {
	r.refreshed.Baseline, r.refreshed.Head = baseline, head
	if r.refreshed.Changes, err = r.mirror.Changes(ctx, baseline, head); err != nil {
		return nil, err
	}
	return r.push(ctx, r.refreshed, append(updates, repo.Update{Branch: r.Branch, Old: r.tips[r.Branch], New: head})...)
}
