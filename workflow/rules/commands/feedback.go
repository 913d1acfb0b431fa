package commands

import (
	"strings"
	"unicode"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

func canSendBack(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	switch {
	case t.Updates():
		return step.Refuse("Task %d only merges `%s` in, so it has no work to review.", t.ID, s.Run.Workspace.Base).
			Try(o.With(func(c *command.Command) { c.Name, c.IDs, c.Code = command.RequestChanges, nil, "" }))
	case !t.Started() && t.Job() == nil && (!t.FollowsUp() || o.Command.Name != command.RequestChanges):
		return notStarted(s, t, o)
	}
	return nil
}

func requestChanges(s *step.Step, t *state.Task, o workflow.Invocation) {
	if t.HeldFor(workflow.RetriesExhausted) {
		explainHold(s, t, t.Hold()) // the agent has not seen the last failure
	}
	task.SendBack(s, t, t.FeedbackStage(), state.ChangesRequested, o)
}

func rework(s *step.Step, t *state.Task, o workflow.Invocation) {
	startOver(s, t, o)
	task.SendBack(s, t, 0, state.Reworked, o)
}

// startOver rolls t back and forgets its sessions, but none of the feedback.
func startOver(s *step.Step, t *state.Task, o workflow.Invocation) {
	task.AddRollback(s, t, o.Origin, o.Command.Code == command.CodeDiscard)
	t.Output.LeftOut, t.Agent.Files, t.Work.Unfinished = nil, "", nil
	t.Route.Stages, t.Agent.Sessions, t.Agent.Instructions, t.Output.Account, t.Work.LastRound = state.FreshStages(t.Plan), nil, nil, workflow.Account{}, ""
}

func rollsBack(c command.Command) bool {
	return c.Code == command.CodeSnapshot || c.Code == command.CodeDiscard
}

func canRevise(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	if t.Gate() == state.GateRevised && !rollsBack(o.Command) {
		return s.RefuseInState(t, "and is already yours: push to `"+t.Workspace.Branch+"`")
	}
	return canSendBack(s, t, o)
}

// revise hands t over to a person: it goes to its own gate, past any stages that are left.
func revise(s *step.Step, t *state.Task, o workflow.Invocation) {
	if rollsBack(o.Command) {
		startOver(s, t, o)
	}
	task.WithdrawForms(s, t)
	t.Route.TakenOver, t.Work.UpdateDue, t.Route.At, t.Agent.Instructions = true, false, len(t.Route.Stages), nil
	task.Advance(s, t)
}

// destination splits the message of /goto into a stage that t has reached and the reason.
// A stage's name can have spaces, so the longest name that fits wins.
func destination(t *state.Task, message string) (stage int, why string) {
	stage = -1
	for n, candidate := range t.Plan.Stages {
		size := len(candidate.Name)
		if len(message) < size || !strings.EqualFold(message[:size], candidate.Name) || stage >= 0 && size < len(t.Plan.Stages[stage].Name) {
			continue
		}
		if rest := strings.TrimLeft(message[size:], ":,"); rest == "" || strings.TrimLeftFunc(rest, unicode.IsSpace) != rest {
			stage, why = n, strings.TrimSpace(rest)
		}
	}
	return stage, why
}

func canGoto(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	if refused := canSendBack(s, t, o); refused != nil {
		return refused
	}
	stage, why := destination(t, o.Command.Message)
	if stage >= 0 && stage <= t.Route.At {
		return nil
	}
	refused := step.Refuse("Task %d has no stage of that name.", t.ID)
	if stage >= 0 {
		refused = step.Refuse("Task %d has not come to stage `%s` yet, and `/goto` only goes back.", t.ID, t.Plan.Stages[stage].Name)
	} else {
		_, why, _ = strings.Cut(o.Command.Message, " ")
	}
	for _, reached := range t.Plan.Stages[:min(t.Route.At+1, len(t.Route.Stages))] {
		refused.Try(o.With(func(c *command.Command) { c.Message = strings.TrimSpace(reached.Name + " " + why) }))
	}
	return refused
}

func goTo(s *step.Step, t *state.Task, o workflow.Invocation) {
	stage, why := destination(t, o.Command.Message)
	o.Command.Message = why
	task.SendBack(s, t, stage, state.SentBack, o)
	// The reason is for the first agent that the route now comes to, which need not be this stage's.
	if why != "" && !t.Plan.Stages[stage].HasAgent() && nextAgentStage(t) >= 0 {
		task.Instruct(s, t, workflow.Instruction{Text: prompt.Feedback(t.Feedback.Items[len(t.Feedback.Items)-1]), Feedback: true})
	}
}

// nextAgentStage finds the agent that t comes to before any gate, or returns -1.
func nextAgentStage(t *state.Task) int {
	for n := t.Route.At; n < len(t.Route.Stages) && t.Plan.Stages[n].Kind != plan.GateStage; n++ {
		if t.Plan.Stages[n].HasAgent() {
			return n
		}
	}
	return -1
}
