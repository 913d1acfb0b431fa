package jobs

import (
	"cmp"
	"context"
	"io"

	"sluice/runner/repo"
	"sluice/runner/store"
	"sluice/runner/tasklog"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
)

// trialBranch stands for a task's branch.
const trialBranch = "sluice/trial"

// Try runs a plan's setup, services and verify on a person's checkout, as the check of a run that starts there. It
// writes the log to out, and returns what would hold that run. Of the Worker it needs neither GitHub nor storage.
func (w *Worker) Try(ctx context.Context, local repo.Local, p *plan.Plan, out io.Writer) (*workflow.Hold, error) {
	env := job.NewEnvironment(p.Policy)
	env.Start, env.Target, env.Timeout = local.Commit, local.Repo.DefaultBranch, p.Tasks[0].Timeout
	a := &attempt{Worker: w, home: store.Home{Repo: local.Repo}, mirror: local.Mirror}
	exec := a.newExecution(ctx, env, w.Secrets, tasklog.Terminal(out))
	defer exec.release()
	var hold *workflow.Hold
	var err error
	if exec.env.Image, err = a.pinImage(ctx, p.Policy.Image, local.Commit); err == nil {
		hold, err = exec.check(ctx, local.Commit, trialBranch, cmp.Or(p.Verify, "true"))
	}
	if lack := exec.image.Require("an agent", "git", "bash"); lack != nil {
		exec.logf("%s", sentence("Only commands can run here: %v", lack))
	}
	if refused := refusal(err); refused != nil {
		hold, err = refused, nil
		exec.logFailure(hold.Cause)
	}
	return hold, cmp.Or(context.Cause(ctx), err, exec.log.flush())
}
