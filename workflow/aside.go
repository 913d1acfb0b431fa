package workflow

import (
	"cmp"
	"slices"

	"sluice/workflow/command"
)

// defaultLogLines is how much /logs shows unless told.
const defaultLogLines = 50

func (s *step) hasLog(t *Task, _ Order) *refusal {
	if !t.Started() {
		return refuse("task %d has not run, so it has no log.", t.ID).try(command.Command{Name: command.Status})
	}
	return nil
}

func (s *step) showLogs(t *Task, o Order) {
	s.emit(ShowLogs{o.Origin.Thread, s.subject(t), cmp.Or(o.Command.Lines, defaultLogLines)})
}

// consult starts a read-only agent beside t.
func (s *step) consult(t *Task, o Order, turn Turn) {
	ticket := s.ticket(t)
	t.Asides = append(t.Asides, Aside{Job: ticket.Job, Role: turn.Role, Thread: o.Origin.Thread, For: o.Origin.By, Epoch: t.Epoch})
	s.emit(Consult{ticket, s.site(t), turn, t.Branch, t.Head.Commit})
}

func (s *step) canAsk(t *Task, _ Order) *refusal {
	switch {
	case s.run.Ended():
		return refuse("This run is over, and its agents' sessions are gone. To start another, comment on #%d.", s.issue.Number).
			try(command.Command{Name: command.Submit})
	case !t.Started():
		return refuse("task %d has not run, so there is no agent to ask.", t.ID).try(command.Command{Name: command.Status})
	}
	return nil
}

// ask talks to a copy of the session that feedback would go to.
func (s *step) ask(t *Task, o Order) {
	turn := Turn{Role: Talker, Agent: t.Plan.Agent}
	if n := t.feedbackStage(); t.Plan.Stages[n].hasAgent() {
		role := map[StageKind]Role{PromptStage: Doer, LoopStage: Lead}[t.Plan.Stages[n].Kind]
		turn.Agent, turn.Session = t.Plan.Stages[n].agentFor(role), t.Sessions[t.sessionKey(n, role)]
	}
	turn.Prompt = s.run.talkerPrompt(t, turn.Session.ID == "", Remark{o.Origin.By, o.Command.Message})
	s.consult(t, o, turn)
}

// stopReplies ends the replies to /ask that a /stop means, and reports whether there were any.
func (s *step) stopReplies(o Order) (stopped bool) {
	c := o.Command
	for _, t := range s.run.Tasks {
		for n, aside := range t.Asides {
			meant := len(c.IDs) == 0 && aside.Thread == o.Origin.Thread || c.Selector == "" && slices.Equal(c.IDs, []int{int(t.ID)})
			if meant && !c.Workflow && !aside.Killed && (aside.Role == Talker || t.held()) {
				t.Asides[n].Killed, stopped = true, true
				s.emit(Signal{Ticket: Ticket{s.subject(t), aside.Job}})
			}
		}
	}
	return stopped
}

func (s *step) canArbitrate(t *Task, o Order) *refusal {
	switch {
	case !t.held():
		return s.unfit(o, t, "and the arbiter looks only at tasks that are on hold")
	case !t.Started() || t.Hold.needsApprover():
		return s.unfit(o, t, "which no attempt of its own caused, so the arbiter has nothing to read")
	case slices.ContainsFunc(t.Plan.Stages, func(stage Stage) bool { return stage.Kind == LoopStage }):
		instruct := s.on(o, t, command.Continue)[0]
		instruct.Message = "YOUR INSTRUCTION"
		return refuse("task %d is a loop, and the arbiter takes no loops: they have their own lead.", t.ID).try(instruct)
	case slices.ContainsFunc(t.Asides, func(a Aside) bool { return a.Role == Arbiter && a.Epoch == t.Epoch && !a.Killed }):
		return refuse("the arbiter is already reading task %d. Its proposal will be posted here.", t.ID).try(s.on(o, t, command.Logs)...)
	}
	return nil
}

func (s *step) arbitrate(t *Task, o Order) {
	s.consult(t, o, Turn{Role: Arbiter, Agent: t.Plan.Agent, Prompt: t.arbiterPrompt()})
}

func (e Consulted) apply(s *step) {
	t := s.task(e.Subject)
	if t == nil {
		return
	}
	at := slices.IndexFunc(t.Asides, func(a Aside) bool { return a.Job == e.Job })
	if at < 0 {
		return
	}
	aside := t.Asides[at]
	t.Asides, t.Cost = slices.Delete(t.Asides, at, at+1), t.Cost.Plus(e.Cost)
	o := Order{Origin: Origin{Thread: aside.Thread, By: aside.For}}
	reply := AgentReply{Subject: e.Subject, Thread: aside.Thread, To: aside.For, Role: aside.Role, Text: e.Text}
	switch {
	case aside.Killed, aside.Role == Arbiter && aside.Epoch != t.Epoch: // nobody waits for it any more
	case e.Failure != nil:
		s.reply(o.Origin, refuse("the agent gave no reply. %s", e.Failure.Cause).try(s.on(o, t, command.Logs)...))
	case e.Text == "":
		s.reply(o.Origin, refuse("the agent ended its turn without a word.").try(s.on(o, t, command.Logs)...))
	case aside.Role == Arbiter:
		t.Proposals = append(t.Proposals, Proposal{Text: e.Text, Epoch: t.Epoch, At: s.now})
		reply.Apply = s.on(o, t, command.Apply)[0].String()
		s.emit(reply)
	default:
		s.emit(reply)
	}
}

// proposal returns the arbiter's latest proposal for t's present hold, or nil.
func (t *Task) proposal() *Proposal {
	if last := len(t.Proposals) - 1; last >= 0 && t.held() && t.Proposals[last].Epoch == t.Epoch {
		return &t.Proposals[last]
	}
	return nil
}

func (s *step) canApply(t *Task, o Order) *refusal {
	switch proposal := t.proposal(); {
	case !t.held():
		return s.unfit(o, t, "so there is no proposal to apply")
	case proposal == nil:
		return refuse("the arbiter has made no proposal for this hold of task %d.", t.ID).try(s.on(o, t, command.Arbiter, command.Continue)...)
	case o.Origin.At.Before(proposal.At):
		return refuse("You wrote that before the arbiter's latest proposal arrived. Read it first.").try(s.on(o, t, command.Apply)...)
	}
	return nil
}

func (s *step) applyProposal(t *Task, o Order) {
	proposal := t.proposal()
	proposal.AppliedBy = o.Origin.By
	if o.Command.Message != "" {
		o.Command.Message = "\n\n" + o.Command.Message
	}
	o.Command.Message = proposal.Text + o.Command.Message
	s.resume(t, o)
}
