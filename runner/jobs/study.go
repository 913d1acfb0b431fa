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

func (j *attempt) writePlan(ctx context.Context, e job.WritePlan) (job.Outcome, error) {
	s, end := j.startExecution(ctx, e.Ticket, e.Environment, fmt.Sprintf("Plan %d (%s)", e.Job, e.Turn.Agent.Name))
	defer end()
	studied := job.PlanWritten{Result: e.Result()}
	commit, _, err := j.mirror.Resolve(ctx, e.BaseRef)
	if errors.Is(err, repo.ErrNoRef) {
		studied.Failure = noBaseRef(e.BaseRef)
		return studied, nil
	} else if err != nil {
		return nil, err
	}
	checkout, err := s.scratch(ctx, commit, "plan")
	if err != nil {
		return nil, err
	}
	defer checkout.Release()
	var faults []plan.Fault
	for try, turn := 0, e.Turn; try < planTries; try++ {
		turn.Allowance = workflow.Left(e.Turn.Allowance, studied.Cost)
		worked, err := s.turn(ctx, checkout, turn)
		if err != nil {
			return nil, err
		}
		studied.Cost, studied.Failure = studied.Cost.Plus(worked.Cost), worked.Failure
		if worked.Failure != nil || s.stopped() {
			return studied, nil
		}
		faults = j.readDraft(e, worked.Output, &studied)
		if len(faults) == 0 {
			return studied, nil
		}
		turn = prompt.WithFaults(e.Turn, worked.Output, faults)
	}
	studied.Failure = &workflow.Hold{Reason: workflow.AgentFailed,
		Cause: sentence("The agent wrote no valid workflow in %d tries. The last one's first fault: %s", planTries, faults[0].Message)}
	return studied, nil
}

// readDraft checks a planner's reply as a submission would be, without what a reader could not see.
func (j *attempt) readDraft(e job.WritePlan, reply string, into *job.PlanWritten) []plan.Fault {
	result := config.ReadWorkflow(config.Submission{
		Title: "Plan", Body: config.Visible(reply), Settings: e.Settings,
		DefaultBranch: j.home.Repo.DefaultBranch, Operator: j.Settings.Operator(),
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
