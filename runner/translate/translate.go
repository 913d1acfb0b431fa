// Package translate turns the facts about a webhook into the events that the rules take. It is pure.
package translate

import (
	"cmp"
	"fmt"
	"slices"

	"sluice/config"
	"sluice/gh/view"
	"sluice/runner/facts"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// Events returns the events for what a webhook has led to, in order.
func Events(issue *state.Issue, hook facts.Hook, found []facts.Facts) (events []workflow.Event) {
	for _, f := range found {
		events = slices.Concat(events, Pushes(f.Pushes), eventsOf(issue, f))
	}
	if len(events) > 0 && hook.Thread.IsPull && hook.Thread.Open && issue.Run(hook.Subject.Run) != nil {
		// A person can get to a pull request before Sluice has heard that it managed to open it.
		events = slices.Insert(events, 0, workflow.Event(event.PullOpened{Subject: hook.Subject, Number: hook.Thread.Number}))
	}
	return events
}

// Pushes returns people's pushes as events.
func Pushes(pushes []event.HeadMoved) (events []workflow.Event) {
	for _, push := range pushes {
		events = append(events, push)
	}
	return events
}

func eventsOf(issue *state.Issue, f facts.Facts) []workflow.Event {
	if f.Edited {
		return one(event.MissedObjection{Origin: f.Act.Origin})
	}
	switch run := f.Subject.Run; f.Kind {
	case webhooks.IssueOpened, webhooks.IssueLabeled, webhooks.IssueEdited, webhooks.Commented, webhooks.ReviewCommented,
		webhooks.CheckButton, webhooks.CheckRerun:
		return one(commanded(issue, f))
	case webhooks.Reviewed:
		return append(one(commanded(issue, f)), deliveryReviewed(f)...)
	case webhooks.ReviewDismissed:
		return deliveryReviewed(f)
	case webhooks.Ticked:
		return ticked(f)
	case webhooks.IssueClosed, webhooks.IssueReopened:
		return issueState(f)
	case webhooks.PullClosed:
		return one(pullEnded(f))
	case webhooks.PullReopened:
		return one(event.PullOpened{Subject: f.Subject, Number: f.Thread.Number, Again: true})
	case webhooks.CIFailed:
		return one(event.CIFailed{Run: run, Commit: workflow.Commit(f.Branches.Commit)})
	case webhooks.CIPassed:
		return one(event.CIPassed{Run: run, Commit: workflow.Commit(f.Branches.Commit)})
	case webhooks.Recheck:
		return one(event.CIUnknown{})
	case webhooks.BranchPushed:
		return one(event.BaseMoved{Run: run})
	case webhooks.Deployed:
		return one(event.Deployed{Subject: f.Subject, Preview: previewOf(f.Deployment)})
	default:
		return nil
	}
}

func one(e workflow.Event) []workflow.Event { return []workflow.Event{e} }

// commanded is the event for an act that gives a command, or tries to.
func commanded(issue *state.Issue, f facts.Facts) workflow.Event {
	said, found := f.Act.Read(), f.Submission
	switch o, c := said.Origin, said.Command; {
	case issue.Lacks(f.Act.Subject):
		return event.BadCommand{Origin: o, Problem: command.Problem{Cause: fmt.Sprintf(
			"Sluice has no memory of run %s, as after a restore from an older backup, so nothing was done. Its branches are as it left them: "+
				"merge or close its pull requests by hand, or submit #%d again.", f.Act.Subject.Run, issue.Number)}}
	case c == nil || found.Problem != nil:
		return event.BadCommand{Origin: o, Problem: *cmp.Or(said.Problem, found.Problem)}
	case c.Name == command.Plan:
		return event.PlanAsked{Origin: o, Guidance: c.Message, AsTask: found.Plan, Faults: found.Faults, Comments: found.Comments, Settings: found.Settings}
	case act.ReadsIssue(c.Name):
		e := event.Submitted{
			Origin: o, Plan: found.Plan, Faults: found.Faults, Resubmit: *c, DryRun: c.Name == command.Validate, Resume: c.Resume,
			Background: plan.Background{Title: config.Visible(f.Thread.Title), Prose: found.Prose, Comments: found.Comments},
		}
		e.Resubmit.FromPlan = false // an edit submits the issue's own body
		return e
	default:
		if o.Gesture == workflow.ByButton {
			o.Thread = 0 // the answer goes where the check's subject is discussed
		}
		return event.Commanded{Invocation: workflow.Invocation{Origin: o, Command: *c}, Subject: f.Act.Subject}
	}
}

// deliveryReviewed tells of a review as one that may count towards the base branch's review rule.
func deliveryReviewed(f facts.Facts) []workflow.Event {
	if f.Subject.Run == "" || f.Subject.Task != 0 || f.Review.State == webhooks.ReviewComment {
		return nil
	}
	e := event.DeliveryReviewed{Run: f.Subject.Run, Pull: f.Thread.Number, Review: f.Review.ID}
	if f.Review.State == webhooks.ReviewApproved {
		e.Approver = f.Sender.Login
	}
	return one(e)
}

// ticked goes by the body before the edit to tell which form it is, since the edit may have changed that too.
func ticked(f facts.Facts) []workflow.Event {
	subject, form, before, ok := view.ReadCheckboxes(f.Comment.Before)
	sameSubject, sameForm, after, stillOK := view.ReadCheckboxes(f.Comment.Body)
	if !ok || !stillOK || subject != sameSubject || form != sameForm {
		return nil
	}
	return one(event.Ticked{Origin: f.Act.Origin, Subject: subject, Form: form, Before: before, After: after})
}

func issueState(f facts.Facts) (events []workflow.Event) {
	if f.Kind == webhooks.IssueClosed {
		events = one(event.IssueClosed{Origin: f.Act.Origin, Indirect: f.Act.ByBot || f.ClosedByCode})
	}
	if f.Open {
		events = append(events, event.IssueReopened{})
	}
	return events
}

func pullEnded(f facts.Facts) event.PullEnded {
	e := event.PullEnded{Subject: f.Subject, Pull: workflow.Pull{Number: f.Thread.Number, State: workflow.PullClosed}, BaseGone: f.BaseGone}
	if f.Pull.Merged {
		e.Pull.State = workflow.PullMerged
	}
	if !f.BySluice {
		e.Origin = f.Act.Origin
	}
	return e
}

func previewOf(d webhooks.Deployment) workflow.Preview {
	preview := workflow.Preview{Commit: workflow.Commit(d.Commit), State: workflow.PreviewPending, Environment: d.Environment, URL: d.URL, ID: d.StatusID}
	switch d.State {
	case "success":
		preview.State = workflow.PreviewReady
	case "failure", "error":
		preview.State = workflow.PreviewFailed
	}
	return preview
}
