package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/rules"
)

const (
	queueField    = "queue"
	gatheredField = "gathered"

	// gathering is how long an empty queue waits before it lets a run start. Issues are read side by
	// side, so of two that are submitted together the later can get here first.
	gathering = 300 * time.Millisecond
)

// serveQueue lets workflows into and out of one queue, and tells them their positions.
func serveQueue(ctx context.Context, lease *queue.Lease) error {
	runs, queueErr := store.Decode[rules.Queue](lease.State[queueField])
	gathered, err := store.Decode[[]workflow.Member](lease.State[gatheredField])
	messages, messagesErr := store.DecodeAll[store.QueueMessage](lease.Messages)
	if err := errors.Join(queueErr, err, messagesErr); err != nil {
		return err
	}
	change := queue.Change{Ack: len(lease.Messages)}
	for _, message := range messages {
		if message.Arrival != nil {
			gathered = append(gathered, message.Arrival.Member)
			if len(runs.Members) == 0 {
				change.Send = append(change.Send, store.After(gathering, store.QueueMessage{RepoID: message.RepoID}.To(lease.Mailbox)))
				continue
			}
		}
		var news []rules.Addressed
		for _, member := range slices.SortedStableFunc(slices.Values(gathered), workflow.BySubmission) {
			news = append(news, runs.Arrive(member)...)
		}
		gathered = nil
		if message.Departure != nil {
			news = append(news, runs.Depart(*message.Departure)...)
		}
		for _, n := range news {
			change.Send = append(change.Send, store.Home{Repo: workflow.Repo{ID: message.RepoID}, Issue: n.Issue}.Message(n.Event))
		}
	}
	change.Set = map[string][]byte{queueField: store.Encode(runs), gatheredField: store.Encode(gathered)}
	return lease.Commit(ctx, change)
}

// unblockQueues takes a run whose issue is gone out of its queue, if others wait for it. The run itself
// goes on through its pull requests.
func (h *handling) unblockQueues(ctx context.Context, repo workflow.Repo) error {
	mailboxes, err := h.Queue.Mailboxes(ctx, string(store.QueueMailbox(repo.ID, "")))
	for _, mailbox := range mailboxes {
		runs, err := store.ReadField[rules.Queue](ctx, h.Queue, mailbox, queueField)
		if err != nil {
			return err
		} else if len(runs.Members) < 2 {
			continue
		}
		first := runs.Members[0]
		switch gone, err := h.GitHub.Repo(repo).IssueGone(ctx, first.Issue); {
		case gh.Refused(err): // it is the repository that cannot be read
			return nil
		case err != nil:
			return err
		case gone:
			h.send(store.QueueMessage{RepoID: repo.ID, Departure: &effect.Departure{Issue: first.Issue, Run: first.Run}}.To(mailbox))
		}
	}
	return err
}
