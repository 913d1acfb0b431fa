package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
)

// reading turns one webhook into events, looking up on GitHub what its payload cannot be
// trusted for: the sender's rights and the branches' real heads.
type reading struct {
	*handling
	hook    webhooks.Event
	subject workflow.Subject // of the pull request on which it happened; zero on the issue
	client  *gh.Client
}

// read also brings the issue's names up to date: any of them can change at any time.
func (h *handling) read(ctx context.Context, letter store.Message) ([]workflow.Event, error) {
	issue, hook := h.issue, *letter.Webhook
	hook.At = cmp.Or(hook.At, h.GitHub.Now().Truncate(time.Second)) // a check's webhook has no time
	h.followRepo(hook)
	if letter.Subject.Run == "" && hook.Thread.Title != "" {
		issue.Title, issue.Assignees = hook.Thread.Title, hook.Thread.Assignees
	}
	r := &reading{h, hook, letter.Subject, h.GitHub.Repo(issue.Repo)}
	if admitted, err := r.passDoorman(ctx); !admitted {
		return nil, err
	}
	events, err := r.events(ctx)
	if run := issue.Run(r.subject.Run); run != nil && len(events) > 0 && hook.Thread.IsPull && hook.Thread.Open {
		// A person can get to a pull request before Sluice has heard that it managed to open it.
		events = slices.Insert(events, 0, workflow.Event(workflow.PullOpened{Subject: r.subject, Number: hook.Thread.Number}))
	}
	return events, err
}

// letterOf addresses a webhook of this thread to its issue.
func (r *reading) letterOf(hook webhooks.Event) queue.Message {
	return store.Message{Webhook: &hook, Subject: r.subject}.To(r.issue.Repo.ID, r.issue.Number)
}

func (r *reading) events(ctx context.Context) ([]workflow.Event, error) {
	switch hook := r.hook; hook.Kind {
	case webhooks.IssueOpened, webhooks.IssueLabeled:
		return r.submit(ctx, r.origin(workflow.ByLabel, hook.Delivery), submitOnLabel)
	case webhooks.IssueEdited:
		return r.submit(ctx, r.origin(workflow.ByEditing, hook.Delivery), r.issue.Again)
	case webhooks.IssueReopened:
		return r.issueState(ctx)
	case webhooks.Commented, webhooks.Reviewed, webhooks.ReviewCommented, webhooks.CheckButton, webhooks.IssueClosed, webhooks.PullClosed:
		return r.inOrder(ctx)
	case webhooks.ReviewDismissed:
		return r.deliveryReviewed(), nil
	case webhooks.Recheck:
		return r.recheck(ctx)
	case webhooks.CommentDeleted:
		r.poke.Audit = hook.Thread.Number
		return nil, nil
	case webhooks.CheckRerun:
		return r.button(ctx)
	case webhooks.Ticked:
		return r.ticks(ctx)
	case webhooks.PullReopened:
		return []workflow.Event{workflow.PullOpened{Subject: r.subject, Number: hook.Thread.Number, Again: true}}, nil
	case webhooks.PullPushed:
		return r.lookAtPull(ctx)
	case webhooks.CIFailed:
		return []workflow.Event{workflow.CIFailed{Run: r.subject.Run, Commit: workflow.Commit(hook.Branches.Commit)}}, nil
	case webhooks.CIPassed:
		return []workflow.Event{workflow.CIPassed{Run: r.subject.Run, Commit: workflow.Commit(hook.Branches.Commit)}}, nil
	case webhooks.BranchPushed:
		return []workflow.Event{workflow.BaseMoved{Run: r.subject.Run}}, nil
	case webhooks.Deployed:
		return []workflow.Event{workflow.Deployed{Subject: r.subject, Preview: previewOf(hook.Deployment)}}, nil
	default:
		return nil, nil
	}
}

// act reads one of the acts whose order matters.
func (r *reading) act(ctx context.Context) ([]workflow.Event, error) {
	switch r.hook.Kind {
	case webhooks.Reviewed:
		if slices.Contains(r.issue.Heard, actName(r.hook)) { // it has been caught up on
			return nil, nil
		}
		events, err := r.review(ctx)
		return append(events, r.deliveryReviewed()...), err
	case webhooks.ReviewCommented:
		return r.review(ctx)
	case webhooks.CheckButton:
		return r.button(ctx)
	case webhooks.IssueClosed:
		return r.issueState(ctx)
	case webhooks.PullClosed:
		return r.pullEnded(ctx)
	default:
		return r.comment(ctx)
	}
}

// deliveryReviewed tells of a review as one that may count towards the base branch's review rule.
func (r *reading) deliveryReviewed() []workflow.Event {
	hook := r.hook
	if r.subject.Run == "" || r.subject.Task != 0 || hook.Review.State == webhooks.ReviewComment {
		return nil
	}
	reviewed := workflow.DeliveryReviewed{Run: r.subject.Run, Pull: hook.Thread.Number, Review: hook.Review.ID}
	if hook.Review.State == webhooks.ReviewApproved {
		reviewed.Approver = hook.Sender.Login
	}
	return []workflow.Event{reviewed}
}

// origin describes the sender's act. Its rights are still to be looked up.
func (r *reading) origin(gesture workflow.Gesture, id string) workflow.Origin {
	return workflow.Origin{
		Gesture: gesture, ID: fmt.Sprint(gesture, "/", id), Thread: r.hook.Thread.Number,
		By: r.hook.Sender.Login, At: r.hook.At,
	}
}

func (r *reading) authorize(ctx context.Context, o *workflow.Origin) (err error) {
	if o.Writer, err = r.client.IsWriter(ctx, o.By); err == nil {
		r.doorman.doorOf(r.issue.Repo).learn(r.issue.Repo, o.By, o.Writer)
	}
	return err
}

// issueState follows the issue being closed or reopened. Such webhooks can come in the wrong
// order, so it goes by how the issue stands now.
func (r *reading) issueState(ctx context.Context) ([]workflow.Event, error) {
	if run := r.issue.Latest(); len(r.issue.Faults) == 0 && (run == nil || run.Decision != nil) {
		return nil, nil
	}
	open, err := r.client.IsOpen(ctx, r.issue.Number)
	if err != nil {
		return nil, err
	}
	var events []workflow.Event
	if r.hook.Kind == webhooks.IssueClosed {
		closed := workflow.IssueClosed{Origin: r.origin(workflow.ByClosing, r.hook.Delivery), Indirect: r.hook.Sender.Bot}
		if !closed.Indirect {
			if closed.Indirect, err = r.client.ClosedByCode(ctx, r.issue.Number); err != nil {
				return nil, err
			}
			if err := r.authorize(ctx, &closed.Origin); err != nil {
				return nil, err
			}
		}
		events = append(events, closed)
	}
	if open {
		events = append(events, workflow.IssueReopened{})
	}
	return events, nil
}

func (r *reading) pullEnded(ctx context.Context) ([]workflow.Event, error) {
	if r.forgottenPull() {
		return nil, nil
	}
	hook := r.hook
	ended := workflow.PullEnded{Subject: r.subject, Pull: workflow.Pull{Number: hook.Thread.Number, State: workflow.PullClosed}}
	o := r.origin(workflow.ByClosing, hook.Delivery)
	if hook.Pull.Merged {
		ended.Pull.State, o.Gesture, o.By = workflow.PullMerged, workflow.ByMerging, cmp.Or(hook.Pull.MergedBy, o.By)
	}
	if o.By == r.GitHub.Bot {
		return []workflow.Event{ended}, nil
	}
	moves, err := r.lookAtPull(ctx) // the webhook of a last push may be behind this one
	if err == nil {
		err = r.authorize(ctx, &o)
	}
	if err == nil {
		ended.BaseGone, err = r.targetGone(ctx)
	}
	o.Commit = workflow.Commit(hook.Pull.Head)
	ended.Origin = o
	return append(moves, ended), err
}

// targetGone reports whether the pull request is a delivery that was closed, and whose base no longer exists.
func (r *reading) targetGone(ctx context.Context) (bool, error) {
	run := r.issue.Run(r.subject.Run)
	if run == nil || run.Ended() || r.subject.Task != 0 || r.hook.Pull.Merged {
		return false, nil
	}
	tip, err := r.client.Head(ctx, run.Target)
	return tip == "", err
}

// lookAtPull looks at the pull request's branch. People delete one as they close its pull request.
func (r *reading) lookAtPull(ctx context.Context) ([]workflow.Event, error) {
	return look(ctx, r.client, r.issue.Run(r.subject.Run), r.hook.Pull.HeadRef, workflow.Commit(r.hook.Pull.Head))
}

func (r *reading) button(ctx context.Context) ([]workflow.Event, error) {
	check := r.hook.Check
	press, ok := view.ParseButton(check.ExternalID, check.Identifier)
	if !ok {
		return nil, nil
	}
	o := r.origin(workflow.ByButton, r.hook.Delivery)
	if r.issue.Run(press.Subject.Run) == nil {
		return r.forgotten(ctx, o, press.Subject.Run)
	}
	o.Thread, o.Commit, o.Epoch = 0, workflow.Commit(check.Commit), press.Epoch
	return r.command(ctx, workflow.Commanded{Order: workflow.Order{Origin: o, Command: press.Command}, Subject: press.Subject})
}

func (r *reading) ticks(ctx context.Context) ([]workflow.Event, error) {
	// The body before the edit says which form it is, since the edit may have changed that too.
	subject, form, before, ok := view.ReadSheet(r.hook.Comment.Before)
	sameSubject, sameForm, after, stillOK := view.ReadSheet(r.hook.Comment.Body)
	if !ok || !stillOK || subject != sameSubject || form != sameForm {
		return nil, nil
	}
	o := r.origin(workflow.ByTick, r.hook.Delivery)
	err := r.authorize(ctx, &o)
	return []workflow.Event{workflow.Ticked{Origin: o, Subject: subject, Form: form, Before: before, After: after}}, err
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

// look reads a branch's real head, and reports it if a person has moved it. ifGone stands for
// the head of a branch that has been deleted.
func look(ctx context.Context, client *gh.Client, run *workflow.Run, branch string, ifGone workflow.Commit) ([]workflow.Event, error) {
	if run == nil || run.Archived {
		return nil, nil
	}
	head, err := client.Head(ctx, branch)
	head = cmp.Or(head, ifGone)
	if err != nil || head == "" || head == run.KnownHead(branch) {
		return nil, err
	}
	push, err := client.PushOf(ctx, branch, head)
	if err != nil || push.ByApp { // the job that pushed will say so itself
		return nil, err
	}
	return []workflow.Event{workflow.HeadMoved{Run: run.Name, Branch: branch, Head: workflow.Head{Commit: head, At: push.At}}}, nil
}
