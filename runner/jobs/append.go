package jobs

import (
	"context"
	"slices"

	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

// appendAll turns each force-push into a fast-forward that ends in the same files.
func (r *replacing) appendAll(ctx context.Context) error {
	for _, u := range r.updates {
		if u.Old == "" || u.New == "" {
			continue
		}
		if err := r.mirror.Need(ctx, u.Old, u.New); err != nil {
			return err
		}
		forward, err := r.mirror.IsAncestor(ctx, u.Old, u.New)
		if err == nil && !forward {
			err = r.appendTo(ctx, u)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendTo puts the commits that an update adds on top of the old head. One that moves the branch to another history, as
// after its target was rewritten, is left for GitHub to refuse: the old history would bring back what was dropped there.
func (r *replacing) appendTo(ctx context.Context, u repo.Update) error {
	added, err := r.mirror.Log(ctx, u.New, u.Old)
	if err != nil || slices.ContainsFunc(added, func(c repo.Logged) bool { return !r.made(c) }) {
		return err
	}
	if len(added) == 0 {
		r.replaced[u.New], err = r.revert(ctx, u)
		return err
	}
	isAdded := func(id workflow.Commit) bool {
		return slices.ContainsFunc(added, func(c repo.Logged) bool { return c.ID == id })
	}
	first := added[slices.IndexFunc(added, func(c repo.Logged) bool { return !slices.ContainsFunc(c.Parents, isAdded) })]
	r.replaced[first.ID], err = r.onto(ctx, first, u.Old)
	return err
}

// revert makes the commit that takes a branch back to the files of an earlier one.
func (r *replacing) revert(ctx context.Context, u repo.Update) (workflow.Commit, error) {
	earlier, err := r.mirror.Show(ctx, u.New)
	if err != nil {
		return "", err
	}
	message := r.commitText(job.Message{
		Text: "Revert to " + u.New.Short(), SkipsCI: u.Branch != r.integration, SignOff: r.signsOff,
	})
	if len(r.rules.MessagePatterns().BrokenBy(message)) == 0 { // or else the earlier message is known to do
		earlier.Message = message
	}
	earlier.At = r.GitHub.Now()
	return r.onto(ctx, earlier, u.Old)
}
