package runner

import (
	"context"
	"maps"
	"path"
	"strconv"

	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
)

// handling is the work on one letter of a thread's box.
type handling struct {
	*Runner
	issue *workflow.Issue
	state map[string][]byte

	change   queue.Change
	poke     store.Redraw
	delivery string // of the webhook, if the letter is one
	retried  bool   // an earlier try at the letter has failed
	again    bool   // something else had to go first, so the letter stays
}

func (h *handling) set(field string, value []byte) { h.change.Set[field] = value }

func (r *Runner) handling(issue *workflow.Issue, lease *queue.Lease) *handling {
	return &handling{Runner: r, issue: issue, state: lease.State, change: queue.Change{Set: map[string][]byte{}}}
}

// loadIssue gives an issue its number also if nothing is stored of it.
func (r *Runner) loadIssue(lease *queue.Lease) (*workflow.Issue, error) {
	issue, err := r.shelf.Take(lease.State)
	if err == nil {
		issue.Number, err = strconv.Atoi(path.Base(string(lease.Mailbox)))
	}
	return issue, err
}

// serveThread takes a thread's letters in order, and commits the outcome of each by itself.
func (r *Runner) serveThread(ctx context.Context, lease *queue.Lease) error {
	issue, err := r.loadIssue(lease)
	if err != nil {
		return err
	}
	for attempt := lease.Attempt; len(lease.Messages) > 0; attempt = 1 {
		h, before := r.handling(issue, lease), standingOf(issue.Latest())
		h.retried = attempt > 1
		err := withDecoded(lease.Messages[0], func(letter store.Message) error { return h.handle(ctx, letter) })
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
	r.shelf.Put(issue, lease.State)
	return nil
}

func (h *handling) handle(ctx context.Context, letter store.Message) error {
	if err := h.followMove(ctx, letter); err != nil {
		return err
	}
	if passed, err := h.passOn(ctx, letter); passed || err != nil {
		return err
	}
	events, err := h.eventsUnlessMovedOn(ctx, letter)
	issue := h.issue
	if err != nil || !store.HasIssue(h.state) && (len(events) == 0 || letter.Webhook == nil) {
		return err // nothing is kept of an issue that is not Sluice's
	}
	for _, event := range events {
		for _, effect := range issue.Step(h.GitHub.Now(), event) {
			h.dispatch(effect)
		}
		h.afterStep(event)
	}
	changed := store.Changed(issue, h.state)
	maps.Copy(h.change.Set, changed)
	if (issue.Latest() != nil || len(issue.Faults) > 0) && (len(changed) > 0 || h.poke != store.Redraw{}) {
		h.poke.RepoID, h.poke.Issue = issue.Repo.ID, issue.Number
		h.send(h.poke.Message())
	}
	return nil
}

// eventsIn turns a letter into the events that the rules take.
func (h *handling) eventsIn(ctx context.Context, letter store.Message) ([]workflow.Event, error) {
	switch issue := h.issue; {
	case letter.Webhook != nil:
		h.delivery = letter.Webhook.Delivery
		return h.read(ctx, letter)
	case letter.Look != nil:
		return look(ctx, h.GitHub.Repo(issue.Repo), issue.Run(letter.Look.Run), letter.Look.Branch, "")
	case letter.Expire != "":
		return nil, h.Jobs.Logs.Delete(ctx, store.LogsOf(issue.Repo.ID, letter.Expire))
	}
	return []workflow.Event{letter.Event.Value}, nil
}

// afterStep does what an event means for the runner itself.
func (h *handling) afterStep(event workflow.Event) {
	switch e := event.(type) {
	case workflow.PullOpened:
		if h.delivery == "" { // from the display, which waits to hear that it has arrived
			h.poke.Opened = e.Number
		}
	case workflow.Commanded:
		if run := h.issue.Latest(); e.Command.Retarget && run != nil && run.Start != "" {
			h.sendWatch(run)
		}
	case workflow.Begun:
		if run := h.issue.Run(e.Subject.Run); run != nil && run.From != "" { // it has a result, and may start no task
			h.sendWatch(run)
		}
	case workflow.Shown:
		h.expireLater(e.Run)
	case workflow.Studied:
		h.expireLater(e.Subject.Run)
	}
}

func (h *handling) expireLater(run string) {
	h.sendAfter(h.Settings.KeepLogs, store.Message{Expire: run}.To(h.issue.Repo.ID, h.issue.Number))
}
