package jobs

import (
	"cmp"
	"context"

	"sluice/workflow"
	"sluice/workflow/job"
)

// verify runs the workflow's `verify` on the merged result, unless those very files have passed it.
func (j *attempt) verify(ctx context.Context, e job.Verify) (job.Outcome, error) {
	verified := job.Verified{Result: e.Result()}
	if err := j.mirror.Need(ctx, e.Commit); err != nil {
		return nil, err
	}
	if e.Passed != "" {
		// A commit that was discarded may be gone, and then the command runs.
		if same, err := j.likeAny(ctx, e.Commit, []workflow.Commit{e.Passed}); err == nil && same {
			return verified, nil
		}
	}
	s, end := j.startExecution(ctx, e.Ticket, e.Environment, "Verify the merged result")
	defer end()
	failure, err := s.check(ctx, e.Commit, e.Branch, e.Command)
	if err = cmp.Or(err, ctx.Err()); err != nil || s.stopped() {
		return nil, err // nobody waits for one that was stopped
	}
	verified.Failure = failure
	return verified, nil
}
