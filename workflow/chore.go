package workflow

// setAside has t's work snapshotted and its branch put back to the baseline. A discard covers
// only the head that its author could have seen.
func (s *step) setAside(t *Task, o Origin, discard bool) {
	if !t.Started() || s.run.Plan.Shared {
		return
	}
	t.Chores = append(t.Chores, choreFor(o, t.Head, discard))
}

func choreFor(o Origin, head Head, discard bool) Chore {
	if discard && !o.At.Before(head.At) {
		return Chore{Discard: head.Commit}
	}
	return Chore{}
}

// choreWaits reports whether t's branch must stay as it is for now. A pull request that is going
// to be closed is closed first, so that it still shows the work.
func (r *Run) choreWaits(t *Task) bool {
	if t.Over() && t.FollowsUp() && !r.Ended() {
		return r.Hold != nil
	}
	return !t.Started() || t.State == Held || t.Over() && r.pullOf(t).State == PullOpen
}

// backTo is the commit that t's chore goes back to.
func (t *Task) backTo() Commit {
	if t.Over() && t.FollowsUp() {
		return t.Found
	}
	return t.Baseline
}

// startChores rolls branches back.
func (s *step) startChores() {
	for _, t := range s.run.Tasks {
		if len(t.Chores) == 0 || t.Job != nil || s.run.choreWaits(t) {
			continue
		}
		ticket := s.ticket(t)
		t.Job = &Job{ID: ticket.Job, Kind: Tidying}
		s.emit(Tidy{
			Ticket: ticket, Branch: t.Branch, Head: t.Head.Commit, Baseline: t.backTo(), Snapshot: s.snapshotName(t.Plan.stem()),
			Discard: t.Chores[0].Discard, Unpushed: t.Unpushed, Message: s.message(t, t.Round, t.Plan.Title),
			Bare: t.FollowsUp() && t.backTo() != s.run.Start,
		})
	}
}

func (e Tidied) apply(s *step) {
	t, _ := s.finish(e.Ticket)
	if t == nil {
		return
	}
	for _, snapshot := range e.Snapshots {
		s.announce(t, t.Branch, snapshot, false)
	}
	if t.result() != "" {
		return // a merge accepted the old head meanwhile
	}
	if e.Hold != nil && !t.Over() && !s.run.Ended() {
		s.hold(t, e.Hold) // the chore stays, for /continue
		return
	}
	if e.Hold != nil && t.FollowsUp() && !s.run.Ended() {
		s.holdRun(e.Hold) // the delivery is not ready while it has work that nobody accepted
		return
	}
	t.Chores = t.Chores[1:]
	if e.Hold != nil {
		s.reply(Origin{Thread: s.issue.Thread(s.run, t)},
			refuse("`%s` could not be rolled back, so it keeps its work. %s", t.Branch, e.Hold.Cause))
		return
	}
	t.Placeholder, t.Unpushed, t.Discarded = e.Placeholder, nil, t.Over()
	if t.Placeholder == t.backTo() {
		t.Placeholder = "" // the commit is not its own to replace
	}
	if s.run.pullOf(t).State != PullClosed || !t.Over() || t.FollowsUp() {
		s.moveHead(t, e.Placeholder)
	}
	if s.run.Single() || t.FollowsUp() {
		s.run.Delivers = t.backTo() != s.run.Start
	}
	if t.Over() {
		return
	}
	t.Changes, t.Summary = nil, ""
	if t.State.underWay() {
		s.advance(t)
	}
}

// announceUnpushed says where work is that GitHub refused and that no job will take up again.
func (s *step) announceUnpushed() {
	for _, t := range s.run.Tasks {
		if t.Unpushed != nil && t.Job == nil && len(t.Chores) == 0 && (t.Over() || s.run.Ended()) {
			s.announce(t, t.Branch, Snapshot{Bundle: t.Unpushed.Bundle, Commit: t.Unpushed.Commit}, false)
			t.Unpushed = nil
		}
	}
}

// announce records a snapshot and says where it is. t is nil for one of the workflow's own.
func (s *step) announce(t *Task, branch string, snapshot Snapshot, slipped bool) {
	baseline := s.run.Start
	if t != nil {
		t.Snapshots, baseline = append(t.Snapshots, snapshot), t.Baseline
	}
	s.emit(SnapshotNotice{s.run.Subject(t), s.issue.Thread(s.run, t), snapshot, branch, baseline, slipped})
}

func (s *step) announceSlips(slips []Slip) {
	for _, slip := range slips {
		s.announce(s.run.Task(slip.Task), slip.Branch, slip.Snapshot, true)
	}
}
