package jobs

import (
	"cmp"
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// update merges the target branch, and the resolutions made for that, into the integration branch.
func (a *attempt) update(ctx context.Context, request job.Prepare) (job.Outcome, error) {
	tips, err := a.mirror.Fetch(ctx, request.Branch, request.Target, request.Copy)
	if err != nil {
		return nil, err
	}
	if tips[request.Target] == "" {
		return request.Fail(noBaseRef(request.Target)), nil
	}
	merge, err := a.startTargetMerge(ctx, request.TargetMerge, tips, request.Message)
	if err != nil {
		return nil, err
	}
	tip := cmp.Or(tips[request.Branch], request.Head)
	request.Message.SkipsCI = request.Unfinished
	joining := a.joining(tip, append(request.Pieces, merge.merged.Merged), request.Message)
	joining.Within = request.Within
	merged, clash, err := a.mirror.Join(ctx, joining)
	if err != nil {
		return nil, err
	} else if clash != nil {
		return a.push(ctx, job.Prepared{Result: request.Result(), Clash: (*workflow.Clash)(clash), MergedTarget: merge.merged}, merge.keepCopy()...)
	}
	head, updates, err := merge.finish(ctx, merged, request.Message)
	if err != nil {
		return nil, err
	}
	if head != tip && request.Unfinished {
		head, err = a.withoutCI(ctx, head, request.Message)
	} else if head != tip {
		head, _, err = a.guarded(ctx, request.CI, merge.merged.Tip, head, request.Message)
	}
	if err != nil {
		return nil, err
	}
	if head != tip {
		updates = append(updates, repo.Update{Branch: request.Branch, Old: tips[request.Branch], New: head})
	}
	return a.push(ctx, job.Prepared{Result: request.Result(), Baseline: tip, Head: head, MergedTarget: merge.merged}, updates...)
}

// taskUpdate is the work of giving an undecided task a new baseline.
type taskUpdate struct {
	*execution
	job.UpdateTask
	tips    map[string]workflow.Commit
	updated job.TaskUpdated
}

func (a *attempt) updateTask(ctx context.Context, request job.UpdateTask) (outcome job.Outcome, err error) {
	exec, end := a.startExecution(ctx, request.Ticket, request.Environment, request.Message.Text)
	defer end()
	u := &taskUpdate{execution: exec, UpdateTask: request, updated: job.TaskUpdated{Result: request.Result()}}
	if u.tips, err = a.mirror.Fetch(ctx, request.Branch, cmp.Or(request.Base, request.Target), request.Copy); err != nil {
		return nil, err
	}
	if request.Base == "" {
		outcome, err = u.ontoTarget(ctx)
	} else {
		outcome, err = u.ontoBase(ctx)
	}
	if hold := refusal(err); hold != nil {
		return job.TaskUpdated{Result: job.Result{Ticket: request.Ticket, Failure: hold, Cost: u.updated.Cost}}, u.hideSecrets(ctx, err)
	}
	return outcome, err
}

func (u *taskUpdate) ontoTarget(ctx context.Context) (job.Outcome, error) {
	if u.tips[u.Target] == "" {
		return u.Fail(noBaseRef(u.Target)), nil
	}
	merge, err := u.startTargetMerge(ctx, u.TargetMerge, u.tips, u.Message)
	if err != nil {
		return nil, err
	}
	u.updated.MergedTarget = merge.merged
	merged, err := u.merge(ctx, merge.merged.Merged)
	if err != nil {
		return nil, err
	} else if merged == "" {
		return u.push(ctx, u.updated, merge.keepCopy()...)
	}
	head, updates, err := merge.finish(ctx, merged, u.Message)
	if err != nil {
		return nil, err
	}
	u.updated.MergedTarget = merge.merged
	return u.move(ctx, merge.merged.Tip, head, updates...)
}

func (u *taskUpdate) ontoBase(ctx context.Context) (job.Outcome, error) {
	baseline, clash, err := u.mirror.Join(ctx, u.joining(cmp.Or(u.tips[u.Base], u.Baseline), u.Pieces, skipping(u.Message)))
	if err != nil || clash != nil {
		return job.TaskUpdated{Result: u.Result(), Clash: (*workflow.Clash)(clash)}, err
	}
	if baseline != cmp.Or(u.tips[u.Base], u.Baseline) {
		if baseline, err = u.withoutCI(ctx, baseline, u.Message); err != nil {
			return nil, err
		}
	}
	base := repo.Update{Branch: u.Base, Old: u.tips[u.Base], New: baseline}
	head, err := u.merge(ctx, baseline)
	switch {
	case err != nil:
		return nil, err
	case head != "":
		return u.move(ctx, baseline, head, base)
	case u.updated.Failure != nil: // a person needs the baseline to merge it
		return u.push(ctx, u.updated, base)
	}
	return u.updated, nil
}

// merge returns the branch with theirs merged in. If it returns none, it was stopped or has set the hold.
func (u *taskUpdate) merge(ctx context.Context, theirs workflow.Commit) (workflow.Commit, error) {
	tip := cmp.Or(u.tips[u.Branch], u.Head)
	head, clash, err := u.mirror.Join(ctx, u.joining(tip, []workflow.Commit{theirs}, u.Message))
	if err != nil || clash == nil {
		return head, err
	}
	merged, err := u.mirror.Merge(ctx, tip, theirs)
	if err != nil {
		return "", err
	}
	resolved, err := u.resolveConflicts(ctx, merged, tip, theirs, u.Resolver, u.Branch)
	u.updated.Cost, u.updated.Resolved = resolved.cost, merged.Conflicts
	switch {
	case err != nil || u.stopped():
		return "", err
	case resolved.tree == "":
		u.updated.Failure = conflictHold("The work conflicts with `"+u.Target+"`. "+resolved.why, u.Branch, theirs, merged.Conflicts)
		return "", nil
	}
	return u.commit(ctx, resolved.tree, u.Message, tip, theirs)
}

// move pushes the task's new head, along with the updates.
func (u *taskUpdate) move(ctx context.Context, baseline, head workflow.Commit, updates ...repo.Update) (_ job.Outcome, err error) {
	if head, u.updated.CIWait, err = u.guarded(ctx, u.CI, baseline, head, u.Message); err != nil {
		return nil, err
	}
	u.updated.Baseline, u.updated.Head = baseline, head
	if u.updated.Changes, err = u.mirror.Changes(ctx, baseline, head); err != nil {
		return nil, err
	}
	return u.push(ctx, u.updated, append(updates, repo.Update{Branch: u.Branch, Old: u.tips[u.Branch], New: head})...)
}
