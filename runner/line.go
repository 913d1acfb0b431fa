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

	// gathering is how long an empty line waits before it gives the turn. Issues are read side by
	// side, so of two that are submitted together the later can get here first.
	gathering = 300 * time.Millisecond
)

// serveQueue lets workflows into and out of one queue, and tells them their places.
func serveQueue(ctx context.Context, lease *queue.Lease) error {
	line, lineErr := store.Decode[rules.Queue](lease.State[queueField])
	gathered, err := store.Decode[[]workflow.Member](lease.State[gatheredField])
	if err := errors.Join(lineErr, err); err != nil {
		return err
	}
	change := queue.Change{Ack: len(lease.Messages)}
	for _, body := range lease.Messages {
		letter, err := store.Decode[store.QueueMessage](body)
		if err != nil {
			return err
		}
		if letter.Arrival != nil {
			gathered = append(gathered, letter.Arrival.Member)
			if len(line.Members) == 0 {
				change.Send = append(change.Send, queue.Message{To: lease.Mailbox, Body: store.Encode(store.QueueMessage{RepoID: letter.RepoID}), After: gathering})
				continue
			}
		}
		var news []rules.Addressed
		for _, member := range slices.SortedStableFunc(slices.Values(gathered), workflow.BySubmission) {
			news = append(news, line.Arrive(member)...)
		}
		gathered = nil
		if letter.Departure != nil {
			news = append(news, line.Depart(*letter.Departure)...)
		}
		for _, n := range news {
			change.Send = append(change.Send, store.Home{Repo: workflow.Repo{ID: letter.RepoID}, Issue: n.Issue}.Message(n.Event))
		}
	}
	change.Set = map[string][]byte{queueField: store.Encode(line), gatheredField: store.Encode(gathered)}
	return lease.Commit(ctx, change)
}

// unblockQueues takes the turn from a run whose issue is gone, if others wait for it. The run itself
// goes on through its pull requests.
func (h *handling) unblockQueues(ctx context.Context, repo workflow.Repo) error {
	boxes, err := h.Queue.Mailboxes(ctx, string(store.QueueMailbox(repo.ID, "")))
	for _, box := range boxes {
		state, err := h.Queue.State(ctx, box)
		if err != nil {
			return err
		}
		line, err := store.Decode[rules.Queue](state[queueField])
		if err != nil {
			return err
		} else if len(line.Members) < 2 {
			continue
		}
		first := line.Members[0]
		switch gone, err := h.GitHub.Repo(repo).IssueGone(ctx, first.Issue); {
		case gh.Refused(err): // it is the repository that cannot be read
			return nil
		case err != nil:
			return err
		case gone:
			departure := effect.Departure{Issue: first.Issue, Run: first.Run}
			h.send(queue.Message{To: box, Body: store.Encode(store.QueueMessage{RepoID: repo.ID, Departure: &departure})})
		}
	}
	return err
}
