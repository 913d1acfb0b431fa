package rules

import (
	"fmt"

	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/rules/commands"
	"sluice/workflow/rules/news"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/work"
	"sluice/workflow/state"
)

// finish takes a job out of the table, and gives its outcome to the rule. It drops an outcome that
// is late or repeated.
func finish(s *step.Step, outcome job.Outcome) {
	result := outcome.JobResult()
	s.Run = s.Issue.Run(result.Subject.Run)
	j := s.Issue.Jobs.Find(result.Ticket)
	_, failed := outcome.(job.Failed)
	if j == nil && (result.Job != 0 || failed) {
		return
	} else if failed {
		outcome = j.Kind.Outcome(result)
	}
	s.Issue.RemoveJobs(j)
	if t := s.Task(result.Subject); t != nil {
		t.Cost = t.Cost.Plus(result.Cost)
	}
	if j != nil && j.Pushed {
		s.Emit(effect.ReadHead{Run: s.Run.Name, Branch: s.Run.WorkspaceOf(s.Run.Task(j.Subject.Task)).Branch})
	}
	applyOutcome(s, j, outcome)
}

// applyOutcome gives an outcome to its rule. j is nil if the state did not wait for it.
func applyOutcome(s *step.Step, j *state.Job, outcome job.Outcome) {
	switch t := s.Task(outcome.JobResult().Subject); e := outcome.(type) {
	case job.Begun:
		run.OnBegun(s, e)
	case job.Prepared:
		work.OnPrepared(s, t, j, e)
	case job.Worked:
		work.OnWorked(s, t, j, e)
	case job.TaskUpdated:
		work.OnTaskUpdated(s, t, j, e)
	case job.RolledBack:
		work.OnRolledBack(s, t, e)
	case job.ChangesListed:
		news.OnChangesListed(t, e)
	case job.Landed:
		run.OnLanded(s, j, e)
	case job.Resolved:
		run.OnResolved(s, j, e)
	case job.Consulted:
		commands.OnConsulted(s, t, j, e)
	case job.PlanWritten:
		commands.OnPlanWritten(s, j, e)
	case job.Probed:
		run.OnProbed(s, e)
	case job.Verified:
		run.OnVerified(s, j, e)
	case job.CIRead:
		run.OnCIRead(s, j, e)
	case job.ReviewsRead:
		run.OnReviewsRead(s, e)
	case job.CleanedUp:
		run.OnCleanedUp(s, j, e)
	case job.Done:
	default:
		panic(fmt.Sprintf("%T has no rule in applyOutcome", outcome))
	}
}
