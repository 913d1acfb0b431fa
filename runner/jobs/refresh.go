package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// taskUpdate is the work of giving an undecided task a new baseline.
type taskUpdate struct {
	*execution
	job.UpdateTask
	tips    map[string]workflow.Commit
	updated job.TaskUpdated
}

func (j *attempt) updateTask(ctx context.Context, e job.UpdateTask) (outcome job.Outcome, err error) {
	s, end := j.startExecution(ctx, e.Ticket, e.Environment, e.Message.Text)
	defer end()
	r := &taskUpdate{execution: s, UpdateTask: e, updated: job.TaskUpdated{Result: e.Result()}}
	if r.tips, err = j.mirror.Fetch(ctx, e.Branch, cmp.Or(e.Base, e.Target), e.Copy); err != nil {
		return nil, err
	}
	if e.Base == "" {
		outcome, err = r.ontoTarget(ctx)
	} else {
		outcome, err = r.ontoBase(ctx)
	}
	if hold := refusal(err); hold != nil {
		return job.TaskUpdated{Result: job.Result{Ticket: e.Ticket, Failure: hold, Cost: r.updated.Cost}}, nil
	}
	return outcome, err
}

func (r *taskUpdate) ontoTarget(ctx context.Context) (job.Outcome, error) {
	if r.tips[r.Target] == "" {
		return r.Fail(noBaseRef(r.Target)), nil
	}
	in, err := r.startTargetMerge(ctx, r.TargetMerge, r.tips, r.Message)
	if err != nil {
		return nil, err
	}
	r.updated.MergedTarget = in.merged
	merged, err := r.merge(ctx, in.merged.Merged)
	if err != nil {
		return nil, err
	} else if merged == "" {
		return r.push(ctx, r.updated, in.keepCopy()...)
	}
	head, updates, err := in.finish(ctx, merged, r.Message)
	if err != nil {
		return nil, err
	}
	r.updated.MergedTarget = in.merged
	return r.move(ctx, in.merged.Tip, head, updates...)
}

func (r *taskUpdate) ontoBase(ctx context.Context) (job.Outcome, error) {
	baseline, clash, err := r.mirror.Join(ctx, r.joining(cmp.Or(r.tips[r.Base], r.Baseline), r.Pieces, r.Message))
	if err != nil || clash != nil {
		return job.TaskUpdated{Result: r.Result(), Clash: (*workflow.Clash)(clash)}, err
	}
	base := repo.Update{Branch: r.Base, Old: r.tips[r.Base], New: baseline}
	head, err := r.merge(ctx, baseline)
	switch {
	case err != nil:
		return nil, err
	case head != "":
		return r.move(ctx, baseline, head, base)
	case r.updated.Failure != nil: // a person needs the baseline to merge it
		return r.push(ctx, r.updated, base)
	}
	return r.updated, nil
}

// merge returns the branch with theirs merged in. If it returns none, it was stopped or has set the hold.
func (r *taskUpdate) merge(ctx context.Context, theirs workflow.Commit) (workflow.Commit, error) {
	tip := cmp.Or(r.tips[r.Branch], r.Head)
	head, clash, err := r.mirror.Join(ctx, r.joining(tip, []workflow.Commit{theirs}, r.Message))
	if err != nil || clash == nil {
		return head, err
	}
	merged, err := r.mirror.Merge(ctx, tip, theirs)
	if err != nil {
		return "", err
	}
	resolved, err := r.resolveConflicts(ctx, merged, tip, theirs, r.Resolver, r.Branch)
	r.updated.Cost = resolved.cost
	switch {
	case err != nil || r.stopped():
		return "", err
	case resolved.tree == "":
		r.updated.Failure = conflictHold("The work conflicts with `"+r.Target+"`. "+resolved.why, r.Branch, theirs, merged.Conflicts)
		return "", nil
	}
	return r.commit(ctx, resolved.tree, r.Message, tip, theirs)
}

// move pushes the task's new head, along with the updates.
func (r *taskUpdate) move(ctx context.Context, baseline, head workflow.Commit, updates ...repo.Update) (_ job.Outcome, err error) {
	r.updated.Baseline, r.updated.Head = baseline, head
	if r.updated.Changes, err = r.mirror.Changes(ctx, baseline, head); err != nil {
		return nil, err
	}
	return r.push(ctx, r.updated, append(updates, repo.Update{Branch: r.Branch, Old: r.tips[r.Branch], New: head})...)
}
