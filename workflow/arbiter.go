package workflow

import (
	"slices"
	"strings"

	"sluice/workflow/command"
)

func (s *step) canArbitrate(t *Task, _ Order) *refusal {
	switch {
	case !t.held():
		return s.unfit(t, "and the arbiter looks only at tasks that are on hold")
	case !t.Started() || t.Hold.needsApprover():
		return s.unfit(t, "which no attempt of its own caused, so the arbiter has nothing to read")
	case t.Plan.HasLoop():
		instruct := s.on(t, command.Continue)[0]
		instruct.Message = "YOUR INSTRUCTION"
		return refuse("task %d is a loop, and the arbiter takes no loops: they have their own lead.", t.ID).try(instruct)
	case slices.ContainsFunc(t.Asides, func(a Aside) bool { return a.Role == Arbiter && !a.Killed }):
		return refuse("the arbiter is already reading task %d. Its proposal will be posted here.", t.ID).try(s.on(t, command.Logs)...)
	}
	return s.canPay(t)
}

func (s *step) arbitrate(t *Task, o Order) {
	s.consult(t, o, Turn{Role: Arbiter, Agent: t.Plan.Agent, Prompt: t.arbiterPrompt()})
}

// Proposal returns the arbiter's latest proposal for t's present hold, or nil.
func (t *Task) Proposal() *Proposal {
	if last := len(t.Proposals) - 1; last >= 0 && t.held() && t.Proposals[last].Epoch == t.Epoch {
		return &t.Proposals[last]
	}
	return nil
}

func (s *step) canApply(t *Task, o Order) *refusal {
	switch proposal := t.Proposal(); {
	case !t.held():
		return s.unfit(t, "so there is no proposal to apply")
	case proposal == nil:
		return refuse("the arbiter has made no proposal for this hold of task %d.", t.ID).try(s.on(t, command.Arbiter, command.Continue)...)
	case o.Origin.At.Before(proposal.At):
		return refuse("You wrote that before the arbiter's latest proposal arrived. Read it first.").try(s.on(t, command.Apply)...)
	}
	return nil
}

func (s *step) applyProposal(t *Task, o Order) {
	proposal := t.Proposal()
	proposal.AppliedBy = o.Origin.By
	o.Command.Message = strings.TrimSpace(proposal.Text + "\n\n" + o.Command.Message)
	s.goOn(t, o)
}
