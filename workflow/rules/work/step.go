package work

import (
	"cmp"

	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/prompt"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/state"
)

// startWork starts the step that t's route has next.
func startWork(s *step.Step, t *state.Task) {
	rebuild(t)
	stage, agent := t.CurrentStage(), state.JobAgent{Role: t.Role()}
	work := job.Work{
		Ticket: s.Ticket(t), Environment: s.Environment(t), Stage: stage.Name,
		Branch: t.Workspace.Branch, Head: t.Work.Head.Commit, Baseline: t.Work.Baseline, Shared: t.Shares(),
		Replace: t.Work.Placeholder, Unpushed: t.Work.Unpushed,
		AlwaysCommit: agent.Role == workflow.Doer || stage.Kind == plan.RunStage && t.Route.At == 0,
		Message:      s.Message(t, t.Route.Round+1, t.Plan.Title),
		Resolver:     s.ResolverTurn(t, []*state.Task{t}, ""),
		Snapshot:     s.SnapshotName(t.Plan.Stem()),
		Files:        t.FilesFor(agent.Role), KeepsFiles: agent.Role != "" || t.CommandFollows(),
	}
	if t.Folds() && agent.Role != workflow.Lead {
		work.Replace = cmp.Or(t.Work.LastRound, t.Work.Placeholder)
	}
	if stage.Kind == plan.RunStage {
		work.Command, work.Feedback = stage.Text, t.AllFeedback()
		work.Verifies, work.Guards, work.Undo = stage.Verifies, stage.Guards, t.Work.Unfinished
	} else {
		agent.Session = t.SessionKey(t.Route.At, agent.Role)
		work.Turn = turn(s, t, agent)
	}
	s.StartJob(work).JobAgent = agent
}

func turn(s *step.Step, t *state.Task, agent state.JobAgent) *job.Turn {
	turn := &job.Turn{
		Role: agent.Role, Agent: t.CurrentStage().AgentFor(agent.Role), AsksFirst: t.Plan.AsksFirst,
		Session: t.Agent.Sessions[agent.Session], Criteria: len(t.Plan.Criteria), Allowance: s.Run.Allowance(t),
	}
	fresh := turn.Session.ID == "" || !turn.Session.Proven && !t.Route.Stages[t.Route.At].Briefed
	turn.Prompt = prompt.Step(s.Run, t, turn.Role, fresh)
	if turn.Session.ID != "" {
		turn.FullPrompt = prompt.Full(s.Run, t, turn.Role)
	}
	for _, note := range t.Agent.Instructions {
		turn.Instructions = append(turn.Instructions, note.ID)
		if note.Form != nil && note.Form.Kind.Live() {
			turn.Answered = append(turn.Answered, note.Form)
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

func OnDelayed(s *step.Step, e job.Delayed) {
	if job := s.Issue.Jobs.Find(e.Ticket); job != nil && s.Enter(e.Subject.Run) {
		job.Delayed = !e.Over
	}
}

// PauseDelayed pauses at once the tasks that have no place, since no step is under way to be finished.
func PauseDelayed(s *step.Step) {
	for _, t := range s.Run.Tasks {
		if t.Halting() && s.Run.AwaitsWorker(t) {
			task.Interrupt(s, t)
		}
	}
}

// OnSpending stops the agents that share a budget, since each was allowed all that was left of it.
func OnSpending(s *step.Step, e job.Spending) {
	t := s.Task(e.Subject)
	if t == nil || t.Job() == nil || t.Job().Job != e.Job || e.Cost.Tokens < t.Job().Spent.Tokens {
		return
	}
	t.Job().Spent = e.Cost
	if !s.Run.Balance().Empty() {
		return
	}
	for _, u := range s.Run.Tasks {
		if u.Job() != nil && u.Job().Role != "" && !u.Job().Exhausted {
			u.Job().Exhausted = true
			s.Emit(job.Signal{Ticket: u.Job().Ticket, Exhausted: true})
		}
	}
}
