package workflow

import (
	"cmp"
	"slices"
)

func (e Worked) apply(s *step) {
	t, job := s.finish(e.Ticket)
	if t == nil {
		return
	}
	cutShort := e.Interrupted && !job.Killed // nobody asked for that, so the step goes on elsewhere
	job.Killed = job.Killed || cutShort
	pushedOver := s.keepPersonsPush(t, job, &e)
	unpushed := t.Unpushed
	s.recordFiles(t, job, e)
	t.recordStored(e)
	if unpushed != nil && t.Unpushed != unpushed { // another commit has taken its place, and it is stored no longer
		t.Unfinished = keep(t.Unfinished, func(c Commit) bool { return c != unpushed.Commit })
	}
	t.Cost, t.Refused = t.Cost.Plus(e.Cost), union(t.Refused, e.RefusedHosts...)
	if t.Over() {
		return
	}
	s.recordWorkspace(t, job, e)
	if job.Killed && !cutShort && e.Failure != nil && e.Unpushed == nil && e.Snapshot == nil {
		e.Failure = nil // being stopped is no failure of its own
	}
	if e.Afresh && e.Reached {
		s.replaceSession(t, job)
	}
	startedAfresh := job.Role != "" && t.recordTurn(job, e)
	if !e.Released {
		s.withdrawForm(t, true)
	}
	var hold *Hold
	switch {
	case t.State != Working: // held or stopped from outside while it worked
		return
	case startedAfresh:
	case e.Failure != nil:
		hold = s.fail(t, job, e)
	case job.Killed:
		s.note(t, Note{Text: interruptedText})
	case pushedOver && job.Role == "": // what passed is no longer the head, so the command runs again
	default:
		stage := t.Stage
		hold = s.succeed(t, job, e)
		if job.Role != "" && t.Stage > stage {
			s.replyInThreads(t, e.Output)
		}
	}
	if e.Failure != nil || cutShort {
		s.dropPendingAccepts(t)
	}
	s.afterStep(t, job, hold)
}

// keepPersonsPush reports whether a person moved the branch under a step that committed nothing.
// If the step has not noticed, its outcome is put right, so that the head does not move back.
func (s *step) keepPersonsPush(t *Task, job Job, e *Worked) bool {
	r := s.run
	if e.Committed || e.Head == "" {
		return false
	}
	if job.Pushed && e.Head == e.From && t.Head.Commit != e.From && (r.Single() || !r.Plan.Shared) {
		e.Head, e.Changes, e.Delivers = t.Head.Commit, t.Changes, r.Delivers
	}
	return e.Head != e.From
}

// afterStep goes on from a step. The commands that waited for it come before anything automatic.
func (s *step) afterStep(t *Task, job Job, hold *Hold) {
	switch {
	case hold != nil:
		s.hold(t, hold)
	case job.Then != "":
		s.move(t, job.Then)
	case len(t.Pending) > 0:
		s.move(t, Paused)
		s.carryOutPending(t)
		if t.State == Paused {
			s.advance(t)
		}
	default:
		s.advance(t)
	}
}

// recordFiles takes note of what a step did to the branch.
func (s *step) recordFiles(t *Task, job Job, e Worked) {
	r := s.run
	if e.Snapshot != nil {
		s.announce(t, t.Branch, *e.Snapshot, false)
	}
	// Work that GitHub refused is forgotten only once a step has carried it on.
	if e.Unpushed != nil || e.Committed || e.Snapshot != nil || e.Failure == nil && !job.Killed && job.Role != Lead {
		t.Unpushed = e.Unpushed
	}
	if e.Head == "" || t.result() != "" {
		return // it never got to the branch, or what it added came after the decision
	}
	for n := range t.Chores {
		if t.Chores[n].Discard == e.From {
			t.Chores[n].Discard = e.Head // the work that a discard interrupted goes with it
		}
	}
	switch {
	case r.Plan.Shared && !r.Single() && !e.Committed:
		r.Head.advance(e.Head, s.now) // a decision on t binds to its own last commit
	case !t.Over() || r.pullOf(t).State != PullClosed:
		s.moveHead(t, e.Head)
	}
	if r.Direct(t) {
		r.Delivers = e.Delivers
	}
	if r.Plan.Shared {
		t.Changes = addChanges(t.Changes, e.Changes)
	} else {
		t.Changes = e.Changes
	}
	if !e.Committed {
		return
	}
	t.Round++
	t.LastRound, t.Placeholder = e.Head, ""
	for n := range t.Requests {
		if request := &t.Requests[n]; request.To == "" {
			request.From, request.To = e.From, e.Head
		}
	}
	if !r.Ended() && t.State == Working {
		r.retire(r.pullOf(t), PullMerged) // it was merged without the right to do so; the new work needs a new one
	}
}

// addChanges adds a round's changes to those of earlier rounds.
func addChanges(sum, round []FileChange) []FileChange {
	index := make(map[string]int, len(sum))
	for n, change := range sum {
		index[change.Path] = n
	}
	for _, change := range round {
		n, seen := index[change.Path]
		if !seen {
			sum = append(sum, change)
			continue
		}
		sum[n].Added += change.Added
		sum[n].Removed += change.Removed
		if change.Kind == Removed || sum[n].Kind == Removed {
			sum[n].Kind = change.Kind
		}
	}
	return sum
}

// recordTurn takes note of what an agent heard and said. It reports whether the session had
// to be given up: one that was cut off in its first turn may never have been saved.
func (t *Task) recordTurn(job Job, e Worked) (startedAfresh bool) {
	before := t.Sessions[job.Session]
	agentFailed := e.Failure != nil && e.Failure.Reason == AgentFailed
	if !e.Reached {
		startedAfresh = agentFailed && before.ID != "" && !before.Proven
		if startedAfresh {
			delete(t.Sessions, job.Session)
		}
		return startedAfresh
	}
	if t.Sessions == nil {
		t.Sessions = map[string]Session{}
	}
	if e.Session.ID != "" {
		e.Session.Proven = before.Proven && !e.Afresh || e.Failure == nil && !job.Killed && !e.Released
		e.Session.Replaces = e.Afresh
		t.Sessions[job.Session] = e.Session
	}
	if !agentFailed { // a failed agent may have taken nothing in, so it hears everything again
		t.Stages[t.Stage].Briefed = true
		t.Notes = slices.DeleteFunc(t.Notes, func(n Note) bool { return slices.Contains(e.Told, n.ID) })
	}
	if job.Role == Worker && e.Changed {
		t.Stages[t.Stage].Loop.Changed = true
	}
	t.Summary = cmp.Or(e.Output, t.Summary)
	t.Account.add(e.Account, e.Failure == nil)
	return false
}

// add takes in a turn's account. A turn that broke off takes back nothing that was said before.
func (a *Account) add(turn Account, complete bool) {
	for _, claim := range turn.Claims {
		a.Claims = append(slices.DeleteFunc(a.Claims, func(c Claim) bool { return c.Criterion == claim.Criterion }), claim)
	}
	if complete || len(turn.Remaining)+len(turn.Blockers) > 0 {
		a.Remaining, a.Blockers = turn.Remaining, turn.Blockers
	}
	a.ReviewRequest = cmp.Or(turn.ReviewRequest, a.ReviewRequest)
}

// fail handles a step that went wrong. It returns the hold, or nil if the route has a way on.
func (s *step) fail(t *Task, job Job, e Worked) *Hold {
	hold := *e.Failure
	switch {
	case hold.Reason == BudgetExhausted:
		return s.overBudget(t)
	case job.Role == "" && (hold.Reason == CheckFailed || hold.Reason == Timeout):
		return s.failCheck(t, &hold)
	case hold.Reason == AgentFailed && !e.Reached && slices.ContainsFunc(t.Notes, func(n Note) bool { return n.Feedback }):
		hold.Reason = DispatchFailed
	}
	return &hold
}

// succeed handles a step that ended well. It returns a hold only for a lead with no verdict.
func (s *step) succeed(t *Task, job Job, e Worked) *Hold {
	if e.Form != nil {
		s.raise(t, e.Form)
	}
	switch {
	case job.Role == "":
		if stage := t.CurrentStage(); stage.Verifies && stage.Text == s.run.Plan.Verify && !job.Pushed && t.filesFor("") == "" {
			s.run.Verified = e.Head
		}
		t.pass(e.Output)
	case len(t.OpenForms()) > 0 || len(t.Notes) > 0 || e.Released:
		// The same agent has more to hear before its step is done.
	case job.Role == Lead:
		return t.leadSpoke(e)
	case job.Role == Worker:
		t.workerSpoke(e)
	default:
		t.pass(e.Output)
	}
	return nil
}
