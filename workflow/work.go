package workflow

import (
	"cmp"
	"slices"
	"strings"
)

// work starts the step that t's route has next.
func (s *step) work(t *Task) {
	r, stage, ticket := s.run, t.CurrentStage(), s.ticket(t)
	t.Job = &Job{ID: ticket.Job, Kind: Stepping, Role: t.role()}
	work := Work{
		Ticket: ticket, Site: s.site(t), Stage: stage.Name,
		Branch: t.Branch, Head: t.Head.Commit, Baseline: t.Baseline, Shared: r.Plan.Shared,
		Replace: t.Placeholder, Unpushed: t.Unpushed,
		AlwaysCommit: t.Job.Role == Doer || stage.Kind == RunStage && t.Stage == 0,
		Message:      s.message(t, t.Round+1, t.Plan.Title),
		Resolver:     s.resolverTurn(t, []*Task{t}, ""),
		Snapshot:     s.snapshotName(t.Plan.stem()),
	}
	if t.folds() && t.Job.Role != Lead {
		work.Replace = cmp.Or(t.LastRound, t.Placeholder)
	}
	if stage.Kind == RunStage {
		work.Command, work.Feedback = stage.Text, t.allFeedback()
	} else {
		t.Job.Session = t.sessionKey(t.Stage, t.Job.Role)
		work.Turn = s.turn(t)
	}
	s.emit(work)
}

func (s *step) site(t *Task) Site {
	policy := s.run.Plan.Policy
	return Site{s.run.Start, policy.Setup, policy.AllowHosts, t.Plan.Timeout, t.Generation}
}

// folds reports whether the coming round was asked to go into the last commit.
func (t *Task) folds() bool {
	return slices.ContainsFunc(t.Requests, func(r Request) bool { return r.Fold && r.To == "" })
}

// sessionKey names the conversation of a role in a stage. Prompt stages with the same agent
// share one, so a later stage knows what an earlier one did.
func (t *Task) sessionKey(stage int, role Role) string {
	if role == Doer {
		return string(role) + ":" + t.Plan.Stages[stage].Agent.Name
	}
	return string(role) + ":" + t.Plan.Stages[stage].Name
}

func (stage *Stage) agentFor(role Role) Agent {
	if role == Lead {
		return stage.Lead
	}
	return stage.Agent
}

func (s *step) turn(t *Task) *Turn {
	turn := &Turn{
		Role: t.Job.Role, Agent: t.CurrentStage().agentFor(t.Job.Role), AsksFirst: t.Plan.AsksFirst,
		Session: t.Sessions[t.Job.Session], Criteria: len(t.Plan.Criteria),
	}
	fresh := turn.Session.ID == "" || !turn.Session.Proven && !t.Stages[t.Stage].Briefed
	turn.Prompt = s.run.stepPrompt(t, turn.Role, fresh)
	for _, note := range t.Notes {
		turn.Notes = append(turn.Notes, note.ID)
		if note.Form != nil && note.Form.Kind.Live() {
			turn.Answered = append(turn.Answered, note.Form)
		}
	}
	return turn
}

func (t *Task) allFeedback() string {
	var texts []string
	for _, request := range t.Requests {
		if request.Text != "" {
			texts = append(texts, request.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

func (e Worked) apply(s *step) {
	t, job := s.finish(e.Ticket)
	if t == nil {
		return
	}
	s.recordFiles(t, e)
	t.Cost, t.Refused = t.Cost.Plus(e.Cost), union(t.Refused, e.RefusedHosts...)
	if t.Over() {
		return
	}
	if job.Killed && e.Failure != nil && e.Unpushed == nil && e.Snapshot == nil {
		e.Failure = nil // being stopped is no failure of its own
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
	default:
		hold = s.succeed(t, job, e)
	}
	s.afterStep(t, job, hold, e.Failure == nil)
}

// afterStep goes on from a step. The commands that waited for it come before anything automatic.
func (s *step) afterStep(t *Task, job Job, hold *Hold, wentWell bool) {
	if !wentWell || hold != nil {
		s.dropPendingAccepts(t)
	}
	switch {
	case hold != nil:
		s.hold(t, hold)
	case job.Then != "":
		s.move(t, job.Then)
	case len(t.Pending) > 0:
		s.move(t, Paused)
		if s.carryOutPending(t); t.State == Paused {
			s.advance(t)
		}
	default:
		s.advance(t)
	}
}

// recordFiles takes note of what a step did to the branch.
func (s *step) recordFiles(t *Task, e Worked) {
	r := s.run
	if e.Snapshot != nil {
		s.announce(t, t.Branch, *e.Snapshot, false)
	}
	if e.Head == "" || t.result() != "" {
		return // it never got to the branch, or what it added came after the decision
	}
	t.Unpushed = e.Unpushed
	for n := range t.Chores {
		if t.Chores[n].Discard == e.From {
			t.Chores[n].Discard = e.Head // the work that a discard interrupted goes with it
		}
	}
	if !t.Over() || r.pullOf(t).State != PullClosed {
		s.moveHead(t, e.Head)
	}
	if r.OnIntegration() {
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
	if pull := r.pullOf(t); pull.State == PullMerged && !t.Over() && !r.Ended() && t.State == Working {
		*pull = Pull{} // it was merged without the right to do so; the new work needs a new one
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
		e.Session.Proven = before.Proven || e.Failure == nil && !job.Killed && !e.Released
		t.Sessions[job.Session] = e.Session
	}
	if !agentFailed { // a failed agent may have taken nothing in, so it hears everything again
		t.Stages[t.Stage].Briefed = true
		t.Notes = slices.DeleteFunc(t.Notes, func(n Note) bool { return slices.Contains(e.Told, n.ID) })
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
