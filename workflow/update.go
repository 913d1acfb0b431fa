package workflow

// BaseMoved is a push to the branch that a run delivers to.
type BaseMoved struct{ Run string }

// Probe tries a merge of the target branch into the integration branch, and keeps nothing.
type Probe struct {
	Ticket
	Integration string `json:"integration"`
	Target      string `json:"target"`
}

// Probed is the outcome of [Probe].
type Probed struct {
	Ticket
	Conflicts bool `json:"conflicts,omitzero"`
}

func (Probe) effect() {}

func (e BaseMoved) apply(s *step) {
	if s.enter(e.Run) {
		s.run.Probed = ""
	}
}

// startProbe finds out whether the delivery has come to conflict, whenever either side has moved.
func (s *step) startProbe() {
	if r := s.run; r.Probed != r.Head.Commit && r.Probe == 0 && r.deliveryRests() {
		ticket := s.ticket(nil)
		r.Probed, r.Probe = r.Head.Commit, ticket.Job
		s.emit(Probe{ticket, r.Integration, r.Target})
	}
}

func (e Probed) apply(s *step) {
	if !s.enter(e.Subject.Run) || s.run.Probe != e.Job {
		return
	}
	r := s.run
	r.Probe = 0
	switch {
	case !e.Conflicts || r.Probed != r.Head.Commit || r.openUpdate() != nil:
	case r.deliveryRests():
		s.addUpdate()
	default:
		r.Probed = "" // look again once it rests
	}
}

func (t *Task) updates() bool { return t.Plan.FollowUp == ForUpdate }

func (r *Run) openUpdate() *Task {
	return find(r.Tasks, func(t *Task) bool { return t.updates() && !t.Over() })
}

// updatesMidway reports whether an update can take its turn among the undecided tasks of a shared
// workspace. None of them is ever rolled back, or shown against its baseline.
func (r *Run) updatesMidway() bool {
	return r.Plan.Shared && !r.Single() && !r.ownDecided()
}

func (s *step) judgeUpdate(o Order) (func(), *refusal) {
	switch r, t := s.run, s.run.openUpdate(); {
	case r.Ended():
		return nil, s.final(o, nil)
	case t != nil && t.halted():
		return nil, s.unfit(t, "and it is the one that merges `"+r.Target+"` in")
	case t != nil:
		return nil, refuse("task %d is already going to merge `%s` in.", t.ID, r.Target).try(showStatus)
	case r.refreshable() != nil:
		return func() {
			r.Tasks[0].Refreshing = true
			s.advance(r.Tasks[0])
		}, nil
	case r.Pending != nil:
		return nil, r.decisionWaits(o)
	case !r.deliveryOpen() || !r.ownDecided() && !r.updatesMidway():
		return nil, refuse("`/update` merges `baseRef` into the delivery pull request once that is open, and in a one-task workflow " +
			"once its task waits for review. If the two conflict when every task is decided, Sluice does it unasked.").try(showStatus)
	}
	return s.addUpdate, nil
}

// addUpdate adds the follow-up that merges the target branch in. The merge is the making of its
// branch, so a conflict holds it as one between upstream results holds any other task.
func (s *step) addUpdate() {
	plan := s.run.followUpPlan(ForUpdate, "Merge "+s.run.Target+" in")
	plan.Stages = []Stage{{Name: "merge", Kind: MergeStage}}
	s.addFollowUp(plan)
}

// resolutionsFor returns the resolutions that were made for an update.
func (r *Run) resolutionsFor(t *Task) []Commit {
	return r.resolutions(nil, func(c *Conflict) bool { return c.For == t.ID })
}

// updated accepts an update. Like any merge of results, it has no review of its own.
func (s *step) updated(t *Task) {
	t.pass("")
	s.decide(t, Decision{Verdict: Accept, At: s.now, Commit: t.Head.Commit})
}
