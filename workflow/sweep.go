package workflow

import "slices"

// startSweep clears up after an ended run, once nothing uses its branches and GitHub has
// reported every pull request merged or closed: deleting a branch would close one.
func (s *step) startSweep() {
	r := s.run
	if !r.Ended() || r.Swept || r.Job != 0 || r.Pull.State == PullOpen {
		return
	}
	if slices.ContainsFunc(r.Conflicts, func(c *Conflict) bool { return c.Job != 0 }) || slices.ContainsFunc(r.Tasks, r.usesBranches) {
		return
	}
	r.Spent = s.spentBranches()
	sweep := Sweep{Ticket: s.ticket(nil), Branches: r.Spent}
	r.Job = sweep.Job
	s.emit(sweep)
}

// usesBranches reports whether a job, a merge or an open pull request still needs t's branches.
func (r *Run) usesBranches(t *Task) bool {
	switch {
	case t.Job != nil || len(t.Chores) > 0 || len(t.Asides) > 0:
		return true
	case t.result() == "":
		return t.Pull.State == PullOpen
	}
	return r.Hold == nil && !r.Direct(t) && (!t.BaseMerged || t.Pull.State == PullOpen)
}

// spentBranches returns the branches whose work was accepted, snapshotted or discarded.
func (s *step) spentBranches() []Spent {
	r := s.run
	var spent []Spent
	add := func(task TaskID, branch, stem string, known ...Commit) {
		spent = append(spent, Spent{task, branch, keep(known, func(c Commit) bool { return c != "" }), s.snapshotName(stem)})
	}
	for _, t := range r.Tasks {
		if !r.Direct(t) && t.Started() && (t.Landed && t.Pull.State != PullOpen || t.Discarded) {
			add(t.ID, t.Branch, t.Plan.stem(), t.result(), t.Baseline)
			add(t.ID, t.Base, t.Plan.stem()+"-base", t.result(), t.Baseline)
		}
	}
	for n, c := range r.Conflicts {
		if c.Resolution != "" && !slices.ContainsFunc(r.Tasks, r.awaitsLanding) {
			add(0, c.Branch, conflictStem(n), c.Resolution)
		}
	}
	if r.Replays {
		add(0, r.copyBranch(), "base-copy", r.Base)
	}
	if r.Start != "" && (r.Discard || r.Decision.Verdict == Accept && !r.Delivers && r.Pull.State != PullMerged) {
		add(0, r.Integration, "integration", r.Head.Commit, r.Start)
	}
	return spent
}

func (e Swept) apply(s *step) {
	e.leave(s)
	if _, current := s.finishRunJob(e.Ticket); current {
		s.run.Swept = true
		s.announceSlips(e.Slips)
	}
}

// apply shrinks the run to its record of decisions.
func (e Shown) apply(s *step) {
	if !s.enter(e.Run) || !s.run.Swept || s.run.Job != 0 {
		return
	}
	r := s.run
	r.Red = nil
	r.Archived, r.Background, r.Conflicts, r.Plan.Policy.Setup = true, Background{}, nil, ""
	for _, t := range r.Tasks {
		for n := range t.Plan.Stages {
			t.Plan.Stages[n].Text = ""
		}
		*t = Task{
			Plan: t.Plan, ID: t.ID, State: t.State, Hold: t.Hold, Halted: t.Halted, Gate: t.Gate, Decision: t.Decision,
			Settled: t.Settled, Epoch: t.Epoch, Branch: t.Branch, Baseline: t.Baseline, Head: t.Head, Pull: t.Pull,
			AcceptedIn: t.AcceptedIn, Summary: t.Summary, // for a run that resumes this one
			Landed: t.Landed, Stage: t.Stage, Stages: make([]StageProgress, len(t.Stages)), Snapshots: t.Snapshots,
			Changes: t.Changes[:min(1, len(t.Changes))], Cost: t.Cost, // one change says that there was output
		}
	}
}
