package workflow

import "cmp"

// An undecided task takes the target branch into its own. Its baseline moves along, so that its diff stays its own.

// Refresh merges a new baseline into a task's branch, and has an agent resolve any conflict. For a
// task with a base branch, that is the branch with Pieces merged in. For an only task it is the target branch.
type Refresh struct {
	Ticket
	Site   Site   `json:"site"`
	Branch string `json:"branch"`
	Head   Commit `json:"head"` // as last seen; used only if the branch has been deleted
	Intake
	Base     string   `json:"base,omitzero"`
	Baseline Commit   `json:"baseline,omitzero"` // used only if Base has been deleted
	Pieces   []Commit `json:"pieces,omitzero"`
	Resolver Turn     `json:"resolver"`
	Message  Message  `json:"message"`
}

// Refreshed is the outcome of [Refresh]. With no head, clash or hold, it was stopped.
type Refreshed struct {
	Ticket
	Baseline Commit       `json:"baseline,omitzero"`
	Head     Commit       `json:"head,omitzero"`
	Changes  []FileChange `json:"changes,omitzero"`
	Taken    Taken        `json:"taken,omitzero"`
	Clash    *Clash       `json:"clash,omitzero"` // among Pieces
	Hold     *Hold        `json:"hold,omitzero"`
	Cost     Cost         `json:"cost,omitzero"`
}

func (Refresh) effect() {}

// refreshSoon makes an update the next thing that t does.
func (s *step) refreshSoon(t *Task) {
	t.Refreshing = true
	if t.State == Review || t.AwaitsPreview {
		s.advance(t)
	}
}

// pushesFirst reports whether t's next step takes up work that GitHub refused. That work has the
// old history, so after a move to a rewritten target it would bring back what was dropped.
func (t *Task) pushesFirst() bool {
	stage := t.CurrentStage()
	return t.Unpushed != nil && stage != nil && stage.Kind != GateStage
}

func (s *step) refresh(t *Task) {
	r, ticket := s.run, s.ticket(t)
	t.Job = &Job{ID: ticket.Job, Kind: Stepping}
	refresh := Refresh{
		Ticket: ticket, Site: s.site(t), Branch: t.Branch, Head: t.Head.Commit,
		Resolver: s.resolverTurn(t, []*Task{t}, ""), Message: s.message(t, t.Round, r.updateTitle()),
	}
	if r.Direct(t) {
		refresh.Intake = r.intake(t)
	} else {
		refresh.Target, refresh.Base, refresh.Baseline, refresh.Pieces = r.Target, t.Base, t.Baseline, r.baselinePieces(t)
		t.Took = r.Base
	}
	s.emit(refresh)
}

func (e Refreshed) apply(s *step) {
	t, job := s.finish(e.Ticket)
	if t == nil {
		return
	}
	r := s.run
	t.Cost, t.Took = t.Cost.Plus(e.Cost), cmp.Or(e.Taken.Merged, t.Took)
	t.Refreshing = e.Hold != nil || e.Clash != nil // it tries again afterwards
	if e.Head != "" && t.result() == "" {
		t.Baseline, t.Changes = e.Baseline, e.Changes
		s.moveHead(t, e.Head)
		if r.Direct(t) {
			r.Delivers, t.Took = len(e.Changes) > 0, ""
			r.tookIn(e.Taken)
		}
	}
	if t.State != Working {
		return
	}
	if e.Head == "" {
		s.dropPendingAccepts(t)
	}
	s.afterStep(t, job, e.Hold)
	if e.Clash != nil && t.State == Queued && t.Refreshing {
		s.awaitConflict(t, s.conflictFor(*e.Clash, t))
	}
}
