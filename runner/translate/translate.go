// Package translate turns the facts about a webhook into the events that the rules take. It is pure.
package translate

import (
	"cmp"
	"fmt"
	"slices"

	"sluice/config"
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
		events = slices.Concat(events, f.Pushes, f.Rules, eventsOf(issue, f))
	}
	if len(events) > 0 && hook.Thread.IsPull && hook.Thread.Open && issue.Run(hook.Subject.Run) != nil {
		// A person can get to a pull request before Sluice has heard that it managed to open it.
		events = slices.Insert(events, 0, workflow.Event(event.PullOpened{Subject: hook.Subject, Number: hook.Thread.Number}))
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
	case webhooks.Discussed:
		return one(event.Discussed{Node: f.Comment.NodeID, At: f.At})
	case webhooks.Ticked:
		if ticked, ok := f.Ticks(); ok {
			ticked.Origin = f.Act.Origin
			return one(ticked)
		}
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
	}
	return nil
}

func one(e workflow.Event) []workflow.Event { return []workflow.Event{e} }

// commanded is the event for an act that gives a command, or tries to.
func commanded(issue *state.Issue, f facts.Facts) workflow.Event {
	said, found := f.Act.Read(), f.Submission
	switch origin, c := said.Origin, said.Command; {
	case issue.Lacks(f.Act.Subject):
		return event.BadCommand{Origin: origin, Problem: command.Problem{Cause: fmt.Sprintf(
			"Sluice has no memory of run %s, as after a restore from an older backup, so nothing was done. Its branches are as it left them: "+
				"merge or close its pull requests by hand, or submit #%d again.", f.Act.Subject.Run, issue.Number)}}
	case c == nil || found.Problem != nil || f.Problem != nil:
		return event.BadCommand{Origin: origin, Problem: *cmp.Or(said.Problem, found.Problem, f.Problem)}
	case c.Name == command.Plan:
		return event.PlanAsked{Origin: origin, Guidance: c.Message, AsTask: found.Plan, Faults: found.Faults, Comments: found.Comments, Settings: found.Settings}
	case f.Act.StartsOnPull(c.Name) && issue.Live() == nil:
		return event.Mentioned{
			Invocation: workflow.Invocation{Origin: origin, Command: *c}, Plan: found.Plan, Faults: found.Faults,
			Barred: found.Pull.Barred(), Branch: found.Pull.Head.Branch, Target: found.Pull.Base.Branch,
			Background: plan.Background{Title: config.Visible(f.Thread.Title), Prose: config.Visible(f.Thread.Body)},
		}
	case act.ReadsIssue(c.Name) && !f.Act.OnPersonsPull():
		submitted := event.Submitted{
			Origin: origin, Plan: found.Plan, Faults: found.Faults, Rules: found.Rules, Resubmit: *c, DryRun: c.Name == command.Validate, Resume: c.Resume,
			Background: plan.Background{Title: config.Visible(f.Thread.Title), Prose: found.Prose, Comments: found.Comments},
		}
		submitted.Resubmit.FromPlan = false // an edit submits the issue's own body
		return submitted
	default:
		if origin.Gesture == workflow.ByButton {
			origin.Thread = 0 // the answer goes where the check's subject is discussed
		}
		inv := workflow.Invocation{Origin: origin, Command: *c, Conversations: f.Conversations, Included: f.Included}
		return event.Commanded{Invocation: inv, Subject: f.Act.Subject}
	}
}

// deliveryReviewed tells of a review as one that may count towards the base branch's review rule.
func deliveryReviewed(f facts.Facts) []workflow.Event {
	if f.Subject.Run == "" || f.Subject.Task != 0 || f.Review.State == webhooks.ReviewComment {
		return nil
	}
	reviewed := event.DeliveryReviewed{Run: f.Subject.Run, Pull: f.Thread.Number, Review: f.Review.ID}
	if f.Review.State == webhooks.ReviewApproved {
		reviewed.Approver = f.Sender.Login
	}
	return one(reviewed)
}

func issueState(f facts.Facts) (events []workflow.Event) {
	if f.Kind == webhooks.IssueClosed && (!f.Open || !f.Thread.IsPull) { // a person's pull request that is open again goes on
		events = one(event.IssueClosed{Origin: f.Act.Origin, Indirect: f.Act.ByBot || f.ClosedByCode})
	}
	if f.Open {
		events = append(events, event.IssueReopened{})
	}
	return events
}

func pullEnded(f facts.Facts) event.PullEnded {
	ended := event.PullEnded{Subject: f.Subject, Pull: workflow.Pull{Number: f.Thread.Number, State: workflow.PullClosed}, BaseGone: f.BaseGone}
	if f.Pull.Merged {
		ended.Pull.State = workflow.PullMerged
	}
	if !f.BySluice {
		ended.Origin = f.Act.Origin
	}
	return ended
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
