package runner

import (
	"context"
	"maps"
	"path"
	"strconv"

	"sluice/queue"
	"sluice/runner/board"
	"sluice/runner/facts"
	"sluice/runner/spend"
	"sluice/runner/store"
	"sluice/runner/translate"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/command"
	"sluice/workflow/event"
	"sluice/workflow/job"
	"sluice/workflow/rules"
	"sluice/workflow/state"
)

// handling is the work on one message of a thread's mailbox. All that it does is in one change.
type handling struct {
	*Runner
	*start
	issue  *state.Issue
	stored map[string][]byte // the mailbox's state before the change

	change   queue.Change
	redraw   store.Redraw
	delivery string // of the webhook, if the message is one
	retried  bool   // an earlier try at the message has failed
	again    bool   // something else had to go first, so the message stays
}

func (h *handling) set(field string, value []byte) { h.change.Set[field] = value }

func (r *Runner) handling(issue *state.Issue, lease *queue.Lease) *handling {
	return &handling{Runner: r, start: r.startOf(lease.History), issue: issue, stored: lease.State, change: queue.Change{Set: map[string][]byte{}, Unlisted: true}}
}

// loadIssue gives an issue its number also if nothing is stored of it.
func (r *Runner) loadIssue(lease *queue.Lease) (*state.Issue, error) {
	issue, err := r.cache.Take(lease.State)
	if err == nil {
		issue.Number, err = strconv.Atoi(path.Base(string(lease.Mailbox)))
	}
	return issue, err
}

// serveThread takes a thread's messages in order, and commits the outcome of each by itself.
func (r *Runner) serveThread(ctx context.Context, lease *queue.Lease) error {
	issue, err := r.loadIssue(lease)
	if err != nil {
		return err
	}
	for attempt := lease.Attempt; len(lease.Messages) > 0; attempt = 1 {
		h, before := r.handling(issue, lease), standingOf(issue.Latest())
		h.retried = attempt > 1
		err := withDecoded(lease.Messages[0], func(message store.Message) error { return h.handle(ctx, message) })
		if hopeless(err, attempt) {
			return r.setAside(ctx, lease, err)
		} else if err != nil {
			return err
		}
		if !h.again {
			h.change.Ack = 1
		}
		if err := lease.Commit(ctx, h.change); err != nil {
			return err
		}
		h.observe(before)
	}
	r.cache.Put(issue, lease.State)
	return nil
}

// handle takes one message from its mailbox to the change that stores its outcome.
func (h *handling) handle(ctx context.Context, message store.Message) error {
	if message.Adopt { // It must cost no request, so it goes before the comparison with GitHub.
		board.Adopt(&h.change, h.issue, h.stored)
		return nil
	}
	message, err := h.followMove(ctx, message)
	if err != nil {
		return err
	}
	if routed, err := h.route(ctx, message); routed || err != nil {
		return err
	}
	events, err := h.eventsIn(ctx, message)
	if err != nil || !store.HasIssue(h.stored) && (len(events) == 0 || message.Webhook == nil) {
		return err // nothing is kept of an issue that is not Sluice's
	}
	h.step(events)
	return nil
}

// eventsIn turns a message into the events that the rules take. For a webhook it fetches the facts, and translates them.
func (h *handling) eventsIn(ctx context.Context, message store.Message) ([]workflow.Event, error) {
	if hook := message.Webhook; hook != nil && hook.Kind == webhooks.PullEdited { // only the display cares
		h.redraw.Edit = &store.PullEdit{Edit: hook.Edit, Number: hook.Thread.Number, Subject: message.Subject}
		return nil, nil
	}
	if outdated, err := h.compareRun(ctx, message); outdated != nil {
		h.again = true
		return outdated, err
	}
	switch issue := h.issue; {
	case message.Webhook != nil:
		hook := facts.Hook{Event: *message.Webhook, Subject: message.Subject, Slug: command.Slug(h.GitHub.Bot)}
		h.followNames(hook)
		found, err := h.facts.Fetch(ctx, issue, h.stored, hook)
		if err != nil {
			return nil, err
		}
		maps.Copy(h.change.Set, found.Bookmarks)
		h.send(found.Send...)
		h.delivery, h.again, h.redraw.Audit = hook.Delivery, found.Again, found.Audit
		return h.compareSubmission(ctx, translate.Events(issue, hook, found.Facts))
	case message.ReadHead != nil:
		return facts.Push(ctx, h.GitHub.Repo(issue.Repo), issue.Run(message.ReadHead.Run), message.ReadHead.Branch, workflow.Head{})
	case message.Expire != "":
		return nil, h.Jobs.Logs.Delete(ctx, store.LogsOf(issue.Repo.ID, message.Expire))
	}
	return []workflow.Event{message.Event.Value}, nil
}

// step gives the events to the rules, and adds their effects, the new state and a redraw to the change.
func (h *handling) step(events []workflow.Event) {
	issue := h.issue
	board.Adopt(&h.change, issue, h.stored)
	for _, event := range events {
		if outcome, ends := event.(job.Outcome); ends {
			h.change.Add = append(h.change.Add, spend.OfJob(issue, outcome.JobResult(), h.GitHub.Now()).Additions()...)
		}
		for _, effect := range rules.Step(issue, h.GitHub.Now(), event) {
			h.dispatch(effect)
		}
		h.afterStep(event)
	}
	changed, deleted := store.Changed(issue, h.stored)
	maps.Copy(h.change.Set, changed)
	h.change.Delete = deleted
	if len(changed) > 0 {
		board.Update(&h.change, issue, h.stored, h.GitHub.Now())
	}
	if (issue.Latest() != nil || len(issue.Faults) > 0) && (len(changed) > 0 || h.redraw != store.Redraw{}) {
		h.redraw.RepoID, h.redraw.Issue = issue.Repo.ID, issue.Number
		h.send(h.redraw.Message())
	}
}

// afterStep does what an event means for the runner itself.
func (h *handling) afterStep(ev workflow.Event) {
	switch e := ev.(type) {
	case event.PullOpened:
		if h.delivery == "" { // from the display, which waits to hear that it has arrived
			h.redraw.Opened = e.Number
		}
	case event.Commanded:
		if run := h.issue.Latest(); e.Command.Retarget && run != nil && run.Integration.Start != "" {
			h.sendWatch(run)
		}
	case job.Begun:
		if run := h.issue.Run(e.Subject.Run); run != nil && run.Integration.From != "" { // it has a result, and may start no task
			h.sendWatch(run)
		}
	case event.Shown:
		h.expireLater(e.Run)
	case job.PlanWritten:
		h.expireLater(e.Subject.Run)
	}
}

// expireLater has a run's logs deleted once they have been kept long enough.
func (h *handling) expireLater(run string) {
	h.send(store.After(h.Settings.KeepLogs, store.Message{Expire: run}.To(h.issue.Repo.ID, h.issue.Number)))
}
