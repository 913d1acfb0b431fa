package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

func (a *attempt) begin(ctx context.Context, request job.Begin) (job.Outcome, error) {
	target := request.BaseRef
	if request.Resumed != nil {
		target = request.Resumed.DeliversTo
	}
	return a.keepingUp(ctx, target, func(adapt adaptation) (job.Outcome, error) { return a.beginWith(ctx, request, adapt) })
}

func (a *attempt) beginWith(ctx context.Context, request job.Begin, adapt adaptation) (job.Outcome, error) {
	begun := job.Begun{Result: request.Result()}
	start, isBranch, err := a.firstCommit(ctx, request)
	if errors.Is(err, repo.ErrNoRef) {
		begun.Failure = noBaseRef(request.BaseRef)
		if request.Resumed != nil {
			begun.Failure.Cause = fmt.Sprintf("The branch `%s`, which this run resumes, is gone. Restore it.", request.Resumed.Branch)
		}
		return begun, nil
	} else if err != nil {
		return nil, err
	}
	// A push would take a branch that is already at the start for its own.
	if tip, err := a.tip(ctx, request.Integration); err != nil {
		return nil, err
	} else if resumesIt := request.Resumed != nil && request.Resumed.Branch == request.Integration; tip != "" && !resumesIt {
		begun.Failure = taken(request.Integration)
		return begun, nil
	}
	if !isBranch {
		if start, err = adapt(start); err != nil {
			return nil, err
		}
	}
	begun.Start = start
	switch {
	case isBranch:
		begun.Target, begun.Base = request.BaseRef, start
	case request.Resumed != nil:
		begun.Start, begun.From = request.Resumed.Start, start
	default:
		if begun.Base, err = a.sharedWithDefault(ctx, start); err != nil {
			return nil, err
		}
	}
	if begun.Image, err = a.pinImage(ctx, request.Image, begun.Start); err != nil {
		return nil, err
	}
	head := start
	if !a.rules.Own.AppendOnly { // there it would stay in the delivery
		if head, err = a.withoutCI(ctx, start, request.Message); err != nil {
			return nil, err
		}
	}
	if head != start {
		begun.Placeholder = head
	}
	return a.create(ctx, request, begun, repo.Update{Branch: request.Integration, New: head})
}

// create pushes new branches. One that exists already is somebody else's, so the job ends in a hold.
func (a *attempt) create(ctx context.Context, request job.Request, outcome job.Outcome, branches ...repo.Update) (job.Outcome, error) {
	outcome, err := a.push(ctx, outcome, branches...)
	if name, ok := errors.AsType[*repo.Taken](err); ok && name.By == name.Branch {
		return a.failed(request, taken(name.By)), nil
	}
	return outcome, err
}

// sharedWithDefault returns the last commit of the default branch that a tag or a commit holds, if any.
func (a *attempt) sharedWithDefault(ctx context.Context, start workflow.Commit) (workflow.Commit, error) {
	tip, err := a.tip(ctx, a.home.Repo.DefaultBranch)
	if err != nil || tip == "" {
		return "", err
	}
	return a.mirror.MergeBase(ctx, start, tip)
}

// firstCommit finds where a run's integration branch starts.
func (a *attempt) firstCommit(ctx context.Context, request job.Begin) (commit workflow.Commit, isBranch bool, err error) {
	if request.Resumed == nil {
		return a.mirror.Resolve(ctx, request.BaseRef)
	}
	if commit, err = a.tip(ctx, request.Resumed.Branch); err != nil {
		return "", false, err
	}
	commit = cmp.Or(commit, request.Resumed.Head)
	return commit, false, a.mirror.Need(ctx, commit)
}

func (a *attempt) prepare(ctx context.Context, request job.Prepare) (job.Outcome, error) {
	if request.Target != "" {
		return a.update(ctx, request)
	} else if request.Base == "" {
		return a.prepareOnIntegration(ctx, request)
	}
	baseline, clash, err := a.joinUpstream(ctx, request.Start, request.Pieces, request.Message)
	if err != nil || clash != nil {
		return job.Prepared{Result: request.Result(), Clash: (*workflow.Clash)(clash)}, err
	}
	return a.keepingUp(ctx, request.DeliversTo, func(adapt adaptation) (_ job.Outcome, err error) {
		prepared := job.Prepared{Result: request.Result()}
		if prepared.Baseline, err = adapt(baseline); err != nil {
			return nil, err
		}
		base := request.Message
		base.Text = "Base of: " + base.Text
		if prepared.Baseline, err = a.withoutCI(ctx, prepared.Baseline, base); err != nil {
			return nil, err
		}
		if prepared.Head, err = a.placeholder(ctx, prepared.Baseline, request.Message); err != nil {
			return nil, err
		}
		return a.create(ctx, request, prepared,
			repo.Update{Branch: request.Base, New: prepared.Baseline}, repo.Update{Branch: request.Branch, New: prepared.Head})
	})
}

func (a *attempt) joinUpstream(
	ctx context.Context, onto workflow.Commit, results []workflow.Commit, task job.Message,
) (workflow.Commit, *repo.Conflict, error) {
	task.Text = "Merge the results upstream of: " + task.Text
	return a.mirror.Join(ctx, a.joining(onto, results, skipping(task)))
}

// prepareOnIntegration starts a task at the integration branch's tip.
func (a *attempt) prepareOnIntegration(ctx context.Context, request job.Prepare) (job.Outcome, error) {
	tip, err := a.tip(ctx, request.Branch)
	if err != nil {
		return nil, err
	}
	prepared := job.Prepared{Result: request.Result(), Baseline: cmp.Or(tip, request.Head, request.Start), Head: cmp.Or(tip, request.Head)}
	if tip != "" && tip == request.Placeholder { // it serves as the task's
		parents, err := a.mirror.Parents(ctx, tip)
		if err == nil {
			prepared.Baseline = parents[0]
		}
		return prepared, err
	}
	// With commits, a pull request needs no placeholder. Without force-pushes it waits for the first result.
	if prepared.Baseline != request.Start || a.rules.Own.AppendOnly {
		return prepared, nil
	}
	if err := a.mirror.Need(ctx, request.Start); err != nil {
		return nil, err
	}
	if prepared.Head, err = a.placeholder(ctx, request.Start, request.Message); err != nil {
		return nil, err
	}
	return a.push(ctx, prepared, repo.Update{Branch: request.Branch, Old: tip, New: prepared.Head})
}

// rollBack snapshots and rolls back in one push, so the rollback cannot come without its snapshot.
func (a *attempt) rollBack(ctx context.Context, request job.RollBack) (job.Outcome, error) {
	return a.keepingUp(ctx, request.DeliversTo, func(adapt adaptation) (job.Outcome, error) { return a.rollBackWith(ctx, request, adapt) })
}

func (a *attempt) rollBackWith(ctx context.Context, request job.RollBack, adapt adaptation) (job.Outcome, error) {
	tip, err := a.tip(ctx, request.Branch)
	if err != nil {
		return nil, err
	}
	work := cmp.Or(tip, request.Head) // people delete the branch when they close its pull request
	if err := a.mirror.Need(ctx, request.Baseline, work); err != nil {
		return nil, err
	}
	changed, err := a.differ(ctx, request.Baseline, work)
	if err != nil {
		return nil, err
	}
	rolledBack := job.RolledBack{Result: request.Result()}
	var updates []repo.Update
	if changed && work != request.Discard {
		if work, err = adapt(work); err != nil {
			return nil, err
		}
		rolledBack.Snapshots = []workflow.Snapshot{{Branch: request.Snapshot, Commit: work}}
		snapshot, err := a.snapshot(ctx, request.Snapshot, work)
		if err != nil {
			return nil, err
		}
		updates = []repo.Update{snapshot}
	}
	if request.Unpushed != nil && request.Discard == "" {
		rolledBack.Snapshots = append(rolledBack.Snapshots, workflow.Snapshot{Bundle: request.Unpushed.Bundle, Commit: request.Unpushed.Commit})
	}
	if request.Deletes {
		rolledBack.Placeholder = request.Baseline
		if outcome, err := a.pushAndDelete(ctx, rolledBack, request.Branch, tip, updates...); !deletionBarred(err) {
			return outcome, err
		}
	}
	if rolledBack.Placeholder, err = adapt(request.Baseline); err == nil && !request.Bare {
		rolledBack.Placeholder, err = a.placeholder(ctx, rolledBack.Placeholder, request.Message)
	}
	if err != nil {
		return nil, err
	}
	return a.push(ctx, rolledBack, append(updates, repo.Update{Branch: request.Branch, Old: tip, New: rolledBack.Placeholder})...)
}
