// Package task changes one task: it takes it along its route, holds, halts and decides it, and keeps instructions
// for its agent. Only [SetStatus] sets a task's status.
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

// SetStatus gives t a new status, and a new epoch if people can see the change.
func SetStatus(s *step.Step, t *state.Task, status state.Status) {
	if !t.State().UnderWay() || !status.State().UnderWay() {
		t.Epoch++
	}
	t.Status = status
	if t.State() == state.Review || t.Decision() != nil {
		t.Feedback.Objectors = nil
	}
	for _, j := range s.Run.Readers(t) {
		if j.Role == workflow.Arbiter { // the hold that it reads is over
			s.Kill(j)
		}
	}
}

// Hold stops t until a person acts.
func Hold(s *step.Step, t *state.Task, hold *workflow.Hold) { HoldAs(s, t, state.StatusHeld(hold)) }

// HoldAs is [Hold] with a status that has more details, such as a conflict.
func HoldAs(s *step.Step, t *state.Task, held state.Status) {
	if t.Busy() {
		DropPendingAccepts(s, t)
	}
	Interrupt(s, t)
	SetStatus(s, t, held)
	WithdrawForms(t)
	if s.Run.Plan.Policy.AutoArbiter && CanArbitrate(s, t, workflow.Invocation{}) == nil {
		Arbitrate(s, t, workflow.Invocation{Origin: workflow.Origin{Thread: s.Issue.Thread(s.Run, t)}})
	}
}

// Interrupt ends t's agent or command now. Its job still reports the work done so far.
func Interrupt(s *step.Step, t *state.Task) {
	if j := t.Job(); j != nil && j.Interruptible() {
		s.Kill(j)
	}
}

// Halt pauses or stops t. A task with a job gets there when the job has reported.
func Halt(s *step.Step, t *state.Task, h state.Halted) {
	if h.State() == state.Stopped {
		dropPending(s, t, "was stopped")
		Interrupt(s, t)
		WithdrawForms(t)
	} else if t.Stopping() {
		h.Halt = state.HaltStopped // a pause does not take a stop back
	}
	if t.State() == state.Working && t.Job() != nil {
		t.Job().Then = &h
	} else {
		SetStatus(s, t, state.StatusHalted(h))
	}
}

// Decide gives t its final decision.
func Decide(s *step.Step, t *state.Task, d workflow.Decision) { Drop(s, t, state.StatusDecided(d)) }

// Drop ends everything that t was doing or waiting for.
func Drop(s *step.Step, t *state.Task, final state.Status) {
	Interrupt(s, t)
	SetStatus(s, t, final)
	WithdrawForms(t)
	dropPending(s, t, "was "+string(t.State()))
	t.Agent.Instructions = nil
	if t.State() == state.Accepted || !t.Started() {
		t.Work.Rollbacks = nil
	}
}

// SetHead records t's new head, which on the integration branch is the run's too.
func SetHead(s *step.Step, t *state.Task, commit workflow.Commit) {
	t.Work.Head.Advance(commit, s.Now)
	if t.OnIntegration() {
		s.Run.Integration.Head.Advance(commit, s.Now)
	}
}

// dropPending calls off the commands that wait for t.
func dropPending(s *step.Step, t *state.Task, because string) {
	for _, inv := range t.Pending {
		ReplyNotCarriedOut(s, inv, t.Named()+" "+because)
	}
	t.Pending = nil
}

// DropPendingAccepts takes back every `/accept -p` that waited for a step which then failed.
func DropPendingAccepts(s *step.Step, t *state.Task) {
	dropped := func(inv workflow.Invocation) bool {
		if inv.Command.Name != command.Accept || !inv.Command.AfterStep {
			return false
		}
		s.Reply(inv.Origin, step.Refuse("The step of task %d that your `/accept -p` waited for did not go well, so nothing was accepted. "+
			"Look at it first.", t.ID).Try(inv.With(func(c *command.Command) { c.AfterStep = false })))
		return true
	}
	t.Pending = slices.DeleteFunc(t.Pending, dropped)
	if r := s.Run; r.Pending != nil && dropped(*r.Pending) {
		r.Pending = nil
	}
}

// ReplyNotCarriedOut tells a person that their waiting command was dropped.
func ReplyNotCarriedOut(s *step.Step, inv workflow.Invocation, because string) {
	s.Reply(inv.Origin, step.Refuse("Your `/%s` was still waiting when %s, so it was not carried out.", inv.Command.Name, because))
}

// CanArbitrate says why the arbiter cannot read t, or returns nil.
func CanArbitrate(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	switch {
	case !t.Held():
		return s.RefuseInState(t, "and the arbiter looks only at tasks that are on hold")
	case !t.Started() || t.Hold().NeedsApprover():
		return s.RefuseInState(t, "which no attempt of its own caused, so the arbiter has nothing to read")
	case t.Plan.HasLoop():
		instruct := s.CommandFor(t, command.Continue, "YOUR INSTRUCTION")
		return step.Refuse("Task %d is a loop, and the arbiter takes no loops: they have their own lead.", t.ID).Try(instruct)
	case slices.ContainsFunc(s.Run.Readers(t), func(j *state.Job) bool { return j.Role == workflow.Arbiter && !j.Killed }):
		return step.Refuse("The arbiter is already reading task %d. Its proposal will be posted here.", t.ID).Try(s.CommandsFor(t, command.Logs)...)
	}
	return s.CheckBudget(t)
}

// Arbitrate starts the arbiter on t's hold.
func Arbitrate(s *step.Step, t *state.Task, inv workflow.Invocation) {
	Consult(s, t, inv, job.Turn{Role: workflow.Arbiter, Agent: t.Plan.Agent, Prompt: prompt.Arbiter(s.Run, t)})
}

// Consult starts a read-only agent beside t.
func Consult(s *step.Step, t *state.Task, inv workflow.Invocation, turn job.Turn) {
	turn.Allowance = s.Run.Allowance(t)
	j := s.StartJob(job.Consult{Ticket: s.Ticket(t), Environment: s.Environment(t), Turn: turn, Branch: t.Workspace.Branch, Commit: t.Work.Head.Commit})
	j.Role, j.Reads, j.Asker = turn.Role, turn.Session.Blob, state.Asker{Thread: inv.Origin.Thread, Under: inv.Origin.Under, By: inv.Origin.By}
}
