package facts

import (
	"cmp"
	"fmt"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/state"
)

// Hook is a webhook of one of an issue's threads. It is GitHub's, or made up from what GitHub lists
// for one that did not come.
type Hook struct {
	webhooks.Event
	Subject workflow.Subject // of the pull request on which it happened; zero on the issue
	Slug    string           // the App's
}

// act describes what the sender did. Their rights, and a review's inline comments, are still to be looked up.
func (h Hook) act(issue *state.Issue) act.Act {
	a := act.Act{
		Origin:  workflow.Origin{Thread: h.Thread.Number, By: h.Sender.Login, At: h.At},
		Subject: h.Subject, Issue: issue.Number, OnPull: h.Thread.IsPull, Closed: !h.Thread.Open, ByBot: h.Sender.Bot, Slug: h.Slug,
	}
	switch h.Kind {
	case webhooks.IssueOpened, webhooks.IssueLabeled:
		a.Gesture, a.Command = workflow.ByLabel, &command.Command{Name: command.Submit}
	case webhooks.IssueEdited:
		a.Gesture, a.Command = workflow.ByEditing, new(issue.Resubmit)
	case webhooks.Commented:
		a.Gesture, a.Number, a.Node, a.URL, a.Text = workflow.ByComment, h.Comment.ID, h.Comment.NodeID, h.Comment.URL, h.Comment.Body
	case webhooks.Reviewed:
		a.Gesture, a.Number, a.Node, a.URL, a.Text = workflow.ByReview, h.Review.ID, h.Review.NodeID, h.Review.URL, h.Review.Body
		a.Verdict, a.Commit = act.Verdict(h.Review.State), workflow.Commit(h.Review.Commit)
		if a.OnPersonsPull() { // the verdict and the commit are about the person's work
			a.Verdict, a.Commit = act.Comments, ""
		}
	case webhooks.ReviewCommented:
		a.Gesture, a.Number, a.Text = workflow.ByReview, h.Comment.ReviewID, h.Comment.Body
	case webhooks.CheckButton, webhooks.CheckRerun:
		a.Gesture, a.Commit = workflow.ByButton, workflow.Commit(h.Check.Commit)
		if press, ok := view.ParseButton(h.Check.ExternalID, h.Check.Identifier); ok {
			a.Subject, a.Epoch, a.Command = press.Subject, press.Epoch, &press.Command
		}
	case webhooks.Ticked:
		a.Gesture = workflow.ByTick
	case webhooks.IssueClosed, webhooks.PullClosed:
		a.Gesture, a.Commit = workflow.ByClosing, workflow.Commit(h.Pull.Head)
	default:
	}
	if a.ID = workflow.ActID(a.Gesture, h.Delivery); a.Number != 0 {
		a.ID = workflow.ActID(a.Gesture, a.Number)
	}
	if h.Kind == webhooks.PullClosed && h.Pull.Merged {
		a.Gesture, a.By = workflow.ByMerging, cmp.Or(h.Pull.MergedBy, a.By)
	}
	return a
}

// Ticks reads what an edit did to a form's checkboxes. It reports false unless the comment is the same
// form before and after, since the edit may have changed the marker too.
func (h Hook) Ticks() (event.Ticked, bool) {
	subject, form, before, ok := view.ReadCheckboxes(h.Comment.Before)
	sameSubject, sameForm, after, stillOK := view.ReadCheckboxes(h.Comment.Body)
	return event.Ticked{Subject: subject, Form: form, Before: before, After: after}, ok && stillOK && subject == sameSubject && form == sameForm
}

// on returns a blank webhook of one of the same issue's threads.
func (h Hook) on(t state.OpenThread) Hook {
	thread := webhooks.Thread{Number: t.Number, IsPull: t.IsPull, Open: true}
	return Hook{webhooks.Event{Installation: h.Installation, Repo: h.Repo, Thread: thread}, t.Subject, h.Slug}
}

func (h Hook) thread() state.OpenThread {
	return state.OpenThread{Number: h.Thread.Number, Subject: h.Subject, IsPull: h.Thread.IsPull}
}

// madeUp returns the webhook that an act on this thread would have had.
func (h Hook) madeUp(kind webhooks.Kind, listed gh.IssueEvent) Hook {
	return Hook{webhooks.Event{
		Kind: kind, Delivery: fmt.Sprint("act/", listed.ID), Installation: h.Installation, Repo: h.Repo, Thread: h.Thread, Pull: h.Pull,
		Sender: webhooks.Sender{Login: listed.By, Bot: listed.ByBot}, At: listed.At,
	}, h.Subject, h.Slug}
}

func (h Hook) ofComment(c gh.Comment) Hook {
	made := h.madeUp(webhooks.Commented, gh.IssueEvent{ID: c.ID, By: c.By, At: c.At})
	made.Comment = webhooks.Comment{ID: c.ID, NodeID: c.Node, Body: c.Body, URL: c.URL}
	return made
}

func (h Hook) ofReview(r gh.Review) Hook {
	made := h.madeUp(webhooks.Reviewed, gh.IssueEvent{ID: r.ID, By: r.By, At: r.At})
	made.Review = webhooks.Review{ID: r.ID, NodeID: r.Node, State: webhooks.ReviewState(r.State), Body: r.Body, Commit: string(r.Commit), URL: r.URL}
	return made
}

// withPull adds what a webhook would say of the pull request.
func (h Hook) withPull(pull gh.Pull) Hook {
	h.Pull = webhooks.Pull{Head: string(pull.Head.Commit), HeadRef: pull.Head.Branch, Merged: pull.State() == workflow.PullMerged}
	return h
}
