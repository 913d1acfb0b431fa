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

func noBaseRef(ref string) *workflow.Hold {
	return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: fmt.Sprintf("The `baseRef` `%s` does not exist.", ref)}
}

func (j *attempt) begin(ctx context.Context, e job.Begin) (job.Outcome, error) {
	begun := job.Begun{Result: e.Result()}
	start, isBranch, err := j.firstCommit(ctx, e)
	if errors.Is(err, repo.ErrNoRef) {
		begun.Failure = noBaseRef(e.BaseRef)
		if e.Resumed != nil {
			begun.Failure.Cause = fmt.Sprintf("The branch `%s`, which this run resumes, is gone. Restore it.", e.Resumed.Branch)
		}
		return begun, nil
	} else if err != nil {
		return nil, err
	}
	// A push would take a branch that is already at the start for its own.
	if tip, err := j.tip(ctx, e.Integration); err != nil {
		return nil, err
	} else if resumesIt := e.Resumed != nil && e.Resumed.Branch == e.Integration; tip != "" && !resumesIt {
		begun.Failure = taken(e.Integration)
		return begun, nil
	}
	begun.Start = start
	switch {
	case isBranch:
		begun.Target, begun.Base = e.BaseRef, start
	case e.Resumed != nil:
		begun.Start, begun.From = e.Resumed.Start, start
	default:
		if begun.Base, err = j.sharedWithDefault(ctx, start); err != nil {
			return nil, err
		}
	}
	return j.create(ctx, e, begun, repo.Update{Branch: e.Integration, New: start})
}

// create pushes new branches. One that exists already is somebody else's, and holds the effect.
func (j *attempt) create(ctx context.Context, e job.Request, outcome job.Outcome, branches ...repo.Update) (job.Outcome, error) {
	outcome, err := j.push(ctx, outcome, branches...)
	if in, ok := errors.AsType[*repo.Taken](err); ok && in.By == in.Branch {
		return j.failed(e, taken(in.By)), nil
	}
	return outcome, err
}

// sharedWithDefault returns the last commit of the default branch that a tag or a commit holds, if any.
func (j *attempt) sharedWithDefault(ctx context.Context, start workflow.Commit) (workflow.Commit, error) {
	tip, err := j.tip(ctx, j.home.Repo.DefaultBranch)
	if err != nil || tip == "" {
		return "", err
	}
	return j.mirror.MergeBase(ctx, start, tip)
}

// firstCommit finds where a run's integration branch starts.
func (j *attempt) firstCommit(ctx context.Context, e job.Begin) (commit workflow.Commit, isBranch bool, err error) {
	if e.Resumed == nil {
		return j.mirror.Resolve(ctx, e.BaseRef)
	}
	if commit, err = j.tip(ctx, e.Resumed.Branch); err != nil {
		return "", false, err
	}
	commit = cmp.Or(commit, e.Resumed.Head)
	return commit, false, j.mirror.Need(ctx, commit)
}

func (j *attempt) prepare(ctx context.Context, e job.Prepare) (job.Outcome, error) {
	if e.Target != "" {
		return j.update(ctx, e)
	} else if e.Base == "" {
		return j.prepareOnIntegration(ctx, e)
	}
	merge := e.Message
	merge.Text = "Merge the results upstream of: " + merge.Text
	baseline, clash, err := j.mirror.Join(ctx, j.joining(e.Start, e.Pieces, merge))
	if err != nil {
		return nil, err
	} else if clash != nil {
		return job.Prepared{Result: e.Result(), Clash: (*workflow.Clash)(clash)}, nil
	}
	head, err := j.placeholder(ctx, baseline, e.Message)
	if err != nil {
		return nil, err
	}
	return j.create(ctx, e, job.Prepared{Result: e.Result(), Baseline: baseline, Head: head},
		repo.Update{Branch: e.Base, New: baseline}, repo.Update{Branch: e.Branch, New: head})
}

// prepareOnIntegration starts a task at the integration branch's tip.
func (j *attempt) prepareOnIntegration(ctx context.Context, e job.Prepare) (job.Outcome, error) {
	tip, err := j.tip(ctx, e.Branch)
	if err != nil {
		return nil, err
	}
	prepared := job.Prepared{Result: e.Result(), Baseline: cmp.Or(tip, e.Head, e.Start), Head: cmp.Or(tip, e.Head)}
	if prepared.Baseline != e.Start {
		return prepared, nil // there are commits for a pull request already
	}
	if err := j.mirror.Need(ctx, e.Start); err != nil {
		return nil, err
	}
	if prepared.Head, err = j.placeholder(ctx, e.Start, e.Message); err != nil {
		return nil, err
	}
	return j.push(ctx, prepared, repo.Update{Branch: e.Branch, Old: tip, New: prepared.Head})
}
