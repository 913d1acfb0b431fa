// Package rules decides what follows from each event. [Step] gives the event to its rule, and then starts whatever
// has become possible.
//
// Most rules are in the packages below this one, and each of those uses only the ones before it: step (the event
// in hand), task (one task's changes of status), run (the workflow as a whole), mention (a run on a person's pull
// request), commands (what people ask for), and then work (a task's jobs), ahead (work ahead of a gate) and news (what GitHub reports).
package rules

import (
	"fmt"
	"time"

	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/rules/ahead"
	"sluice/workflow/rules/commands"
	"sluice/workflow/rules/mention"
	"sluice/workflow/rules/news"
	"sluice/workflow/rules/run"
	"sluice/workflow/rules/step"
	"sluice/workflow/rules/task"
	"sluice/workflow/rules/work"
	"sluice/workflow/state"
)

// Step applies one event to the issue, and returns what must be done because of it.
// now is the time by GitHub's clock.
func Step(i *state.Issue, now time.Time, ev workflow.Event) []workflow.Effect {
	s := &step.Step{Issue: i, Exact: now, Now: now.Truncate(time.Second)}
	apply(s, ev)
	if s.Run != nil && !s.Run.Archived {
		startWhatIsDue(s)
		startResumingRun(s)
	}
	commands.SendReplies(s)
	return s.Effects
}

// apply gives an event to the first rule in eventRules that takes its type.
func apply(s *step.Step, ev workflow.Event) {
	for _, try := range eventRules {
		if try(s, ev) {
			return
		}
	}
	panic(fmt.Sprintf("%T has no rule in eventRules", ev))
}

// eventRules lists the rule for each type of event. A rule's parameter says which type it is for.
var eventRules = []func(*step.Step, workflow.Event) bool{
	on(onOutcome),
	on(onSubmitted),
	on(mention.OnMentioned),
	on(onRulesRead),
	on(onRepositioned),
	on(onDecidedAhead),

	on(commands.OnPlanAsked),
	on(commands.OnCommanded),
	on(commands.OnBadCommand),
	on(commands.OnTicked),
	on(commands.OnMissedObjection),

	on(news.OnIssueClosed),
	on(news.OnIssueReopened),
	on(news.OnPullOpened),
	on(news.OnPullEnded),
	on(news.OnHeadMoved),
	on(news.OnDeployed),
	on(news.OnPreviewOverdue),
	on(news.OnStateOutdated),

	on(run.OnDeliveryReviewed),
	on(run.OnDiscussed),
	on(run.OnBaseMoved),
	on(run.OnBranchesFound),
	on(run.OnCIFailed),
	on(run.OnCIPassed),
	on(run.OnCIUnknown),
	on(run.OnShown),

	on(task.OnAsked),
	on(work.OnSpending),
	on(work.OnDelayed),
}

// on applies a rule to the events of its type, and reports false for any other.
func on[E workflow.Event](rule func(*step.Step, E)) func(*step.Step, workflow.Event) bool {
	return func(s *step.Step, ev workflow.Event) bool {
		e, fits := ev.(E)
		if fits {
			rule(s, e)
		}
		return fits
	}
}

// onOutcome takes a job out of the table, and gives its outcome to the rule. It drops an outcome that
// is late or repeated.
func onOutcome(s *step.Step, outcome job.Outcome) {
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
		work.OnStepEnded(s, t, j, e)
	case job.PreparedAhead:
		ahead.OnPrepared(s, t, e)
	case job.WorkedAhead:
		ahead.OnWorked(s, t, j, e)
	case job.TaskUpdated:
		work.OnTaskUpdated(s, t, j, e)
	case job.RolledBack:
		work.OnRolledBack(s, t, e)
	case job.ChangesListed:
		news.OnChangesListed(t, e)
	case job.Landed:
		run.OnLanded(s, j, e)
	case job.Linearized:
		run.OnLinearized(s, j, e)
	case job.CIReleased:
		work.OnCIReleased(s, t, j, e)
	case job.PullRead:
		mention.OnPullRead(s, t, j, e)
	case job.Appended:
		mention.OnAppended(s, t, e)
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
	case job.IssueRead:
		run.OnIssueRead(s, e)
	case job.OwnersFound:
		run.OnOwnersFound(s, t, j, e)
	case job.CleanedUp:
		run.OnCleanedUp(s, j, e)
	case job.Done:
	default:
		panic(fmt.Sprintf("%T has no rule in applyOutcome", outcome))
	}
}
