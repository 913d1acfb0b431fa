package workflow

import (
	"cmp"
	"slices"
)

// startLanding merges accepted results. One waits for its pull request, because GitHub refuses
// to open a pull request whose commits are already in its base. It also waits for its upstream,
// which it would otherwise carry in without the merge that records who accepted that.
func (s *step) startLanding() {
	r := s.run
	if r.Job != 0 || r.OnIntegration() || r.Hold != nil && r.Hold.Reason != MergeConflict || r.updateAtWork() {
		return
	}
	// A conflict closes the integration branch, but not the tasks' base branches.
	open := !slices.ContainsFunc(r.Conflicts, func(c *Conflict) bool { return c.BlocksRun })
	land := Land{Integration: r.Integration, Start: r.Start, Head: r.Head.Commit}
	if len(r.FollowUps()) > 0 {
		land.Start = cmp.Or(r.Base, r.Start) // what an update brought is nothing to deliver
	}
	within, present := r.landed()
	land.Within = within
	due := keep(r.Tasks, func(t *Task) bool {
		return t.result() != "" && t.Pull.Number != 0 && t.Job == nil && (!t.BaseMerged || open && !t.Landed)
	})
	slices.SortStableFunc(due, func(a, b *Task) int { return a.Decision.At.Compare(b.Decision.At) })
	for _, t := range due {
		landing := s.landing(t)
		if open && !t.Landed {
			if slices.ContainsFunc(r.upstreamResults(t), func(u *Task) bool { return !present[u.ID] }) {
				continue
			}
			present[t.ID] = true
			landing.Pieces = append([]Commit{t.result()},
				r.resolutions(present, func(c *Conflict) bool { return slices.Contains(c.Tasks, t.ID) })...)
		}
		land.Results = append(land.Results, landing)
	}
	if len(land.Results) > 0 {
		land.Ticket = s.ticket(nil)
		r.Job = land.Job
		s.emit(land)
	}
}

// landed returns what the integration branch is made of, and the tasks whose results are among that.
func (r *Run) landed() (pieces []Commit, tasks map[TaskID]bool) {
	pieces, tasks = r.newerBase(), map[TaskID]bool{}
	for _, t := range r.Tasks {
		if t.Landed {
			pieces, tasks[t.ID] = append(pieces, t.result()), true
		}
	}
	return append(pieces, r.resolutions(tasks, func(c *Conflict) bool { return !c.Private })...), tasks
}

func (s *step) landing(t *Task) Landing {
	landing := Landing{
		Task: t.ID, Commit: t.result(), Branch: t.Branch, Baseline: t.Baseline,
		Snapshot: s.snapshotName(t.Plan.stem()), Message: s.message(t, t.Round, cmp.Or(t.Decision.Note, t.Plan.Title)),
	}
	landing.Message.AcceptedBy = cmp.Or(t.Decision.By, "Sluice (automatically)")
	if !t.BaseMerged {
		landing.Base = t.Base
	}
	return landing
}

func (e Landed) apply(s *step) {
	pushed, current := s.finishRunJob(e.Ticket)
	if !current {
		return
	}
	r := s.run
	for _, t := range keep(r.Tasks, func(t *Task) bool { return slices.Contains(e.Merged, t.ID) }) {
		t.BaseMerged = !pushed || t.Pull.State != PullOpen // the job may have missed that push
	}
	for _, id := range e.Landed {
		r.Task(id).Landed = true
	}
	if e.Head != "" {
		r.Head.advance(e.Head, s.now)
		r.Delivers = e.Delivers
	}
	s.announceSlips(e.Slips)
	switch {
	case e.Hold != nil:
		s.holdRun(e.Hold)
	case e.Clash != nil:
		c := s.conflictFor(*e.Clash, r.Task(e.Clashing))
		c.BlocksRun = c.Resolution == ""
	}
}
