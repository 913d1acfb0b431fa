package spend

import (
	"cmp"
	"time"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

// planner stands for the agent of /plan, which the state does not name.
const planner = "/plan"

// OfJob returns the record of a job that has ended. Call it before the rules take the outcome, while the
// task is still in the job's stage. A job that the rules no longer wait for has cost money all the same.
func OfJob(issue *state.Issue, result job.Result, now time.Time) Record {
	record := Record{At: now, Repo: issue.Repo.ID, Cost: result.Cost}
	j, run := cmp.Or(issue.Jobs.Find(result.Ticket), &state.Job{}), issue.Run(result.Subject.Run)
	if run == nil {
		record.Person, record.Agent = j.Asker.By, planner
		return record
	}
	t := run.Task(result.Subject.Task)
	record.Person = cmp.Or(j.Asker.By, personOf(run, t))
	switch {
	case j.Reviewer != "":
		record.Agent = j.Reviewer
	case j.Role != "" && !j.Role.ReadOnly() && t != nil && t.InAgentStage():
		record.Agent = t.CurrentStage().AgentFor(j.Role).Name
	case j.Role == "" && result.Cost == workflow.Cost{Time: result.Cost.Time}: // only commands ran
	case j.Role == "" && j.Kind != "" && run.Plan.Resolver.Name != "":
		record.Agent = run.Plan.Resolver.Name
	default:
		record.Agent = cmp.Or(t, run.Tasks[0]).Plan.Agent.Name
	}
	return record
}

// OfTask returns the record of all that a task has cost, for one whose jobs ended before sums were kept.
func OfTask(repo int64, run *state.Run, t *state.Task, at time.Time) Record {
	record := Record{At: at, Repo: repo, Person: personOf(run, t), Cost: t.Cost}
	if t.Plan.HasAgent() {
		record.Agent = t.Plan.Agent.Name
	}
	return record
}

// personOf is who asked for a task's work. The task may be nil.
func personOf(run *state.Run, t *state.Task) string {
	if t != nil && t.Mention != nil {
		return t.Mention.Origin.By
	}
	return run.Submission.By
}
