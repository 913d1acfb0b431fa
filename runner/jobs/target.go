package jobs

import (
	"context"

	"sluice/runner/repo"
	"sluice/workflow"
)

// probe decides by a real merge. GitHub's own word on that comes late, and by no webhook.
func (j *job) probe(ctx context.Context, e workflow.Probe) (workflow.Event, error) {
	probed := workflow.Probed{Ticket: e.Ticket, Head: e.Head}
	tips, err := j.mirror.Fetch(ctx, e.Integration, e.Target)
	if err != nil {
		return nil, err
	}
	ours, target := tips[e.Integration], tips[e.Target]
	if target == "" {
		probed.Misfit = workflow.BaseDeleted
		return probed, nil
	}
	switch rewritten, err := j.lacks(ctx, target, e.Base); {
	case err != nil:
		return nil, err
	case rewritten:
		probed.Misfit = workflow.BaseRewritten
		return probed, nil
	case ours == "":
		return probed, nil
	}
	if probed.Base, err = j.mirror.MergeBase(ctx, ours, target); err != nil || probed.Base == target {
		return probed, err
	}
	merged, err := j.mirror.Merge(ctx, ours, target)
	probed.Conflicts = len(merged.Conflicts) > 0
	return probed, err
}

// lacks reports whether the target branch no longer holds a commit that it had, if it had any.
func (j *job) lacks(ctx context.Context, target, had workflow.Commit) (bool, error) {
	if had == "" || had == target {
		return false, nil
	}
	if err := j.mirror.Need(ctx, had); err != nil {
		return false, err
	}
	holds, err := j.mirror.IsAncestor(ctx, had, target)
	return !holds, err
}

// intake is a branch on its way to taking the target branch in.
type intake struct {
	*job
	workflow.Intake
	taken workflow.Taken
	copy  workflow.Commit // where the copy's branch is on GitHub
}

// startIntake finds the commit to merge: the target's tip or, if that was rewritten, a copy of it.
func (j *job) startIntake(ctx context.Context, e workflow.Intake, tips map[string]workflow.Commit, m workflow.Message) (intake, error) {
	target := tips[e.Target]
	in := intake{j, e, workflow.Taken{Tip: target, Merged: target}, tips[e.Copy]}
	if rewritten, err := j.lacks(ctx, target, e.Known); err != nil || !rewritten {
		return in, err
	}
	in.taken.Merged = e.Known
	differs, err := j.differ(ctx, e.Known, target)
	if err == nil && differs {
		m.Text = "Copy the files of " + e.Target
		in.taken.Merged, err = j.commit(ctx, repo.TreeOf(target), m, e.Known)
	}
	return in, err
}

func (in *intake) rewritten() bool { return in.taken.Merged != in.taken.Tip }

// keepCopy pushes the copy, if there is one, for whoever has yet to merge it.
func (in *intake) keepCopy() []repo.Update {
	if !in.rewritten() || in.copy == in.taken.Merged {
		return nil
	}
	return []repo.Update{{Branch: in.Copy, Old: in.copy, New: in.taken.Merged}}
}

// finish returns the branch's new head, and what to push with it. Of a merge with a copy it keeps only
// the files: each commit before that holds what the target has dropped.
func (in *intake) finish(ctx context.Context, merged workflow.Commit, m workflow.Message) (workflow.Commit, []repo.Update, error) {
	if !in.rewritten() || in.Stays {
		return merged, in.keepCopy(), nil
	}
	in.taken.Replayed = true
	head, err := in.commit(ctx, repo.TreeOf(merged), m, in.taken.Tip)
	if in.copy == "" {
		return head, nil, err
	}
	return head, []repo.Update{{Branch: in.Copy, Old: in.copy}}, err
}
