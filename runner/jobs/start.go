package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"sluice/runner/repo"
	"sluice/workflow"
)

func noBaseRef(ref string) *workflow.Hold {
	return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: fmt.Sprintf("The `baseRef` `%s` does not exist.", ref)}
}

func (j *job) begin(ctx context.Context, e workflow.Begin) (workflow.Event, error) {
	begun := workflow.Begun{Ticket: e.Ticket}
	start, isBranch, err := j.firstCommit(ctx, e)
	if errors.Is(err, repo.ErrNoRef) {
		begun.Hold = noBaseRef(e.BaseRef)
		if e.Resumed != nil {
			begun.Hold.Cause = fmt.Sprintf("The branch `%s`, which this run resumes, is gone. Restore it.", e.Resumed.Branch)
		}
		return begun, nil
	} else if err != nil {
		return nil, err
	}
	// A push would take a branch that is already at the start for its own.
	if tip, err := j.tip(ctx, e.Integration); err != nil {
		return nil, err
	} else if resumesIt := e.Resumed != nil && e.Resumed.Branch == e.Integration; tip != "" && !resumesIt {
		begun.Hold = taken(e.Integration)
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
func (j *job) create(ctx context.Context, e workflow.Effect, outcome workflow.Event, branches ...repo.Update) (workflow.Event, error) {
	outcome, err := j.push(ctx, outcome, branches...)
	if in, ok := errors.AsType[*repo.Taken](err); ok && in.By == in.Branch {
		return j.held(e, taken(in.By)), nil
	}
	return outcome, err
}

// sharedWithDefault returns the last commit of the default branch that a tag or a commit holds, if any.
func (j *job) sharedWithDefault(ctx context.Context, start workflow.Commit) (workflow.Commit, error) {
	tip, err := j.tip(ctx, j.home.Repo.DefaultBranch)
	if err != nil || tip == "" {
		return "", err
	}
	return j.mirror.MergeBase(ctx, start, tip)
}

// firstCommit finds where a run's integration branch starts.
func (j *job) firstCommit(ctx context.Context, e workflow.Begin) (commit workflow.Commit, isBranch bool, err error) {
	if e.Resumed == nil {
		return j.mirror.Resolve(ctx, e.BaseRef)
	}
	if commit, err = j.tip(ctx, e.Resumed.Branch); err != nil {
		return "", false, err
	}
	commit = cmp.Or(commit, e.Resumed.Head)
	return commit, false, j.mirror.Need(ctx, commit)
}

func (j *job) prepare(ctx context.Context, e workflow.Prepare) (workflow.Event, error) {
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
		return workflow.Prepared{Ticket: e.Ticket, Clash: (*workflow.Clash)(clash)}, nil
	}
	head, err := j.placeholder(ctx, baseline, e.Message)
	if err != nil {
		return nil, err
	}
	return j.create(ctx, e, workflow.Prepared{Ticket: e.Ticket, Baseline: baseline, Head: head},
		repo.Update{Branch: e.Base, New: baseline}, repo.Update{Branch: e.Branch, New: head})
}

// prepareOnIntegration starts a task at the integration branch's tip.
func (j *job) prepareOnIntegration(ctx context.Context, e workflow.Prepare) (workflow.Event, error) {
	tip, err := j.tip(ctx, e.Branch)
	if err != nil {
		return nil, err
	}
	prepared := workflow.Prepared{Ticket: e.Ticket, Baseline: cmp.Or(tip, e.Head, e.Start), Head: cmp.Or(tip, e.Head)}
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
