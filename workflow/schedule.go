package workflow

import (
	"cmp"
	"slices"
)

// settle does whatever has become possible. It runs after every event, so no other rule has
// to know what its change sets off.
func (s *step) settle() {
	for _, t := range s.run.Tasks {
		s.carryOutPending(t)
	}
	s.carryOutPendingOnRun()
	s.pauseDelayed()
	for _, t := range s.run.Tasks {
		if t.State == Queued && t.Started() && t.Job == nil {
			s.advance(t) // it may have been waiting for a decision that was called off
		}
	}
	s.dropStaleRepairs()
	s.dropStaleFailure()
	s.holdForTarget()
	s.finishReplay()
	s.unblock()
	s.conclude()
	s.announceUnpushed()
	s.forgetSuperseded()
	s.startChores()
	s.startResolvers()
	s.startTasks()
	s.startLanding()
	s.startRepairs()
	s.startProbe()
	s.startVerify()
	s.startReviews()
	s.startSweep()
}

// unblock queues the tasks whose whole upstream is decided. A task can be decided before its
// own upstream is, so a decided dependency is not enough.
func (s *step) unblock() {
	r := s.run
	free := func(t *Task) bool {
		return !slices.ContainsFunc(t.Plan.Dependencies, func(id TaskID) bool { return !r.Task(id).Settled })
	}
	for again := true; again; {
		again = false
		for _, t := range r.Tasks {
			if !t.Settled && t.Decision != nil && free(t) {
				t.Settled, again = true, true
			}
		}
	}
	for _, t := range r.Tasks {
		if t.State == Blocked && free(t) {
			s.move(t, Queued)
		}
	}
}

// admitsNew reports whether a task that has not started may start.
func (r *Run) admitsNew(t *Task) bool {
	if t.FollowsUp() {
		return r.Halt == "" && r.Hold == nil && (r.updateMayStart() || r.ownDecided() && r.branchIsFree())
	}
	// A hold on the integration branch alone leaves the tasks free to go on.
	held := r.Hold != nil && (r.Start == "" || r.Hold.Reason == BaseRewritten) || r.Hold.needsApprover()
	return r.Place.Turn && r.Decision == nil && r.Halt == "" && !held
}

// startTasks fills the free places, first with the tasks that have already started.
func (s *step) startTasks() {
	r := s.run
	waiting := keep(r.Tasks, func(t *Task) bool {
		return t.State == Queued && t.Job == nil && (t.Started() && len(t.Chores) == 0 || !t.Started() && r.admitsNew(t)) && !r.AwaitsUpdate(t)
	})
	if len(waiting) == 0 || r.Ended() || r.Pending != nil {
		return
	}
	if r.Start == "" {
		s.begin()
		return
	}
	places := r.Plan.MaxConcurrency
	if r.Direct(waiting[0]) && !r.landsMore() {
		places = 1
	}
	places -= len(keep(r.Tasks, func(t *Task) bool { return t.Job != nil && t.Job.Kind != Tidying }))
	waiting = append(keep(waiting, (*Task).Started), keep(waiting, func(t *Task) bool { return !t.Started() })...)
	for _, t := range waiting[:max(0, min(places, len(waiting)))] {
		s.move(t, Working)
		switch {
		case t.Started() && t.Refreshing && !t.pushesFirst():
			s.refresh(t)
		case t.Started() && t.role() != "" && r.exhausted(t):
			s.hold(t, r.budgetHold(t))
			defer s.startTasks() // its place is still free
		case t.Started():
			s.work(t)
		default:
			s.prepare(t)
		}
	}
}

func (s *step) begin() {
	r := s.run
	begin := Begin{BaseRef: r.Plan.BaseRef, Integration: r.Integration}
	if source := s.issue.source(r); r.Job == 0 && !s.issue.awaitsNames(r) && (source == nil || begin.resumeFrom(source)) {
		begin.Ticket = s.ticket(nil)
		r.Job = begin.Job
		s.emit(begin)
	}
}

func (e Begun) apply(s *step) {
	if _, current := s.finishRunJob(e.Ticket); !current {
		return
	}
	if r := s.run; e.Hold == nil {
		r.Start, r.Target, r.Base = e.Start, cmp.Or(e.Target, s.issue.Repo.DefaultBranch), e.Base
		if source := s.issue.source(r); source != nil {
			r.Target, r.From, r.Delivers = source.Target, e.From, e.From != ""
			if e.From != "" {
				r.Base, r.Replays, r.Inherits = source.Base, source.Replays, source.Submitters()
				r.doubtCI(e.From) // CI may have failed on it before this run could hear of that
			}
			s.carryOver(source)
		}
		r.Head.advance(cmp.Or(e.From, e.Start), s.now)
	} else if r.Decision == nil {
		s.holdRun(e.Hold)
	}
}

func (s *step) prepare(t *Task) {
	r, ticket := s.run, s.ticket(t)
	t.Job = &Job{ID: ticket.Job, Kind: Preparing}
	effect := Prepare{Ticket: ticket, Start: r.Start, Branch: t.Branch, Base: t.Base, Message: s.message(t, 0, t.Plan.Title)}
	switch {
	case t.updates():
		effect.Head, effect.Intake, effect.Pieces = r.Head.Commit, r.intake(t), r.resolutionsFor(t)
		if r.landsMore() {
			effect.Within, _ = r.landed()
		}
	case r.Direct(t):
		effect.Head = r.Head.Commit
	default:
		effect.Start, effect.Pieces = cmp.Or(r.From, r.Start), r.baselinePieces(t)
		t.Took = r.Base
	}
	s.emit(effect)
}

func (e Prepared) apply(s *step) {
	t, job := s.finish(e.Ticket)
	if t == nil {
		return
	}
	t.Took = cmp.Or(e.Taken.Merged, t.Took)
	if e.Baseline != "" {
		t.Baseline = e.Baseline
		s.moveHead(t, e.Head)
		if e.Head != e.Baseline && !t.updates() {
			t.Placeholder = e.Head
		}
		if t.FollowsUp() {
			s.run.takeBranch(t, e.Baseline)
		}
		s.run.WantsPull = s.run.WantsPull || s.run.OnIntegration() && !s.run.Ended()
	}
	switch {
	case t.updates() && t.Started() && t.Over() && s.run.Plan.Shared: // nothing is taken back there
		s.run.tookIn(e.Taken)
	case t.updates() && t.Started() && t.Over():
		s.setAside(t, Origin{}, false) // it was called off too late to keep the merge from being pushed
	case t.updates() && t.Started():
		s.run.tookIn(e.Taken)
		s.updated(t)
	case t.State != Working:
		t.Discarded = t.Over() // it was decided or held meanwhile, and nothing was done on the branch
	case e.Hold != nil:
		s.hold(t, e.Hold)
	case job.Then != "":
		s.move(t, job.Then)
	case e.Clash != nil:
		s.awaitConflict(t, s.conflictFor(*e.Clash, t))
	default:
		s.advance(t)
	}
}
