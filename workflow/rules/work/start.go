// Package work starts the jobs on a task's own branch, and takes their outcomes: making the branch, running a
// step, updating it and rolling it back.
package work

import (
	"cmp"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/mention"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// AdmitsNew reports whether a task that has not started may start.
func AdmitsNew(r *state.Run, t *state.Task) bool {
	if r.OnPersonsPull() {
		return r.Halt == "" && r.Hold == nil && r.IsNext(t)
	} else if t.FollowsUp() {
		return r.Halt == "" && r.Hold == nil && (r.UpdateMayStart() || r.OwnDecided() && r.BranchIsFree())
	}
	// A hold on the integration branch alone leaves the tasks free to go on.
	held := r.Hold != nil && (r.Integration.Start == "" || r.Hold.Reason == workflow.BaseRewritten) || r.Hold.NeedsApprover()
	return r.Position.MayStart && r.Decision == nil && r.Halt == "" && !held
}

// StartTasks starts as many tasks as the workflow may have at work, those that have already started first.
func StartTasks(s *step.Step) {
	r := s.Run
	waiting := lists.Keep(r.Tasks, func(t *state.Task) bool {
		return t.State() == state.Queued && t.Job() == nil && !r.AwaitsUpdate(t) && !r.ReadsIssueFor(t) &&
			(t.Started() && len(t.Work.Rollbacks) == 0 || !t.Started() && AdmitsNew(r, t))
	})
	if len(waiting) == 0 || r.Ended() || r.Pending != nil {
		return
	}
	if r.Integration.Start == "" && !r.OnPersonsPull() {
		run.Begin(s)
		return
	}
	room := r.Plan.MaxConcurrency
	if waiting[0].OnIntegration() && !r.LandsMore() {
		room = 1
	}
	room -= len(lists.Keep(r.Tasks, func(t *state.Task) bool { return t.Job() != nil && t.Job().Kind != job.KindFor[job.RollBack]() }))
	waiting = append(lists.Keep(waiting, (*state.Task).Started), lists.Keep(waiting, func(t *state.Task) bool { return !t.Started() })...)
	for _, t := range lists.First(waiting, max(0, room)) {
		task.SetStatus(s, t, state.StatusWorking)
		switch barred := barredByRules(r, t); {
		case barred != nil:
			task.Hold(s, t, barred)
		case t.Started() && t.Work.UpdateDue && !t.PushesFirst():
			startTaskUpdate(s, t)
		case t.Started() && adopts(s, t):
		case t.Started() && t.Role() != "" && r.Exhausted(t):
			task.Hold(s, t, r.BudgetHold(t))
			defer StartTasks(s) // it has taken up no room
		case t.Started():
			work, agent := NextStep(s, t)
			s.StartJob(work).JobAgent = agent
		case r.OnPersonsPull():
			mention.StartRead(s, t)
		default:
			startPrepare(s, t)
		}
	}
}

// Unblock queues the tasks whose whole upstream is decided.
func Unblock(s *step.Step) {
	s.Run.MarkCleared()
	for _, t := range s.Run.Tasks {
		if t.State() == state.Blocked && s.Run.Unblocked(t) {
			task.SetStatus(s, t, state.StatusQueued)
		}
	}
}

// NextStep returns the job for the step that t's route has next.
func NextStep(s *step.Step, t *state.Task) (job.Work, state.JobAgent) {
	rebuild(t)
	work, agent := stepOf(s, t)
	if agent.Role.Authors() {
		catchUpOnIssue(s, t)
		work.Turn = turnFor(s, t, agent)
	}
	return work, agent
}

// stepOf is [NextStep] without what an author is told.
func stepOf(s *step.Step, t *state.Task) (job.Work, state.JobAgent) {
	stage, agent := t.CurrentStage(), state.JobAgent{Role: t.Role()}
	work := job.Work{
		Ticket: s.Ticket(t), Environment: s.Environment(t), Stage: stage.Name,
		Branch: t.Workspace.Branch, Head: t.Work.Head.Commit, Baseline: t.Work.Baseline, Shared: t.Shares(),
		Inherits: t.OnIntegration() || t.Mention != nil,
		Replace:  t.Work.Placeholder, Unpushed: t.Work.Unpushed, CI: s.Run.CIGuard(t),
		AlwaysCommit: t.Mention == nil && (agent.Role == workflow.Doer || stage.Kind == plan.RunStage && t.Route.At == 0),
		Message:      s.RoundMessage(t),
		Resolver:     s.ResolverTurn(t, []*state.Task{t}, ""),
		Snapshot:     s.SnapshotName(t.Plan.Stem()),
		Files:        t.FilesFor(agent.Role), KeepsFiles: agent.Role.Authors() || agent.Role == "" && t.CommandFollows(),
	}
	work.Message.SkipsCI = t.Mention != nil // CI is for the person's branch
	if t.Folds() && agent.Role != workflow.Lead {
		work.Replace = cmp.Or(t.Work.LastRound, t.Work.Placeholder)
	}
	switch stage.Kind {
	case plan.RunStage:
		work.Command, work.Feedback = stage.Text, prompt.AllFeedback(t)
		work.Verifies, work.Guards, work.Undo = stage.Verifies, stage.Guards, t.Work.Unfinished
	case plan.ReviewStage:
		work.Turn, agent.Reviewer = reviewTurn(s, t), stage.Agent.Name
	default:
		agent.Session, work.Turn = t.SessionKey(t.Route.At, agent.Role), &job.Turn{Role: agent.Role, Agent: stage.AgentFor(agent.Role)}
	}
	return work, agent
}

func turnFor(s *step.Step, t *state.Task, agent state.JobAgent) *job.Turn {
	turn := &job.Turn{
		Role: agent.Role, Agent: t.CurrentStage().AgentFor(agent.Role), AsksFirst: t.Plan.AsksFirst,
		Session: t.Agent.Sessions[agent.Session], Criteria: len(t.Plan.Criteria), Allowance: s.Run.Allowance(t),
	}
	turn.Threads = lists.Map(t.Feedback.Threads, func(thread workflow.ReviewThread) int64 { return thread.Comment })
	fresh := turn.Session.ID == "" || !turn.Session.Proven && !t.Route.Stages[t.Route.At].Briefed
	turn.Prompt = prompt.Step(s.Run, t, turn.Role, fresh)
	if turn.Session.ID != "" {
		turn.FullPrompt = prompt.Full(s.Run, t, turn.Role)
	}
	for _, instruction := range t.Agent.Instructions {
		turn.Instructions = append(turn.Instructions, instruction.ID)
		if instruction.Form != nil && instruction.Form.Kind.Live() {
			turn.Answered = append(turn.Answered, instruction.Form)
		}
	}
	return turn
}

// rebuild takes t back to the first of the commands whose output the coming one would get, if
// somebody else has changed the branch since. That output is of other files.
func rebuild(t *state.Task) {
	if t.Role() != "" || t.FilesFor("") == "" || t.Work.Head.Commit == t.Route.Stages[t.Route.At-1].Commit || t.Work.Head.Commit == t.Work.LastRound {
		return
	}
	for t.FilesFor("") != "" {
		t.Route.At--
		t.Route.Stages[t.Route.At].Result, t.Route.Stages[t.Route.At].Files = "", ""
	}
}

// OnDelayed records whether a job waits for a worker.
func OnDelayed(s *step.Step, e job.Delayed) {
	if j := s.Issue.Jobs.Find(e.Ticket); j != nil && s.Enter(e.Subject.Run) {
		j.Delayed = !e.Over
	}
}

// PauseDelayed pauses at once the tasks that have no worker, since no step is under way to be finished.
func PauseDelayed(s *step.Step) {
	for _, t := range s.Run.Tasks {
		if t.Halting() && s.Run.AwaitsWorker(t) {
			task.Interrupt(s, t)
		}
	}
}

// OnSpending stops the agents that share a budget, since each was allowed all that was left of it.
func OnSpending(s *step.Step, e job.Spending) {
	j := s.Issue.Jobs.Find(e.Ticket)
	if s.Task(e.Subject) == nil || j == nil || e.Cost.Tokens < j.Spent.Tokens {
		return
	}
	j.Spent = e.Cost
	exhaust := func(j *state.Job) {
		if j != nil && j.Role != "" && !j.Exhausted {
			j.Exhausted = true
			s.Emit(job.Signal{Ticket: j.Ticket, Exhausted: true})
		}
	}
	empty := s.Run.Balance().Empty()
	for _, t := range s.Run.Tasks {
		if empty {
			exhaust(t.Job())
		}
		if t.AheadJob() != nil && workflow.UsedUp(s.Run.AheadAllowance(t)) {
			exhaust(t.AheadJob())
		}
	}
}
