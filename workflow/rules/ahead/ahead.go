// Package ahead lets blocked tasks work on results that have yet to be accepted. It takes each task's draft along
// its route by the ordinary rules, in a run that only supposes those results, and drops what they would have announced.
// Package work has the task adopt the steps later.
package ahead

import (
	"cmp"
	"maps"
	"slices"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/work"
	"sluice/workflow/state"
)

// DropStale ends the work ahead that has been adopted, and drops what no longer has its basis.
func DropStale(s *step.Step) {
	r := s.Run
	if !r.WorksAhead() {
		return
	}
	for _, t := range r.Tasks {
		if t.Ahead != nil && t.Started() && len(t.Ahead.Steps) == 0 && t.AheadJob() == nil {
			r.RenameResult(t, t.Ahead.Draft.Work.Head.Commit, t.Work.Head.Commit)
			t.Ahead = nil
		}
	}
	comments := r.CommentsDigest()
	for again := true; again; { // the tasks need not be listed in the graph's order
		again = false
		for _, t := range r.Tasks {
			if t.Ahead != nil && stale(r, t, comments) {
				work.DropAhead(s, t)
				again = true
			}
		}
	}
}

func stale(r *state.Run, t *state.Task, comments string) bool {
	basis, whole := r.BasisFor(t, comments)
	return !whole || !basis.Equal(t.Ahead.Basis) || t.Over() || t.Route.TakenOver || r.Ended()
}

// Start gives the room that the run's own tasks leave to the drafts, and takes it back when they need it.
func Start(s *step.Step) {
	r := s.Run
	if !r.Plan.WorkAhead {
		return
	}
	room := r.Plan.MaxConcurrency - len(lists.Keep(r.Tasks, atWork))
	for _, t := range slices.Backward(r.Tasks) {
		stopped := t.State() == state.Stopped || r.Halt == state.HaltStopped || r.Halt == state.HaltClosed
		if j := t.AheadJob(); j != nil && !j.Killed && (stopped || room < 0 && t.Job() == nil) {
			s.Kill(j)
			room++
		}
	}
	if r.Pending != nil || r.OpenUpdate() != nil {
		return
	}
	comments := r.CommentsDigest()
	for _, t := range r.Tasks {
		if room > 0 && t.State() == state.Blocked && t.AheadJob() == nil && work.AdmitsNew(r, t) {
			if startNext(s, t, comments); atWork(t) {
				room--
			}
		}
	}
}

func atWork(t *state.Task) bool { return t.Job() != nil || t.AheadJob() != nil && !t.AheadJob().Killed }

func startNext(s *step.Step, t *state.Task, comments string) {
	r := s.Run
	if t.Ahead == nil {
		if basis, whole := r.BasisFor(t, comments); whole && knowsBaseline(r, t) {
			startPrepare(s, t, basis)
		}
	} else if draft := t.Ahead.Draft; t.Ahead.Stop == "" && draft.State() == state.Queued && !r.ReadsIssueFor(draft) {
		startStep(s, t)
	}
}

// knowsBaseline reports whether t's baseline follows from its upstream. On a shared branch, any task that can
// come before it would be in there too.
func knowsBaseline(r *state.Run, t *state.Task) bool {
	return !t.OnIntegration() || t.Shares() && len(r.Above(t))+len(r.Below(t))+1 == len(r.Tasks)
}

// supposing applies a rule to t's draft. Its effects go nowhere.
func supposing(s *step.Step, t *state.Task, rule func(*step.Step, *state.Task)) {
	issue := s.Issue.Supposing(s.Run, t)
	supposed := &step.Step{Issue: issue, Run: issue.Latest(), Now: s.Now, Exact: s.Exact}
	rule(supposed, t.Ahead.Draft)
	s.Run.LastID = supposed.Run.LastID
}

func startPrepare(s *step.Step, t *state.Task, basis state.Basis) {
	r := s.Run
	t.Ahead = &state.Ahead{Basis: basis, Draft: t.NewDraft()}
	for _, id := range slices.Sorted(maps.Keys(basis.Results)) {
		if upstream := r.Task(id).Ahead; upstream != nil {
			t.Ahead.Bundles = append(t.Ahead.Bundles, upstream.Bundles...)
		}
	}
	prepare := job.PrepareAhead{
		Ticket: s.Ticket(t), Start: r.Integration.Start, Onto: cmp.Or(r.Integration.From, r.Integration.Start),
		Bundles: t.Ahead.Bundles, Message: s.Message(t, 0, t.Plan.Title),
	}
	supposing(s, t, func(s *step.Step, draft *state.Task) { prepare.Pieces = s.Run.BaselinePieces(draft) })
	s.StartJob(prepare)
	if t.Plan.HasAgent() {
		run.ReadIssue(s)
	}
}

func startStep(s *step.Step, t *state.Task) {
	allowance := s.Run.AheadAllowance(t)
	if t.Ahead.Draft.Role() != "" && workflow.UsedUp(allowance) {
		t.Ahead.Stop = state.StopBudget
		return
	}
	request, agent := job.WorkAhead{Bundles: t.Ahead.Bundles, Spent: s.Run.SpentAhead()}, state.JobAgent{}
	supposing(s, t, func(s *step.Step, draft *state.Task) { request.Work, agent = work.NextStep(s, draft) })
	if request.Turn != nil {
		request.Turn.Allowance = allowance
	}
	s.StartJob(request).JobAgent = agent
}
