package ahead

import (
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/rules/work"
	"sluice/workflow/state"
)

// OnPrepared gives t's draft its baseline.
func OnPrepared(s *step.Step, t *state.Task, e job.PreparedAhead) {
	switch t.Agent.ListBlobs(e.Bundle); {
	case t.Ahead == nil:
	case e.Failure != nil:
		t.Ahead.Stop = state.StopFailure
	case e.Baseline == "":
		t.Ahead.Stop = state.StopConflict
	default:
		t.Ahead.Bundles = []string{e.Bundle}
		supposing(s, t, func(s *step.Step, draft *state.Task) {
			draft.Work.Baseline, draft.Work.Target = e.Baseline, s.Run.Target.Commit
			task.SetHead(s, draft, e.Baseline)
			task.Advance(s, draft)
		})
	}
}

// OnWorked keeps a step for t to adopt, and takes its draft on.
func OnWorked(s *step.Step, t *state.Task, j *state.Job, e job.WorkedAhead) {
	t.Agent.ListBlobs(e.Blobs()...)
	if j.Kind != job.KindFor[job.WorkAhead]() {
		work.AdoptOwn(s, t, j, e)
		return
	}
	if t.Ahead == nil || !keeps(t.Ahead, e) {
		t.Dropped = t.Dropped.Plus(e.Cost)
		return
	}
	t.Ahead.Bundles = []string{e.Bundle}
	t.Ahead.Steps = append(t.Ahead.Steps, state.AheadStep{Position: t.Ahead.Draft.Position(), Done: e})
	supposing(s, t, func(s *step.Step, draft *state.Task) {
		draft.Status = state.StatusWorking
		work.OnWorked(s, draft, &state.Job{JobAgent: j.JobAgent}, e.Worked) // the task won't know either who has interrupted it
	})
}

// keeps reports whether a step is worth adopting, and says where the draft has to stop. The task tries for itself
// what may go better later: it should not be held for an outage that is over, or a host that has been allowed.
func keeps(ahead *state.Ahead, e job.WorkedAhead) bool {
	switch failure := e.Failure; {
	case e.Outside:
		ahead.Stop = state.StopOutside
		return false
	case failure == nil:
	case failure.Reason == workflow.BudgetExhausted:
		ahead.Stop = state.StopBudget
		return e.Reached
	case len(failure.Hosts) > 0, failure.Reason != workflow.CheckFailed && failure.Reason != workflow.Timeout:
		ahead.Stop = state.StopFailure
		return false
	}
	return !e.Interrupted || e.Reached || e.Committed
}
