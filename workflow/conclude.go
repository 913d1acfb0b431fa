package workflow

import (
	"slices"

	"sluice/workflow/command"
)

// conclude brings the workflow to its gate, its decision and its end as each falls due.
func (s *step) conclude() {
	r := s.run
	if r.Halt != HaltClosed && !r.holdsBack() {
		r.Halt = ""
	}
	if r.Decision == nil && !slices.ContainsFunc(r.Tasks, undecided) {
		s.finishTasks()
	}
	if r.Decision == nil || r.Ended() {
		return
	}
	switch {
	case r.Decision.Verdict != Accept || r.Ready() && (!r.Delivers || r.Pull.State == PullMerged):
		r.EndedAt = s.now
	case r.Delivers:
		r.WantsPull = true
		if r.Hold == nil {
			r.Pull.forgetIfClosed()
		}
	}
}

// holdsBack reports whether there is anything left that a halt would keep from starting.
func (r *Run) holdsBack() bool {
	return slices.ContainsFunc(r.Tasks, func(t *Task) bool { return !t.Over() && !t.Started() }) ||
		slices.ContainsFunc(r.Conflicts, func(c *Conflict) bool { return c.BlocksRun })
}

// finishTasks moves on from the last task's decision.
func (s *step) finishTasks() {
	r := s.run
	if r.Single() {
		s.decideRun(*r.Tasks[0].Decision, command.Command{})
		return
	}
	landed := !slices.ContainsFunc(r.Tasks, r.awaitsLanding)
	r.WantsPull = r.WantsPull || r.Delivers && (landed || r.Hold != nil)
	switch {
	case !landed || r.Hold != nil || r.Halt != "" || r.AtGate:
	case r.Plan.Gated:
		r.AtGate, r.GateAt = true, s.now
		r.Epoch++
	default:
		s.decideRun(Decision{Verdict: r.verdictOfTasks(), At: s.now}, command.Command{})
	}
}

// verdictOfTasks is what an ungated workflow comes to: accepted if any task was.
func (r *Run) verdictOfTasks() Verdict {
	verdict := r.Tasks[0].Decision.Verdict
	for _, t := range r.Tasks {
		if t.Decision.Verdict == Accept {
			return Accept
		}
		if t.Decision.Verdict != verdict {
			verdict = Cancel
		}
	}
	return verdict
}

// decideRun gives the workflow its decision. Tasks that have run and are undecided get the
// same one; those that never started get none. how is the command, if there was one.
func (s *step) decideRun(d Decision, how command.Command) {
	r := s.run
	s.dropPendingOnRun(d)
	for _, t := range keep(r.Tasks, undecided) {
		switch own := d; {
		case r.Ended(): // the delivery was merged under it
			s.halt(t, Stopped, Remark{By: d.By, Text: "The delivery pull request was merged."})
			if !t.Started() {
				s.drop(t, NotRun)
			}
		case !t.Started():
			s.drop(t, NotRun)
		case d.Verdict == Accept:
			own.Commit = t.Head.Commit
			s.decide(t, own)
		default:
			s.decide(t, own)
			s.setAside(t, Origin{At: d.At}, how.Code == command.CodeDiscard)
		}
	}
	if d.Commit = ""; d.Verdict == Accept {
		d.Commit = r.Head.Commit
	}
	r.Decision, r.AtGate, r.Halt, r.Discard = &d, false, "", how.Code == command.CodeDiscard
	if r.Hold != nil && (d.Verdict != Accept || r.Hold.Reason != MergeConflict && r.Hold.Reason != PushRefused) {
		s.liftRunHold()
	}
	r.Epoch++
	if r.Plan.Queue != "" {
		s.emit(Departure{r.Plan.Queue, s.issue.Number, r.Name, d, how.Downstream})
	}
}

// startSweep clears up after an ended run, once nothing uses its branches and GitHub has
// reported every pull request merged or closed: deleting a branch would close one.
func (s *step) startSweep() {
	r := s.run
	if !r.Ended() || r.Swept || r.Job != 0 || r.Pull.State == PullOpen ||
		slices.ContainsFunc(r.Conflicts, func(c *Conflict) bool { return c.Job != 0 }) ||
		slices.ContainsFunc(r.Tasks, func(t *Task) bool {
			merging := r.Hold == nil && !r.OnIntegration() && t.result() != "" && (!t.BaseMerged || t.Pull.State == PullOpen)
			return t.Job != nil || len(t.Chores)+len(t.Asides) > 0 || merging || t.result() == "" && t.Pull.State == PullOpen
		}) {
		return
	}
	sweep := Sweep{Ticket: s.ticket(nil), Branches: s.spentBranches()}
	r.Job = sweep.Job
	s.emit(sweep)
}

// spentBranches returns the branches whose work was accepted, snapshotted or discarded.
func (s *step) spentBranches() []Spent {
	r := s.run
	var spent []Spent
	add := func(task TaskID, branch, stem string, known ...Commit) {
		spent = append(spent, Spent{task, branch, keep(known, func(c Commit) bool { return c != "" }), s.snapshotName(stem)})
	}
	for _, t := range r.Tasks {
		if !r.OnIntegration() && t.Started() && (t.Landed && t.Pull.State != PullOpen || t.Discarded) {
			add(t.ID, t.Branch, t.Plan.stem(), t.result(), t.Baseline)
			add(t.ID, t.Base, t.Plan.stem()+"-base", t.result(), t.Baseline)
		}
	}
	for n, c := range r.Conflicts {
		if c.Resolution != "" && !slices.ContainsFunc(r.Tasks, r.awaitsLanding) {
			add(0, c.Branch, conflictStem(n), c.Resolution)
		}
	}
	if r.Start != "" && (r.Discard || r.Decision.Verdict == Accept && !r.Delivers && r.Pull.State != PullMerged) {
		add(0, r.Integration, "integration", r.Head.Commit, r.Start)
	}
	return spent
}

func (e Swept) apply(s *step) {
	if s.finishRunJob(e.Ticket) {
		s.run.Swept = true
		s.announceSlips(e.Slips)
	}
}

// apply shrinks the run to its record of decisions.
func (e Shown) apply(s *step) {
	if !s.enter(e.Run) || !s.run.Swept {
		return
	}
	r := s.run
	r.Archived, r.Background, r.Conflicts, r.Plan.Policy.Setup = true, Background{}, nil, ""
	for _, t := range r.Tasks {
		for n := range t.Plan.Stages {
			t.Plan.Stages[n].Text = ""
		}
		*t = Task{
			Plan: t.Plan, ID: t.ID, State: t.State, Hold: t.Hold, Halted: t.Halted, Gate: t.Gate, Decision: t.Decision,
			Settled: t.Settled, Epoch: t.Epoch, Branch: t.Branch, Baseline: t.Baseline, Head: t.Head, Pull: t.Pull,
			Landed: t.Landed, Stage: t.Stage, Stages: make([]StageProgress, len(t.Stages)), Snapshots: t.Snapshots,
			Changes: t.Changes[:min(1, len(t.Changes))], Cost: t.Cost, // one change says that there was output
		}
	}
}
