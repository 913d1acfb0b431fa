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
		return refuse("task %d has not run, so it has no log.", t.ID).try(showStatus)
	}
	return nil
}

func (s *step) showLogs(t *Task, o Order) {
	s.emit(ShowLogs{o.Origin.Thread, s.run.Subject(t), cmp.Or(o.Command.Lines, defaultLogLines)})
}

// consult starts a read-only agent beside t.
func (s *step) consult(t *Task, o Order, turn Turn) {
	ticket := s.ticket(t)
	turn.Allowance = s.run.allowance(t)
	t.Asides = append(t.Asides, Aside{Job: ticket.Job, Role: turn.Role, Thread: o.Origin.Thread, For: o.Origin.By, Session: turn.Session.Blob})
	s.emit(Consult{ticket, s.site(t), turn, t.Branch, t.Head.Commit})
}

func (s *step) canAsk(t *Task, _ Order) *refusal {
	switch {
	case s.run.Ended():
		return refuse("This run is over, and its agents' sessions are gone. To start another, comment on #%d.", s.issue.Number).
			try(command.Command{Name: command.Submit})
	case !t.Started():
		return refuse("task %d has not run, so there is no agent to ask.", t.ID).try(showStatus)
	}
	return s.canPay(t)
}

// ask talks to a copy of the session that feedback would go to.
func (s *step) ask(t *Task, o Order) {
	turn := Turn{Role: Talker, Agent: t.Plan.Agent}
	if n := t.feedbackStage(); t.Plan.Stages[n].HasAgent() {
		role := map[StageKind]Role{PromptStage: Doer, LoopStage: Lead}[t.Plan.Stages[n].Kind]
		turn.Agent, turn.Session = t.Plan.Stages[n].agentFor(role), t.Sessions[t.sessionKey(n, role)]
	}
	question := Remark{o.Origin.By, o.Command.Message}
	turn.Prompt = s.run.talkerPrompt(t, turn.Session.ID == "", question)
	if turn.Session.ID != "" {
		turn.Story = s.run.talkerPrompt(t, true, question)
	}
	s.consult(t, o, turn)
}

// stoppedBy picks the replies to /ask, and the arbiters, of t that a /stop means rather than any work.
func (s *step) stoppedBy(o Order, t *Task) func(Aside) bool {
	c := o.Command
	return func(aside Aside) bool {
		switch {
		case c.Workflow || aside.Killed:
			return false
		case len(c.IDs) > 0:
			return c.Selector == "" && slices.Equal(c.IDs, []int{int(t.ID)})
		case aside.Role == Arbiter && aside.Thread != t.Pull.Number && slices.ContainsFunc(s.run.Tasks, (*Task).busy):
			return false // here a bare /stop means the workflow, and the arbiter may have started unasked
		}
		return aside.Thread == o.Origin.Thread
	}
}

func (s *step) stopsReplies(o Order) bool {
	return slices.ContainsFunc(s.run.Tasks, func(t *Task) bool { return slices.ContainsFunc(t.Asides, s.stoppedBy(o, t)) })
}

func (s *step) stopReplies(o Order) {
	for _, t := range s.run.Tasks {
		s.stopAsides(t, s.stoppedBy(o, t))
	}
}

func (s *step) stopAsides(t *Task, meant func(Aside) bool) {
	for n, aside := range t.Asides {
		if !aside.Killed && meant(aside) {
			t.Asides[n].Killed = true
			s.kill(t, aside.Job)
		}
	}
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
	asker := Origin{Thread: aside.Thread, By: aside.For}
	reply := AgentReply{Subject: e.Subject, Thread: aside.Thread, To: aside.For, Role: aside.Role, Text: e.Text}
	if e.Afresh && !aside.Killed && e.Failure == nil && e.Text != "" {
		s.reply(asker, refuse("The session of task %d could not be continued, so the answer comes from a new one that was told the task.", t.ID))
	}
	switch {
	case aside.Killed: // nobody waits for it any more
	case e.Failure != nil:
		s.reply(asker, refuse("the agent gave no reply. %s", e.Failure.Cause).try(s.on(t, command.Logs)...))
	case e.Text == "":
		s.reply(asker, refuse("the agent ended its turn without a word.").try(s.on(t, command.Logs)...))
	case aside.Role == Arbiter:
		t.Proposals = append(t.Proposals, Proposal{Text: e.Text, Epoch: t.Epoch, At: s.now})
		apply, _ := spelledFor(s.shownIn(aside.Thread), s.on(t, command.Apply)[0])
		reply.Apply = apply.String()
		s.emit(reply)
	default:
		s.emit(reply)
	}
}
