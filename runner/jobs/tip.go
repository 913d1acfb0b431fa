package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// readTip finds where the branch is now.
func (r *round) readTip(ctx context.Context) error {
	tip, err := r.execution.tip(ctx, r.Branch)
	if err == nil {
		r.tip, r.head = tip, cmp.Or(tip, r.head)
	}
	return err
}

// findStart returns the commit that the step works on: the head, or work that
// GitHub refused earlier, without what the command's unfinished runs have left.
func (r *round) findStart(ctx context.Context) (workflow.Commit, error) {
	r.base, r.draft = r.head, r.head
	if err := r.mirror.Need(ctx, r.Environment.Start, r.Baseline, r.base); err != nil {
		return "", err
	}
	if r.Unpushed != nil {
		if err := r.takeUpUnpushed(ctx); err != nil {
			return "", err
		}
	}
	if slices.Contains(r.Undo, r.head) {
		r.Replace = r.head // so that no half of a run stays in the history
	}
	start, err := r.draft, error(nil)
	for _, unfinished := range slices.Backward(r.Undo) {
		if start, err = r.undo(ctx, start, unfinished); err != nil {
			return "", err
		}
	}
	return start, nil
}

// undo returns a commit without the changes of an earlier one. If a person has changed those very
// lines since, theirs is the last word.
func (r *round) undo(ctx context.Context, from, unfinished workflow.Commit) (workflow.Commit, error) {
	if err := r.mirror.Need(ctx, unfinished); errors.Is(err, repo.ErrNoRef) {
		return from, nil // a later run has replaced it
	} else if err != nil {
		return "", err
	}
	if holds, err := r.mirror.IsAncestor(ctx, unfinished, from); err != nil || !holds {
		return from, err
	}
	parents, err := r.mirror.Parents(ctx, unfinished)
	if err != nil {
		return "", err
	} else if from == unfinished {
		return parents[0], nil
	}
	merged, err := r.mirror.Replay(ctx, unfinished, from, parents[0])
	if err != nil || len(merged.Conflicts) > 0 {
		return from, err
	}
	return r.commit(ctx, merged.Tree, job.Message{Text: "Take back an unfinished run"}, from) // never pushed
}
