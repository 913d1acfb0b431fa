package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sluice/config"
	"sluice/gh/view"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
)

// planTries is how often the planner may write its workflow: once, and then to mend it.
const planTries = 3

func (a *attempt) writePlan(ctx context.Context, request job.WritePlan) (job.Outcome, error) {
	exec, end := a.startExecution(ctx, request.Ticket, request.Environment, fmt.Sprintf("Plan %d (%s)", request.Job, request.Turn.Agent.Name))
	defer end()
	written := job.PlanWritten{Result: request.Result()}
	commit, _, err := a.mirror.Resolve(ctx, request.BaseRef)
	if errors.Is(err, repo.ErrNoRef) {
		written.Failure = noBaseRef(request.BaseRef)
		return written, nil
	} else if err != nil {
		return nil, err
	}
	checkout, err := exec.scratch(ctx, commit, "plan")
	if err != nil {
		return nil, err
	}
	defer checkout.Release()
	var faults []plan.Fault
	for try, turn := 0, request.Turn; try < planTries; try++ {
		turn.Allowance = workflow.Left(request.Turn.Allowance, written.Cost)
		worked, err := exec.turn(ctx, checkout, turn)
		written.Cost, written.Failure = written.Cost.Plus(worked.Cost), worked.Failure
		if err != nil || worked.Failure != nil || exec.stopped() {
			return written, err
		}
		if faults = a.readDraft(request, worked.Output, &written); len(faults) == 0 {
			return written, nil
		}
		turn = prompt.WithFaults(request.Turn, worked.Output, faults)
	}
	written.Failure = &workflow.Hold{Reason: workflow.AgentFailed,
		Cause: sentence("The agent wrote no valid workflow in %d tries. The last one's first fault: %s", planTries, faults[0].Message)}
	return written, nil
}

// readDraft checks a planner's reply as a submission would be, without what a reader could not see.
func (a *attempt) readDraft(request job.WritePlan, reply string, into *job.PlanWritten) []plan.Fault {
	result := config.ReadWorkflow(config.Submission{
		Title: "Plan", Body: config.Visible(reply), Settings: request.Settings,
		DefaultBranch: a.home.Repo.DefaultBranch, Operator: a.Settings.Operator(),
	})
	switch {
	case len(result.Faults) > 0:
		return result.Faults
	case result.YAML == "":
		return []plan.Fault{{Line: 1, Message: "There is no fenced yaml block with `tasks`."}}
	case len(result.YAML) > view.MaxDraft:
		return []plan.Fault{{Line: 1, Message: fmt.Sprintf("The workflow is longer than %d bytes.", view.MaxDraft)}}
	}
	into.YAML, into.Plan, into.Summary = strings.TrimRight(result.YAML, "\n"), result.Plan, result.Prose
	return nil
}
