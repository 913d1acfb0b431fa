package jobs

import (
	"context"
	"errors"
	"fmt"

	"sluice/runner/repo"
	"sluice/runner/sandbox"
	"sluice/runner/tasklog"
	"sluice/workflow"
	"sluice/workflow/prompt"
)

func serviceDown(err error) bool { return errors.As(err, new(*sandbox.DaemonError)) }

// serviceHold logs the output of a service that did not come up, and returns the hold for that.
func (e *execution) serviceHold(err error) *workflow.Hold {
	down, _ := errors.AsType[*sandbox.DaemonError](err)
	output := e.Secrets.redactText(down.Log)
	fmt.Fprint(e.log, tasklog.Note("The log of the service "+down.Name+" ends:")+tasklog.Text(output))
	cause := sentence("The service `%s` %s", down.Name, down.Cause) +
		" It starts in a folder of links to the workspace: if it needs the real files, begin with `cd \"$" + sandbox.WorkspaceVariable + "\"`."
	return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: cause, Output: output}
}

// brokeService reports whether the services, of which one is down at a commit, come up where the task started.
func (r *round) brokeService(ctx context.Context, commit workflow.Commit) (bool, error) {
	if same, err := r.mirror.SameTree(ctx, repo.TreeOf(commit), repo.TreeOf(r.Baseline)); err != nil || same {
		return false, err
	}
	r.logf("The services start again, on the commit where this task started.")
	before, err := r.runCheck(ctx, r.at(r.Baseline), "", "The check", "true")
	return err == nil && before.failure == nil && !r.stopped(), err
}

// blameOwnService makes a check's failure of a service that the task has broken, so that it goes back to the agent.
func (r *round) blameOwnService(ctx context.Context, start workflow.Commit) error {
	own, err := r.brokeService(ctx, start)
	if own {
		r.worked.Failure.Reason = workflow.CheckFailed
	}
	return err
}

// despiteOwnService lets an agent work without the services if its own changes keep one down, or it could never
// mend them.
func (r *round) despiteOwnService(ctx context.Context, start workflow.Commit) error {
	if own, err := r.brokeService(ctx, start); err != nil || !own {
		return err
	}
	turn := prompt.WithServiceFailure(*r.Turn, r.worked.Failure)
	spent := r.worked.Cost
	r.Turn, r.env.Services = &turn, nil
	err := r.step(ctx, start)
	r.worked.Cost = r.worked.Cost.Plus(spent)
	return err
}
