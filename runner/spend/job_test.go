package spend

import (
	"testing"
	"time"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

func TestACostGoesToWhoAskedAndToTheAgentThatRan(t *testing.T) {
	loop := plan.Stage{Kind: plan.LoopStage, Agent: plan.Agent{Name: "worker"}, Lead: plan.Agent{Name: "lead"}}
	issue := &state.Issue{Number: 7}
	run := issue.AddRun(&plan.Plan{Resolver: plan.Agent{Name: "resolver"}, Tasks: []plan.Task{{ID: 1, Agent: plan.Agent{Name: "own"}, Stages: []plan.Stage{loop}}}},
		ruleset.Rules{}, plan.Background{}, state.Submission{By: "ann"})
	task, paid := run.Subject(run.Tasks[0]), workflow.Cost{USD: 1}
	for name, c := range map[string]struct {
		subject       workflow.Subject
		kind          job.Kind // none for a job that the state has abandoned
		role          workflow.Role
		asker         string
		cost          workflow.Cost
		person, agent string
	}{
		"a loop's worker":  {task, job.KindFor[job.Work](), workflow.LoopWorker, "", paid, "ann", "worker"},
		"a loop's lead":    {task, job.KindFor[job.Work](), workflow.Lead, "", paid, "ann", "lead"},
		"a question":       {task, job.KindFor[job.Consult](), workflow.Talker, "bob", paid, "bob", "own"},
		"a resolver":       {task, job.KindFor[job.Resolve](), "", "", paid, "ann", "resolver"},
		"a command":        {run.Subject(nil), job.KindFor[job.Verify](), "", "", workflow.Cost{Time: time.Second}, "ann", ""},
		"a plan":           {issue.PlannerSubject(), job.KindFor[job.WritePlan](), workflow.Planner, "bob", paid, "bob", planner},
		"an abandoned job": {task, "", "", "", paid, "ann", "own"},
	} {
		ticket := job.Ticket{Subject: c.subject, Job: 1}
		if issue.Jobs = nil; c.kind != "" {
			issue.Jobs = state.Jobs{{Ticket: ticket, Kind: c.kind, Asker: state.Asker{By: c.asker}, JobAgent: state.JobAgent{Role: c.role}}}
		}
		got, want := OfJob(issue, job.Result{Ticket: ticket, Cost: c.cost}, time.Time{}), Record{Person: c.person, Agent: c.agent, Cost: c.cost}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
