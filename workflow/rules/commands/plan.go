package commands

import (
	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// keptDrafts is how many plans /submit --plan can still take: it takes the one that its author saw.
const keptDrafts = 3

func OnPlanAsked(s *step.Step, e event.PlanAsked) {
	i, o := s.Issue, e.Origin
	if !s.Admit(o) {
		return
	}
	if e.AsTask == nil {
		s.Emit(effect.Report{To: o.By, Faults: e.Faults, DryRun: true})
		return
	}
	stopPlanner(s)
	i.Planning.Asked++
	task := e.AsTask.Tasks[0]
	job := s.StartJob(job.WritePlan{
		Ticket: job.Ticket{Subject: i.PlannerSubject(), Job: job.ID(i.Planning.Asked)}, BaseRef: e.AsTask.BaseRef, Settings: e.Settings,
		Environment: job.Environment{AllowHosts: e.AsTask.Policy.AllowHosts, Timeout: task.Timeout},
		Turn:        job.Turn{Role: workflow.Planner, Agent: task.Agent, Allowance: e.AsTask.Budget, Prompt: prompt.Planner(e, i.Planning.Drafts)},
	})
	job.Role, job.Asker = workflow.Planner, state.Asker{Thread: i.Number, By: o.By}
	s.Acknowledge(o)
}

func stopPlanner(s *step.Step) { s.Abandon(s.Issue.PlannerJob()) }

// stopsPlanner reports whether a command means the planner: a bare /stop with no run to stop.
func stopsPlanner(s *step.Step, o workflow.Invocation) bool {
	return o.Command.Name == command.Stop && s.Issue.PlannerJob() != nil && (s.Run == nil || s.Run.Decision != nil)
}

func OnPlanWritten(s *step.Step, job *state.Job, e job.PlanWritten) {
	if e.Failure != nil {
		again := command.Command{Name: command.Plan}
		s.Emit(effect.Reply{Thread: job.Asker.Thread, To: job.Asker.By, Text: "There is no plan. " + e.Failure.Cause, Try: []string{again.String()}})
		return
	}
	p := &s.Issue.Planning
	draft := plan.Draft{Number: p.Asked, YAML: e.YAML}
	p.Drafts = lists.AppendLast(p.Drafts, draft, keptDrafts)
	s.Emit(effect.PlanNotice{To: job.Asker.By, Draft: draft, Plan: e.Plan, Summary: e.Summary, Cost: e.Cost})
}
