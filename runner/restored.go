package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"sluice/queue"
	"sluice/runner/facts"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/job"
)

// start is this process's start, or the later moment at which it found that Redis had failed over or restarted.
//
// Nothing tells whether the store was restored from a backup then, or lost its last writes. So whatever is older
// is compared with GitHub before it has any effect: a live run, a submission and a job.
type start struct {
	history  queue.History
	started  time.Time
	compared sync.Map // the mailboxes whose runs have been compared with GitHub since then
	facts    *facts.Fetcher
}

// startOf returns the start that goes with a lease's history.
func (r *Runner) startOf(history queue.History) *start {
	last := r.latest.Load()
	if last != nil && last.history == history {
		return last
	}
	next := &start{history: history, started: r.GitHub.Now(), facts: &facts.Fetcher{Settings: r.Settings, GitHub: r.GitHub, Log: r.Log}}
	if history != "" {
		next.facts.MayHaveFailedOver = next.started
	}
	if !r.latest.CompareAndSwap(last, next) {
		return r.startOf(history)
	}
	return next
}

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
	start := r.startOf(queued.History)
	if body.Made.After(start.started) || ticket.Job == 0 {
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
		if outdated, err = start.facts.Compare(ctx, issue, idle); err != nil || len(outdated.Signs) == 0 {
			return false, err
		}
		// There is no lease on the mailbox here, so what seemed unknown may just have been new.
		if now, err := r.Queue.State(ctx, mailbox); err != nil || !maps.EqualFunc(stored, now, slices.Equal) {
			return false, cmp.Or(err, queue.RetryAfter(errors.New("the issue changed while it was compared with GitHub"), 0))
		}
	}
	return true, queued.Finish(ctx, body.Message(outdated), body.Message(ticket.Fail(workflow.OutdatedHold(outdated.Signs))))
}
