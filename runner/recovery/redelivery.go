package recovery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow/command"
)

const (
	// overlap allows for a delivery that is logged some time after it was begun.
	overlap = 2 * time.Minute
	// lateness allows for a slow day, when that takes minutes. To spare requests, only one redelivery
	// in each overlap reads so far back.
	lateness = 15 * time.Minute
	// firstLook is how far back a new installation of Sluice reads. Older commands were not for it.
	firstLook = time.Hour

	payloadsAtOnce = 8
)

// redeliver returns the messages of the webhooks that failed or that Redis has lost, in the order in which people acted.
func (r *Recovery) redeliver(ctx context.Context, last progress, now *progress) ([]queue.Message, error) {
	since, search := last.At.Add(-overlap), gh.Complete
	if now.At.Sub(last.Deep) < overlap {
		now.Deep, now.Read, now.Search = last.Deep, slices.Clone(last.Read), last.Search
		search = last.Search
	} else {
		now.Deep, since = now.At, cmp.Or(last.Deep, last.At, now.At.Add(lateness-firstLook)).Add(-lateness)
	}
	if now.Doubtful = r.doubtful(last, *now); !since.After(now.Doubtful.Until) {
		search = gh.WithStored
	}
	failed, err := r.GitHub.FailedDeliveries(ctx, since, search)
	if err != nil {
		return nil, err
	}
	// To read every entry takes many requests, so the quick passes do it only while the filter is known to miss some.
	if slices.ContainsFunc(failed, gh.Delivery.EscapesFilter) {
		now.Search = gh.Complete
	}
	var unread []gh.Delivery
	for _, delivery := range slices.Backward(failed) {
		if !webhooks.CanMatter(delivery.Event, delivery.Action) || !now.mayBeMissing(delivery) {
			continue
		}
		if !delivery.At.Before(now.Deep.Add(-lateness - time.Second)) {
			now.Read = append(now.Read, delivery.ID)
		}
		if _, read := slices.BinarySearch(last.Read, delivery.ID); !read {
			unread = append(unread, delivery)
		}
	}
	slices.Sort(now.Read)
	now.Read = slices.Compact(now.Read)
	events, err := r.read(ctx, unread)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(events, func(a, b webhooks.Event) int { return a.At.Compare(b.At) })
	messages := make([]queue.Message, len(events))
	for n, event := range events {
		if messages[n], err = r.address(ctx, event); err != nil {
			return nil, err
		}
	}
	r.Metrics.Recovered(len(messages))
	if len(messages) > 0 && !r.Settings.Poll {
		r.Log.Info("recovered missed webhooks", "count", len(messages))
	}
	return append(messages, r.afterSubmits(events)...), nil
}

// afterSubmits has an issue read again whose /submit was missed. Commands that came meanwhile got
// silence, since the issue was not yet Sluice's. With polling none can have come.
func (r *Recovery) afterSubmits(events []webhooks.Event) (messages []queue.Message) {
	for _, event := range events {
		if r.Settings.Poll || event.Kind != webhooks.Commented || event.Thread.IsPull {
			continue
		}
		if c, _ := command.Parse(event.Comment.Body, command.OnIssue); c != nil && c.Name == command.Submit {
			hook := store.Hook(webhooks.Recheck, store.RepoOf(event))
			hook.At, hook.Thread = event.At, event.Thread
			message := store.Message{Webhook: &hook}.To(event.Repo.ID, event.Thread.Number)
			message.Once = "after/" + event.Delivery
			messages = append(messages, message)
		}
	}
	return messages
}

// address sends an act on one of Sluice's pull requests straight to its issue. By way of the pull
// request's own mailbox it would be overtaken by later acts on the issue.
func (r *Recovery) address(ctx context.Context, event webhooks.Event) (queue.Message, error) {
	if !event.Thread.IsPull || event.Proposes() {
		return event.Message()
	}
	state, err := r.Queue.State(ctx, webhooks.Mailbox(event.Repo.ID, event.Thread.Number))
	if err != nil {
		return queue.Message{}, err
	}
	owner, _ := store.Decode[store.Owner](state[store.OwnerField]) // with none, that mailbox finds the way
	if owner.Issue == 0 {
		return event.Message()
	}
	message := store.Message{Webhook: &event, Subject: owner.Subject}.To(event.Repo.ID, owner.Issue)
	message.Once = event.Delivery
	return message, nil
}

// read fetches the deliveries' payloads, and returns the events that matter among them, apart from
// those that Sluice acknowledged and still has.
func (r *Recovery) read(ctx context.Context, deliveries []gh.Delivery) ([]webhooks.Event, error) {
	events := make([]webhooks.Event, len(deliveries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(payloadsAtOnce)
	for n, delivery := range deliveries {
		group.Go(func() error {
			payload, err := r.GitHub.Payload(ctx, delivery.ID)
			event, matters := webhooks.Reduce(delivery.Event, payload, r.GitHub.Bot)
			if err != nil || !matters {
				return err
			}
			event.Delivery, event.At = delivery.GUID, cmp.Or(event.At, delivery.At)
			if !delivery.Failed() {
				if kept, err := r.kept(ctx, event); kept || err != nil {
					return err
				}
			}
			events[n] = event
			return nil
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(events, func(e webhooks.Event) bool { return e.Kind == "" }), err
}
