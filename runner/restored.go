package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"sluice/queue"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
)

// Nothing tells a start from a start on a restored backup. So whatever is older than this process
// is compared with GitHub before it has any effect: a live run, a submission and a job.

// compareRun returns an event if GitHub shows that the live run's state is outdated.
func (h *handling) compareRun(ctx context.Context, message store.Message) ([]workflow.Event, error) {
	mailbox, run := webhooks.Mailbox(h.issue.Repo.ID, h.issue.Number), h.issue.Live()
	if message.Webhook != nil && message.Webhook.Kind == webhooks.Discussed { // it sets nothing off, and must cost no request
		return nil, nil
	}
	mayTellOfMerge := message.Webhook != nil && slices.Contains([]webhooks.Kind{webhooks.PullClosed, webhooks.IssueClosed, webhooks.Recheck}, message.Webhook.Kind)
	if _, compared := h.compared.Load(mailbox); run == nil {
		h.compared.Delete(mailbox)
	} else if !compared && !run.Submission.At.After(h.started) || mayTellOfMerge && run.HeldAsRestored() {
		if outdated, err := h.facts.Compare(ctx, h.issue, job.Ticket{}); err != nil || len(outdated.Signs) > 0 {
			return []workflow.Event{outdated}, err
		}
		h.compared.Store(mailbox, true)
	}
	return nil, nil
}

// compareSubmission puts what GitHub shows in front of the events, if they would start a run on an old submission.
func (h *handling) compareSubmission(ctx context.Context, events []workflow.Event) ([]workflow.Event, error) {
	if h.issue.Live() != nil || !slices.ContainsFunc(events, h.oldSubmission) {
		return events, nil
	}
	outdated, err := h.facts.Compare(ctx, h.issue, job.Ticket{})
	return slices.Insert(events, 0, workflow.Event(outdated)), err
}

func (h *handling) oldSubmission(ev workflow.Event) bool {
	var origin workflow.Origin
	switch e := ev.(type) {
	case event.Submitted:
		origin = e.Origin
	case event.Mentioned:
		origin = e.Origin
	case event.PlanAsked:
		origin = e.Origin
	}
	return origin.Writer && !origin.At.After(h.started)
}

// stopIfOutdated ends a job undone if GitHub shows that its run has gone on without it.
func (r *Runner) stopIfOutdated(ctx context.Context, queued *queue.Job, body store.Job) (stopped bool, err error) {
	_, ticket := store.Awaiting(queued.Body)
	if body.Made.After(r.started) || ticket.Job == 0 {
		return false, nil
	}
	mailbox := webhooks.Mailbox(body.Repo.ID, body.Issue)
	stored, err := r.Queue.State(ctx, mailbox)
	if err != nil {
		return false, err
	}
	issue, err := store.LoadIssue(stored)
	if err != nil || issue.Run(ticket.Subject.Run) == nil {
		return false, err
	}
	outdated := event.StateOutdated{Signs: issue.Outdated.Signs}
	if !issue.Outdated.At.After(body.Made) {
		if issue.Run(ticket.Subject.Run).Ended() {
			return false, nil
		}
		var idle job.Ticket
		if queued.Checkpoints[store.PushCheckpoint] == nil {
			idle = ticket
		}
		if outdated, err = r.facts.Compare(ctx, issue, idle); err != nil || len(outdated.Signs) == 0 {
			return false, err
		}
		// There is no lease on the mailbox here, so what seemed unknown may just have been new.
		if now, err := r.Queue.State(ctx, mailbox); err != nil || !maps.EqualFunc(stored, now, slices.Equal) {
			return false, cmp.Or(err, queue.RetryAfter(errors.New("the issue changed while it was compared with GitHub"), 0))
		}
	}
	return true, queued.Finish(ctx, body.Message(outdated), body.Message(ticket.Fail(workflow.OutdatedHold(outdated.Signs))))
}
