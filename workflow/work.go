package workflow

import (
	"cmp"
	"slices"
	"strings"
)

// work starts the step that t's route has next.
func (s *step) work(t *Task) {
	t.rebuild()
	r, stage, ticket := s.run, t.CurrentStage(), s.ticket(t)
	t.Job = &Job{ID: ticket.Job, Kind: Stepping, Role: t.role()}
	work := Work{
		Ticket: ticket, Site: s.site(t), Stage: stage.Name,
		Branch: t.Branch, Head: t.Head.Commit, Baseline: t.Baseline, Shared: r.Plan.Shared,
		Replace: t.Placeholder, Unpushed: t.Unpushed,
		AlwaysCommit: t.Job.Role == Doer || stage.Kind == RunStage && t.Stage == 0,
		Message:      s.message(t, t.Round+1, t.Plan.Title),
		Resolver:     s.resolverTurn(t, []*Task{t}, ""),
		Snapshot:     s.snapshotName(t.Plan.stem()),
		Files:        t.filesFor(t.Job.Role), KeepsFiles: t.Job.Role != "" || t.commandFollows(),
	}
	if t.folds() && t.Job.Role != Lead {
		work.Replace = cmp.Or(t.LastRound, t.Placeholder)
	}
	if stage.Kind == RunStage {
		work.Command, work.Feedback = stage.Text, t.allFeedback()
		work.Verifies, work.Guards, work.Undo = stage.Verifies, stage.Guards, t.Unfinished
	} else {
		t.Job.Session = t.sessionKey(t.Stage, t.Job.Role)
		work.Turn = s.turn(t)
	}
	s.emit(work)
}

// folds reports whether the coming round was asked to go into the last commit.
func (t *Task) folds() bool {
	return slices.ContainsFunc(t.Requests, func(r Request) bool { return r.Fold && r.To == "" })
}

// sessionKey names the conversation of a role in a stage. Prompt stages with the same agent
// share one, so a later stage knows what an earlier one did.
func (t *Task) sessionKey(stage int, role Role) string {
	if role == Doer {
		return string(role) + ":" + t.Plan.Stages[stage].Agent.Name
	}
	return string(role) + ":" + t.Plan.Stages[stage].Name
}

func (stage *Stage) agentFor(role Role) Agent {
	if role == Lead {
		return stage.Lead
	}
	return stage.Agent
}

func (s *step) turn(t *Task) *Turn {
	turn := &Turn{
		Role: t.Job.Role, Agent: t.CurrentStage().agentFor(t.Job.Role), AsksFirst: t.Plan.AsksFirst,
		Session: t.Sessions[t.Job.Session], Criteria: len(t.Plan.Criteria), Allowance: s.run.allowance(t),
	}
	fresh := turn.Session.ID == "" || !turn.Session.Proven && !t.Stages[t.Stage].Briefed
	turn.Prompt = s.run.stepPrompt(t, turn.Role, fresh)
	if turn.Session.ID != "" {
		turn.Story = s.run.story(t, turn.Role)
	}
	for _, note := range t.Notes {
		turn.Notes = append(turn.Notes, note.ID)
		if note.Form != nil && note.Form.Kind.Live() {
			turn.Answered = append(turn.Answered, note.Form)
		}
	}
	return turn
}

func (t *Task) allFeedback() string {
	var texts []string
	for _, request := range t.Requests {
		if request.Text != "" {
			texts = append(texts, request.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}
