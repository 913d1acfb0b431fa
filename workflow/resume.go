package workflow

import (
	"cmp"
	"slices"

	"sluice/workflow/command"
)

// Carried reports whether t was skipped, because an earlier run has its accepted result.
func (t *Task) Carried() bool { return t.AcceptedIn != "" }

// carries returns the run's own task of that id, if it was accepted and its result has come to
// the integration branch.
func (r *Run) carries(id TaskID) *Task {
	if t := r.Task(id); t != nil && !t.FollowsUp() && t.State == Accepted && !r.awaitsLanding(t) {
		return t
	}
	return nil
}

func (r *Run) carriesAll(plan *Plan) bool {
	return !slices.ContainsFunc(plan.Tasks, func(p TaskPlan) bool { return r.carries(p.ID) == nil })
}

// undelivered reports whether the run has ended with work on its integration branch that was not merged.
func (r *Run) undelivered() bool { return r.Ended() && r.Delivers && r.Pull.State != PullMerged }

// leavesWork reports whether a run of the plan that resumed this one would have something to do or to deliver.
func (r *Run) leavesWork(plan *Plan) bool {
	return !r.carriesAll(plan) || r.undelivered() && len(plan.Tasks) > 1
}

// Resumable reports whether `/submit --resume` would work with the workflow as it is.
func (r *Run) Resumable() bool {
	return !r.Discard && r.leavesWork(&Plan{Tasks: r.Plan.Tasks[:len(r.Own())]})
}

// cannotResume says why a submission cannot go on from the current run.
func (s *step) cannotResume(e Submitted) *refusal {
	last, afresh := s.run, command.Command{Name: command.Submit}
	switch {
	case last == nil:
		return refuse("This issue has had no run, so there is none to resume.").try(afresh)
	case !last.Ended() && !s.mayDecide(e.Origin):
		return s.notApprover()
	case last.Discard:
		return refuse("The work of run %s was discarded, so there is nothing to go on from.", last.Name).try(afresh)
	case len(e.Faults) == 0 && !last.leavesWork(e.Plan):
		return refuse("Every task of the workflow is already accepted, so nothing would run. Add a task with a new id, and say `/submit --resume` again.")
	}
	return nil
}

// resumeRun ends the last run, and starts one that skips what that accepted.
func (s *step) resumeRun(e Submitted) {
	last, o := s.issue.Latest(), e.Origin
	s.run = last
	if refused := s.cannotResume(e); refused != nil {
		s.reply(o, refused)
		return
	}
	if len(e.Faults) > 0 {
		s.emit(Report{To: o.By, Faults: e.Faults, Resume: true})
		return
	}
	if !last.Ended() {
		s.endRun(o)
		s.settle()
	}
	s.start(e)
	s.run.Resumes = last.Name
	if !last.carriesAll(e.Plan) { // or it would be decided before it has begun, with nothing to deliver
		s.carryOver(last)
	}
	s.acknowledge(o)
}

// carryOver skips the tasks that an earlier run has accepted. It is done again when the run begins,
// for a result that was still on its way to the integration branch.
func (s *step) carryOver(from *Run) {
	for _, t := range keep(s.run.Tasks, undecided) {
		if earlier := from.carries(t.ID); earlier != nil {
			d := *earlier.Decision
			d.Commit = ""
			s.decide(t, d)
			t.Summary, t.AcceptedIn = earlier.Summary, cmp.Or(earlier.AcceptedIn, from.Name)
		}
	}
}

// endRun ends the run whether or not it has its decision, and keeps its integration branch.
func (s *step) endRun(o Origin) {
	if s.run.Decision == nil {
		s.cancelRun(o)
	} else {
		s.endDelivery(Decision{Verdict: Cancel, By: o.By, At: o.At})
	}
}

// source returns the run that r goes on from, or nil. One that never began is looked through.
func (i *Issue) source(r *Run) *Run {
	source := i.Run(r.Resumes)
	if source != nil && source.Start == "" {
		return i.source(source)
	}
	return source
}

// resumeFrom has a run begin where its source has ended. It reports false while that one's jobs
// can still move its integration branch.
func (b *Begin) resumeFrom(source *Run) bool {
	switch {
	case !source.Swept && slices.ContainsFunc(source.Tasks, func(t *Task) bool {
		landing := source.Job != 0 || t.Pull.Number == 0 && source.Hold == nil
		return source.Direct(t) && (t.Job != nil || len(t.Chores) > 0) || source.awaitsLanding(t) && landing
	}):
		return false
	case source.Pull.State == PullMerged:
		b.BaseRef = source.Target // the work is there, perhaps squashed
	case source.Delivers:
		b.Resumed = &Resumed{source.Integration, source.Head.Commit, source.Start}
	default:
		b.BaseRef = source.Plan.BaseRef
	}
	return true
}

// awaitsNames reports whether r names a branch of its own choice while an earlier run, which may
// have had the same, has yet to be swept.
func (i *Issue) awaitsNames(r *Run) bool {
	names := func(t *Task) bool { return t.Plan.Branch != "" }
	return slices.ContainsFunc(r.Tasks, names) &&
		slices.ContainsFunc(i.Runs, func(earlier *Run) bool {
			return earlier != r && !earlier.Swept && slices.ContainsFunc(earlier.Tasks, names)
		})
}

// Resumed is the integration branch that a run goes on from.
type Resumed struct {
	Branch string `json:"branch"`
	Head   Commit `json:"head"` // as last seen; used only if the branch has been deleted
	// Start stays the start of the new run too: setup may run only on what no agent has touched.
	Start Commit `json:"start"`
}

// settleResumer lets a run begin that was waiting for the current, earlier one to come to rest.
func (s *step) settleResumer() {
	earlier, latest := s.run, s.issue.Latest()
	if latest != earlier && latest.Start == "" && !latest.Archived {
		s.run = latest
		s.settle()
		s.run = earlier
	}
}

// passesOn reports whether the tasks downstream of t have its work in their checkouts.
func (t *Task) passesOn() bool { return t.result() != "" || t.Carried() }
