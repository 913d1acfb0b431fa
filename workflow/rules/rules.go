// Package rules decides what follows from each event. [Step] gives the event to its rule, and then starts whatever
// has become possible.
//
// Most rules are in the packages below this one, and each of those uses only the ones before it: step (the event
// in hand), task (one task's changes of status), run (the workflow as a whole), commands (what people ask for),
// and then work (a task's jobs) and news (what GitHub reports).
package rules

import (
	"fmt"
	"time"

	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/rules/commands"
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

// apply gives an event to its rule.
func apply(s *step.Step, ev workflow.Event) {
	switch e := ev.(type) {
	case job.Outcome:
		finish(s, e)
	case event.Submitted:
		onSubmitted(s, e)
	case event.PlanAsked:
		commands.OnPlanAsked(s, e)
	case event.Commanded:
		commands.OnCommanded(s, e)
	case event.BadCommand:
		commands.OnBadCommand(s, e)
	case event.Ticked:
		commands.OnTicked(s, e)
	case event.MissedObjection:
		commands.OnMissedObjection(s, e)
	case event.IssueClosed:
		news.OnIssueClosed(s, e)
	case event.IssueReopened:
		news.OnIssueReopened(s)
	case event.PullOpened:
		news.OnPullOpened(s, e)
	case event.PullEnded:
		news.OnPullEnded(s, e)
	case event.DeliveryReviewed:
		run.OnDeliveryReviewed(s, e)
	case event.HeadMoved:
		news.OnHeadMoved(s, e)
	case event.BaseMoved:
		run.OnBaseMoved(s, e)
	case event.BranchesFound:
		run.OnBranchesFound(s, e)
	case event.CIFailed:
		run.OnCIFailed(s, e)
	case event.CIPassed:
		run.OnCIPassed(s, e)
	case event.CIUnknown:
		run.OnCIUnknown(s)
	case event.Deployed:
		news.OnDeployed(s, e)
	case event.PreviewOverdue:
		news.OnPreviewOverdue(s, e)
	case event.Repositioned:
		onRepositioned(s, e)
	case event.DecidedAhead:
		onDecidedAhead(s, e)
	case job.Asked:
		task.OnAsked(s, e)
	case job.Spending:
		work.OnSpending(s, e)
	case job.Delayed:
		work.OnDelayed(s, e)
	case event.Shown:
		run.OnShown(s, e)
	case event.StateOutdated:
		news.OnStateOutdated(s, e)
	default:
		panic(fmt.Sprintf("%T has no rule in Step", ev))
	}
}
