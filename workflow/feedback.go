package workflow

import (
	"strings"
	"unicode"

	"sluice/workflow/command"
)

func (s *step) canSendBack(t *Task, o Order) *refusal {
	switch {
	case t.updates():
		return refuse("task %d only merges `%s` in, so it has no work to review.", t.ID, s.run.Target).
			try(o.with(func(c *command.Command) { c.Name, c.IDs, c.Code = command.RequestChanges, nil, "" }))
	case !t.Started() && t.Job == nil && (!t.FollowsUp() || o.Command.Name != command.RequestChanges):
		return s.notStarted(t, o)
	}
	return nil
}

// sendBack gives t another round from the given stage, with a person's words.
func (s *step) sendBack(t *Task, stage int, kind RequestKind, o Order) {
	request := Request{Kind: kind, By: o.Origin.By, Text: o.Command.Message, URL: o.Origin.URL, Fold: o.Command.Code == command.CodeNone}
	t.Requests, t.Threads = append(t.Requests, request), union(t.Threads, o.Origin.Threads...)
	if kind != Instructed {
		t.Objectors = union(t.Objectors, request.By)
	}
	t.Revised, t.Refreshing, t.Account.ReviewRequest = false, false, ""
	s.withdrawForms(t)
	t.renewAttempts()
	t.returnTo(stage)
	s.note(t, Note{Text: requestText(request), Feedback: true})
	s.advance(t)
}

func (s *step) requestChanges(t *Task, o Order) {
	if t.heldFor(RetriesExhausted) {
		s.explainHold(t, t.Hold) // the agent has not seen the last failure
	}
	s.sendBack(t, t.feedbackStage(), ChangesRequested, o)
}

func (s *step) rework(t *Task, o Order) {
	s.startOver(t, o)
	s.sendBack(t, 0, Reworked, o)
}

// startOver rolls t back and forgets its sessions, but none of the feedback.
func (s *step) startOver(t *Task, o Order) {
	s.setAside(t, o.Origin, o.Command.Code == command.CodeDiscard)
	t.LeftOut, t.AgentFiles, t.Unfinished = nil, "", nil
	t.Stages, t.Sessions, t.Notes, t.Account, t.LastRound = freshStages(t.Plan), nil, nil, Account{}, ""
}

func rollsBack(c command.Command) bool {
	return c.Code == command.CodeSnapshot || c.Code == command.CodeDiscard
}

func (s *step) canRevise(t *Task, o Order) *refusal {
	if t.Gate == GateRevised && !rollsBack(o.Command) {
		return s.unfit(t, "and is already yours: push to `"+t.Branch+"`")
	}
	return s.canSendBack(t, o)
}

// revise hands t over to a person: it goes to its own gate, past any stages that are left.
func (s *step) revise(t *Task, o Order) {
	if rollsBack(o.Command) {
		s.startOver(t, o)
	}
	s.withdrawForms(t)
	t.Revised, t.Refreshing, t.Stage, t.Notes = true, false, len(t.Stages), nil
	s.advance(t)
}

// destination splits the message of /goto into a stage that t has reached and the reason.
// A stage's name can have spaces, so the longest name that fits wins.
func (t *Task) destination(message string) (stage int, why string) {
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

func (s *step) canGoto(t *Task, o Order) *refusal {
	if refused := s.canSendBack(t, o); refused != nil {
		return refused
	}
	stage, why := t.destination(o.Command.Message)
	if stage >= 0 && stage <= t.Stage {
		return nil
	}
	refused := refuse("task %d has no stage of that name.", t.ID)
	if stage >= 0 {
		refused = refuse("task %d has not come to stage `%s` yet, and `/goto` only goes back.", t.ID, t.Plan.Stages[stage].Name)
	} else {
		_, why, _ = strings.Cut(o.Command.Message, " ")
	}
	for _, reached := range t.Plan.Stages[:min(t.Stage+1, len(t.Stages))] {
		refused.try(o.with(func(c *command.Command) { c.Message = strings.TrimSpace(reached.Name + " " + why) }))
	}
	return refused
}

func (s *step) goTo(t *Task, o Order) {
	stage, why := t.destination(o.Command.Message)
	o.Command.Message = why
	s.sendBack(t, stage, SentBack, o)
	// The reason is for the first agent that the route now comes to, which need not be this stage's.
	if why != "" && !t.Plan.Stages[stage].HasAgent() && t.nextAgentStage() >= 0 {
		s.keepNote(t, Note{Text: requestText(t.Requests[len(t.Requests)-1]), Feedback: true})
	}
}

// nextAgentStage finds the agent that t comes to before any gate, or returns -1.
func (t *Task) nextAgentStage() int {
	for n := t.Stage; n < len(t.Stages) && t.Plan.Stages[n].Kind != GateStage; n++ {
		if t.Plan.Stages[n].HasAgent() {
			return n
		}
	}
	return -1
}
