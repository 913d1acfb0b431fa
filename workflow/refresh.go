package workflow

// A one-task workflow has its delivery while its task is undecided. /update then acts on that task,
// whose baseline becomes the target branch, so that its diff stays its own.

// Refresh merges the target branch into a task's, and has an agent resolve any conflict.
type Refresh struct {
	Ticket
	Site     Site    `json:"site"`
	Branch   string  `json:"branch"`
	Head     Commit  `json:"head"` // as last seen; used only if the branch has been deleted
	Target   string  `json:"target"`
	Resolver Turn    `json:"resolver"`
	Message  Message `json:"message"`
}

// Refreshed is the outcome of [Refresh]. With neither a head nor a hold, it was stopped.
type Refreshed struct {
	Ticket
	Baseline Commit       `json:"baseline,omitzero"`
	Head     Commit       `json:"head,omitzero"`
	Changes  []FileChange `json:"changes,omitzero"`
	Hold     *Hold        `json:"hold,omitzero"`
	Cost     Cost         `json:"cost,omitzero"`
}

func (Refresh) effect() {}

// refreshable returns the task that /update would act on, or nil.
func (r *Run) refreshable() *Task {
	if t := r.Tasks[0]; r.Single() && t.State == Review && t.Job == nil && r.deliveryOpen() {
		return t
	}
	return nil
}

func (s *step) refresh(t *Task) {
	r, ticket := s.run, s.ticket(t)
	t.Job = &Job{ID: ticket.Job, Kind: Stepping}
	s.emit(Refresh{ticket, s.site(t), t.Branch, t.Head.Commit, r.Target, s.resolverTurn(t, []*Task{t}, ""),
		s.message(t, t.Round, "Merge "+r.Target+" in")})
}

func (e Refreshed) apply(s *step) {
	t, job := s.finish(e.Ticket)
	if t == nil {
		return
	}
	t.Cost, t.Refreshing = t.Cost.Plus(e.Cost), e.Hold != nil // a hold's /continue tries again
	if e.Head != "" && t.result() == "" {
		t.Baseline, t.Changes, s.run.Delivers = e.Baseline, e.Changes, len(e.Changes) > 0
		s.moveHead(t, e.Head)
	}
	if t.State != Working {
		return
	}
	if e.Head == "" {
		s.dropPendingAccepts(t)
	}
	s.afterStep(t, job, e.Hold)
}
