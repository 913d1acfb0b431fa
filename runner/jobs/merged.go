package jobs

import (
	"cmp"
	"context"

	"sluice/workflow"
)

// verify runs the workflow's `verify` on the merged result, unless those very files have passed it.
func (j *job) verify(ctx context.Context, e workflow.Verify) (workflow.Event, error) {
	verified := workflow.Verified{Ticket: e.Ticket}
	if err := j.mirror.Need(ctx, e.Commit); err != nil {
		return nil, err
	}
	if e.Passed != "" {
		// A commit that was discarded may be gone, and then the command runs.
		if same, err := j.likeAny(ctx, e.Commit, []workflow.Commit{e.Passed}); err == nil && same {
			return verified, nil
		}
	}
	s, end := j.startShift(ctx, e.Ticket, e.Site, "Verify the merged result")
	defer end()
	failure, err := s.check(ctx, e.Commit, e.Branch, e.Command)
	if err = cmp.Or(err, ctx.Err()); err != nil || s.stopped() {
		return nil, err // nobody waits for one that was stopped
	}
	verified.Failure = failure
	return verified, nil
}
