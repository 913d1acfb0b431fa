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
		r.WantsPull = r.WantsPull || r.showsResult()
		if r.Hold == nil {
			r.retire(&r.Pull, PullClosed)
		}
	}
}

// showsResult reports whether a delivery pull request may open. It waits for the probe, so that it
// does not show what a rewritten target has dropped. Another hold needs it as a place to be told.
func (r *Run) showsResult() bool {
	return r.Misfit == "" && !r.Replays && (r.fits() || r.Hold != nil || slices.ContainsFunc(r.Conflicts, (*Conflict).holdsRun))
}

// holdsBack reports whether there is anything left that a halt would keep from starting.
func (r *Run) holdsBack() bool {
	return slices.ContainsFunc(r.Tasks, func(t *Task) bool { return !t.Over() && !t.Started() }) ||
		slices.ContainsFunc(r.Conflicts, func(c *Conflict) bool { return c.BlocksRun }) || r.awaitsVerify()
}

// finishTasks moves on from the last task's decision.
func (s *step) finishTasks() {
	r := s.run
	if r.Single() {
		s.decideRun(*r.Tasks[0].Decision, command.Command{})
		return
	}
	// In a shared workspace a killed step still leaves its work on the branch.
	landed := !slices.ContainsFunc(r.Tasks, func(t *Task) bool { return r.awaitsLanding(t) || r.Direct(t) && t.unfinished() })
	r.WantsPull = r.WantsPull || r.Delivers && r.showsResult()
	switch {
	case !landed || r.Hold != nil || r.Halt != "" || r.AtGate || r.Plan.Gated && !r.checked():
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
	for _, t := range r.Own() {
		if t.Decision.Verdict == Accept {
			return Accept
		}
		if t.Decision.Verdict != verdict {
			verdict = Cancel
		}
	}
	return verdict
}

// decideRun gives the workflow its decision. how is the command, if there was one.
func (s *step) decideRun(d Decision, how command.Command) {
	r := s.run
	s.dropPendingOnRun("the workflow was " + d.said())
	s.decideOpen(d, how)
	d.Commit = ""
	if d.Verdict == Accept {
		d.Commit = r.Head.Commit
	}
	r.Decision, r.AtGate, r.Halt, r.Discard = &d, false, "", how.Code == command.CodeDiscard
	if r.Hold != nil && (d.Verdict != Accept || r.Hold.Reason != MergeConflict && r.Hold.Reason != PushRefused) {
		r.Hold = nil
	}
	r.Epoch++
	r.doubtProbe() // it may have waited long at its gate
	if r.Plan.Queue != "" {
		s.emit(Departure{r.Plan.Queue, s.issue.Number, r.Name, d, how.Downstream})
	}
}

// decideOpen gives the decision to the undecided tasks that have run. Those that never started get none.
func (s *step) decideOpen(d Decision, how command.Command) {
	for _, t := range keep(s.run.Tasks, undecided) {
		switch own := d; {
		case !t.Started():
			s.drop(t, NotRun)
		case s.run.Ended():
			s.stop(t, Order{Origin{By: d.By}, command.Command{Message: "The delivery pull request was merged."}})
		case d.Verdict == Accept:
			own.Commit = t.Head.Commit
			s.decide(t, own)
		default:
			s.decide(t, own)
			s.setAside(t, Origin{At: d.At}, how.Code == command.CodeDiscard)
		}
	}
}
