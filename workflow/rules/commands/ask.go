package commands

import (
	"cmp"
	"slices"
	"strings"

	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// defaultLogLines is how much /logs shows unless told.
const defaultLogLines = 50

func hasLog(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	if !t.Started() {
		return step.Refuse("Task %d has not run, so it has no log.", t.ID).Try(step.ShowStatus)
	}
	return nil
}

func showLogs(s *step.Step, t *state.Task, o workflow.Invocation) {
	s.Emit(effect.ShowLogs{Thread: o.Origin.Thread, Subject: s.Run.Subject(t), Lines: cmp.Or(o.Command.Lines, defaultLogLines)})
}

func canAsk(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	switch {
	case s.Run.Ended():
		return step.Refuse("This run is over, and its agents' sessions are gone. To start another, comment on #%d.", s.Issue.Number).
			Try(command.Command{Name: command.Submit})
	case !t.Started():
		return step.Refuse("Task %d has not run, so there is no agent to ask.", t.ID).Try(step.ShowStatus)
	}
	return s.CheckBudget(t)
}

// ask talks to a copy of the session that feedback would go to.
func ask(s *step.Step, t *state.Task, o workflow.Invocation) {
	turn := job.Turn{Role: workflow.Talker, Agent: t.Plan.Agent}
	if n := t.FeedbackStage(); t.Plan.Stages[n].HasAgent() {
		role := map[plan.StageKind]workflow.Role{plan.PromptStage: workflow.Doer, plan.LoopStage: workflow.Lead}[t.Plan.Stages[n].Kind]
		turn.Agent, turn.Session = t.Plan.Stages[n].AgentFor(role), t.Agent.Sessions[t.SessionKey(n, role)]
	}
	question := workflow.Remark{By: o.Origin.By, Text: o.Command.Message}
	turn.Prompt = prompt.Question(s.Run, t, turn.Session.ID == "", question)
	if turn.Session.ID != "" {
		turn.FullPrompt = prompt.Question(s.Run, t, true, question)
	}
	task.Consult(s, t, o, turn)
}

func stopReplies(s *step.Step, o workflow.Invocation) {
	for _, job := range readersMeant(s, o) {
		s.Kill(job)
	}
}

func OnConsulted(s *step.Step, t *state.Task, job *state.Job, e job.Consulted) {
	asker := workflow.Origin{Thread: job.Asker.Thread, By: job.Asker.By}
	reply := effect.AgentReply{Subject: e.Subject, Thread: asker.Thread, To: asker.By, Role: job.Role, Text: e.Text}
	if e.Afresh && !job.Killed && e.Failure == nil && e.Text != "" {
		s.Reply(asker, step.Refuse("The session of task %d could not be continued, so the answer comes from a new one that was told the task.", t.ID))
	}
	switch {
	case job.Killed: // nobody waits for it any more
	case e.Failure != nil:
		s.Reply(asker, step.Refuse("The agent gave no reply. %s", e.Failure.Cause).Try(s.CommandsFor(t, command.Logs)...))
	case e.Text == "":
		s.Reply(asker, step.Refuse("The agent ended its turn without a word.").Try(s.CommandsFor(t, command.Logs)...))
	case job.Role == workflow.Arbiter:
		t.Feedback.Proposals = append(t.Feedback.Proposals, state.Proposal{Text: e.Text, Epoch: t.Epoch, At: s.Now})
		apply, _ := spelledFor(shownIn(s, asker.Thread), s.CommandsFor(t, command.Apply)[0])
		reply.Apply = apply.String()
		s.Emit(reply)
	default:
		s.Emit(reply)
	}
}

// readersMeant returns the replies to /ask, and the arbiters, that a /stop means rather than any work.
func readersMeant(s *step.Step, o workflow.Invocation) state.Jobs {
	r, c := s.Run, o.Command
	return r.Jobs(func(job *state.Job) bool {
		switch t := r.Task(job.Subject.Task); {
		case !job.Role.ReadOnly() || c.Workflow || job.Killed:
			return false
		case len(c.IDs) > 0:
			return c.Selector == "" && slices.Equal(c.IDs, []int{int(t.ID)})
		case job.Role == workflow.Arbiter && job.Asker.Thread != t.Workspace.Pull.Number && slices.ContainsFunc(r.Tasks, (*state.Task).Busy):
			return false // here a bare /stop means the workflow, and the arbiter may have started unasked
		}
		return job.Asker.Thread == o.Origin.Thread
	})
}

func canApply(s *step.Step, t *state.Task, o workflow.Invocation) *step.Refusal {
	switch proposal := t.Proposal(); {
	case !t.Held():
		return s.RefuseInState(t, "so there is no proposal to apply")
	case proposal == nil:
		return step.Refuse("The arbiter has made no proposal for this hold of task %d.", t.ID).Try(s.CommandsFor(t, command.Arbiter, command.Continue)...)
	case o.Origin.At.Before(proposal.At):
		return step.Refuse("You wrote that before the arbiter's latest proposal arrived. Read it first.").Try(s.CommandsFor(t, command.Apply)...)
	}
	return nil
}

func applyProposal(s *step.Step, t *state.Task, o workflow.Invocation) {
	proposal := t.Proposal()
	proposal.AppliedBy = o.Origin.By
	o.Command.Message = strings.TrimSpace(proposal.Text + "\n\n" + o.Command.Message)
	ContinueTask(s, t, o)
}
