package task

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/job"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

func CanArbitrate(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	switch {
	case !t.Held():
		return s.RefuseInState(t, "and the arbiter looks only at tasks that are on hold")
	case !t.Started() || t.Hold().NeedsApprover():
		return s.RefuseInState(t, "which no attempt of its own caused, so the arbiter has nothing to read")
	case t.Plan.HasLoop():
		instruct := s.CommandsFor(t, command.Continue)[0]
		instruct.Message = "YOUR INSTRUCTION"
		return step.Refuse("Task %d is a loop, and the arbiter takes no loops: they have their own lead.", t.ID).Try(instruct)
	case slices.ContainsFunc(s.Run.Readers(t), func(job *state.Job) bool { return job.Role == workflow.Arbiter && !job.Killed }):
		return step.Refuse("The arbiter is already reading task %d. Its proposal will be posted here.", t.ID).Try(s.CommandsFor(t, command.Logs)...)
	}
	return s.CheckBudget(t)
}

func Arbitrate(s *step.Step, t *state.Task, o workflow.Invocation) {
	Consult(s, t, o, job.Turn{Role: workflow.Arbiter, Agent: t.Plan.Agent, Prompt: prompt.Arbiter(t)})
}

// Consult starts a read-only agent beside t.
func Consult(s *step.Step, t *state.Task, o workflow.Invocation, turn job.Turn) {
	turn.Allowance = s.Run.Allowance(t)
	job := s.StartJob(job.Consult{Ticket: s.Ticket(t), Environment: s.Environment(t), Turn: turn, Branch: t.Workspace.Branch, Commit: t.Work.Head.Commit})
	job.Role, job.Reads, job.Asker = turn.Role, turn.Session.Blob, state.Asker{Thread: o.Origin.Thread, By: o.Origin.By}
}
