package commands

import (
	"cmp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/event"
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
	if !t.HasLog() {
		return step.Refuse("Task %d has not run, so it has no log.", t.ID).Try(step.ShowStatus)
	}
	return nil
}

func showLogs(s *step.Step, t *state.Task, inv workflow.Invocation) {
	s.Emit(effect.ShowLogs{Thread: inv.Origin.Thread, Subject: s.Run.Subject(t), Lines: cmp.Or(inv.Command.Lines, defaultLogLines)})
}

func canAsk(s *step.Step, t *state.Task, _ workflow.Invocation) *step.Refusal {
	switch {
	case s.Run.Ended():
		return step.Refuse("This run is over, and its agents' sessions are gone. To start another, comment on #%d.", s.Issue.Number).
			Try(step.Submit)
	case !t.Started():
		return step.Refuse("Task %d has not started, so there is no agent to ask.", t.ID).Try(step.ShowStatus)
	}
	return s.CheckBudget(t)
}

// ask talks to a copy of the session that feedback would go to.
func ask(s *step.Step, t *state.Task, inv workflow.Invocation) {
	turn := job.Turn{Role: workflow.Talker, Agent: t.Plan.Agent}
	if n := t.FeedbackStage(); t.Plan.Stages[n].HasAgent() {
		role := map[plan.StageKind]workflow.Role{plan.PromptStage: workflow.Doer, plan.LoopStage: workflow.Lead}[t.Plan.Stages[n].Kind]
		turn.Agent, turn.Session = t.Plan.Stages[n].AgentFor(role), t.Agent.Sessions[t.SessionKey(n, role)]
	}
	question := workflow.Remark{By: inv.Origin.By, Text: prompt.InThread(inv.Command.Message, inv.InThreads()), Node: inv.Origin.Node}
	turn.Prompt = prompt.Question(s.Run, t, turn.Session.ID == "", question)
	if turn.Session.ID != "" {
		turn.FullPrompt = prompt.Question(s.Run, t, true, question)
	}
	task.Consult(s, t, inv, turn)
}

func stopReplies(s *step.Step, inv workflow.Invocation) {
	for _, j := range readersMeant(s, inv) {
		s.Kill(j)
	}
}

// OnConsulted posts an agent's answer to /ask, or the arbiter's proposal.
func OnConsulted(s *step.Step, t *state.Task, j *state.Job, e job.Consulted) {
	if j.Role == workflow.Reviewer {
		onReviewed(s, t, j, e)
		return
	}
	asker := workflow.Origin{Thread: j.Asker.Thread, Under: j.Asker.Under, By: j.Asker.By}
	reply := effect.AgentReply{Subject: e.Subject, Thread: asker.Thread, Under: asker.Under, To: asker.By, Role: j.Role, Text: e.Text}
	t.Output.Unfetched = workflow.Unfetched(t.Output.Unfetched, e.Fetches...)
	if e.Afresh && !j.Killed && e.Failure == nil && e.Text != "" {
		s.Reply(asker, step.Refuse("The session of task %d could not be continued, so the answer comes from a new one that was told the task.", t.ID))
	}
	switch {
	case j.Killed: // nobody waits for it any more
	case e.Failure != nil:
		s.Reply(asker, step.Refuse("The agent gave no reply. %s", e.Failure.Cause).Try(s.CommandsFor(t, command.Logs)...))
	case e.Text == "":
		s.Reply(asker, step.Refuse("The agent ended its turn without a word.").Try(s.CommandsFor(t, command.Logs)...))
	case j.Role == workflow.Arbiter:
		t.Feedback.Proposals = append(t.Feedback.Proposals, state.Proposal{Text: e.Text, Epoch: t.Epoch, At: s.Now})
		apply, _ := spelledFor(shownIn(s, asker.Thread), s.CommandFor(t, command.Apply, ""))
		reply.Apply = apply.String()
		s.Emit(reply)
	default:
		s.Emit(reply)
	}
}

// readersMeant returns the replies to /ask and /review, and the arbiters, that a /stop means rather than any work.
func readersMeant(s *step.Step, inv workflow.Invocation) state.Jobs {
	r, c := s.Run, inv.Command
	return r.Jobs(func(j *state.Job) bool {
		switch t := r.Task(j.Subject.Task); {
		case !j.Consults() || c.Workflow || j.Killed:
			return false
		case len(c.IDs) > 0:
			return c.Selector == "" && slices.Equal(c.IDs, []int{int(j.Subject.Task)})
		case j.Role == workflow.Arbiter && j.Asker.Thread != t.Workspace.Pull.Number && slices.ContainsFunc(r.Tasks, (*state.Task).Busy):
			return false // here a bare /stop means the workflow, and the arbiter may have started unasked
		}
		return j.Asker.Thread == inv.Origin.Thread
	})
}

func canApply(s *step.Step, t *state.Task, inv workflow.Invocation) *step.Refusal {
	switch proposal := t.Proposal(); {
	case !t.Held():
		return s.RefuseInState(t, "so there is no proposal to apply")
	case proposal == nil:
		return step.Refuse("The arbiter has made no proposal for this hold of task %d.", t.ID).Try(s.CommandsFor(t, command.Arbiter, command.Continue)...)
	case inv.Origin.At.Before(proposal.At):
		return step.Refuse("You wrote that before the arbiter's latest proposal arrived. Read it first.").Try(s.CommandsFor(t, command.Apply)...)
	}
	return nil
}

func applyProposal(s *step.Step, t *state.Task, inv workflow.Invocation) {
	proposal := t.Proposal()
	proposal.AppliedBy = inv.Origin.By
	inv.Command.Message = strings.TrimSpace(proposal.Text + "\n\n" + inv.Command.Message)
	ContinueTask(s, t, inv)
}

// keptDrafts is how many plans /submit --plan can still take: it takes the one that its author saw.
const keptDrafts = 3

// OnPlanAsked starts the planner, and abandons one that is still at work.
func OnPlanAsked(s *step.Step, e event.PlanAsked) {
	i, o := s.Issue, e.Origin
	if !s.Admit(o) {
		return
	}
	if e.AsTask == nil {
		s.Emit(effect.Report{To: o.By, Faults: e.Faults, DryRun: true})
		return
	}
	s.Abandon(s.Issue.PlannerJob())
	i.Planning.Asked++
	only := e.AsTask.Tasks[0]
	j := s.StartJob(job.WritePlan{
		Ticket: job.Ticket{Subject: i.PlannerSubject(), Job: job.ID(i.Planning.Asked)}, BaseRef: e.AsTask.BaseRef, Settings: e.Settings,
		Environment: job.Environment{AllowHosts: e.AsTask.Policy.AllowHosts, Timeout: only.Timeout},
		Turn:        job.Turn{Role: workflow.Planner, Agent: only.Agent, Allowance: e.AsTask.Budget, Prompt: prompt.Planner(e, i.Planning.Drafts)},
	})
	j.Role, j.Asker = workflow.Planner, state.Asker{Thread: i.Number, By: o.By}
	s.TellOfGaps(o, e.Comments)
	s.Acknowledge(o)
}

// stopsPlanner reports whether a command means the planner: a bare /stop with no run to stop.
func stopsPlanner(s *step.Step, inv workflow.Invocation) bool {
	return inv.Command.Name == command.Stop && s.Issue.PlannerJob() != nil && (s.Run == nil || s.Run.Decision != nil)
}

// OnPlanWritten posts the plan, and keeps it for /submit --plan.
func OnPlanWritten(s *step.Step, j *state.Job, e job.PlanWritten) {
	if e.Failure != nil {
		again := command.Command{Name: command.Plan}
		s.Emit(effect.Reply{Thread: j.Asker.Thread, To: j.Asker.By, Text: "There is no plan. " + e.Failure.Cause, Try: []string{again.String()}})
		return
	}
	p := &s.Issue.Planning
	draft := plan.Draft{Number: p.Asked, YAML: e.YAML}
	p.Drafts = lists.AppendLast(p.Drafts, draft, keptDrafts)
	s.Emit(effect.PlanNotice{To: j.Asker.By, Draft: draft, Plan: e.Plan, Summary: e.Summary, Cost: e.Cost})
}
