package task

import (
	"slices"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/rules/step"
	"sluice/workflow/state"
)

// SetStatus gives t a new status.
func SetStatus(s *step.Step, t *state.Task, status state.Status) {
	if !t.State().UnderWay() || !status.State().UnderWay() {
		t.Epoch++
	}
	t.Status = status
	if t.State() == state.Review || t.Decision() != nil {
		t.Feedback.Objectors = nil
	}
	for _, job := range s.Run.Readers(t) {
		if job.Role == workflow.Arbiter { // the hold that it reads is over
			s.Kill(job)
		}
	}
}

// Hold stops t until a person acts.
func Hold(s *step.Step, t *state.Task, Hold *workflow.Hold) { HoldAs(s, t, state.StatusHeld(Hold)) }

func HoldAs(s *step.Step, t *state.Task, held state.Status) {
	if t.Busy() {
		DropPendingAccepts(s, t)
	}
	Interrupt(s, t)
	SetStatus(s, t, held)
	WithdrawForms(s, t)
	if s.Run.Plan.Policy.AutoArbiter && CanArbitrate(s, t, workflow.Invocation{}) == nil {
		Arbitrate(s, t, workflow.Invocation{Origin: workflow.Origin{Thread: s.Issue.Thread(s.Run, t)}})
	}
}

// Interrupt ends t's agent or command now. Its job still reports the work done so far.
func Interrupt(s *step.Step, t *state.Task) {
	if job := t.Job(); job != nil && job.Interruptible() {
		s.Kill(job)
	}
}

// Halt pauses or stops t. A task with a job gets there when the job has reported.
func Halt(s *step.Step, t *state.Task, h state.Halted) {
	if h.State() == state.Stopped {
		dropPending(s, t, "was stopped")
		Interrupt(s, t)
		WithdrawForms(s, t)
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
	WithdrawForms(s, t)
	dropPending(s, t, "was "+string(t.State()))
	t.Agent.Instructions = nil
	if t.State() == state.Accepted || !t.Started() {
		t.Work.Rollbacks = nil
	}
}

// SetHead records t's new head.
func SetHead(s *step.Step, t *state.Task, commit workflow.Commit) {
	t.Work.Head.Advance(commit, s.Now)
	if t.OnIntegration() {
		s.Run.Integration.Head.Advance(commit, s.Now)
	}
}

// dropPending calls off the commands that wait for t.
func dropPending(s *step.Step, t *state.Task, because string) {
	for _, o := range t.Pending {
		ReplyNotCarriedOut(s, o, t.Named()+" "+because)
	}
	t.Pending = nil
}

// DropPendingAccepts takes back every `/accept -p` that waited for a step which then failed.
func DropPendingAccepts(s *step.Step, t *state.Task) {
	dropped := func(o workflow.Invocation) bool {
		if o.Command.Name != command.Accept || !o.Command.AfterStep {
			return false
		}
		s.Reply(o.Origin, step.Refuse("The step of task %d that your `/accept -p` waited for did not go well, so nothing was accepted. "+
			"Look at it first.", t.ID).Try(o.With(func(c *command.Command) { c.AfterStep = false })))
		return true
	}
	t.Pending = slices.DeleteFunc(t.Pending, dropped)
	if r := s.Run; r.Pending != nil && dropped(*r.Pending) {
		r.Pending = nil
	}
}

func ReplyNotCarriedOut(s *step.Step, o workflow.Invocation, because string) {
	s.Reply(o.Origin, step.Refuse("Your `/%s` was still waiting when %s, so it was not carried out.", o.Command.Name, because))
}
