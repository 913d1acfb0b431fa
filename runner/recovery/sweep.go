package recovery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/gh"
	"sluice/queue"
	"sluice/webhooks"
)

const (
	// overlap allows for a delivery that is logged some time after it was begun.
	overlap = 2 * time.Minute
	// firstLook is how far back a new installation of Sluice reads. Older commands were not for it.
	firstLook = time.Hour

	payloadsAtOnce = 8
)

// sweep returns the letters of the webhooks that failed, in the order in which people acted.
func (r *Recovery) sweep(ctx context.Context, last progress, now *progress) ([]queue.Letter, error) {
	failed, err := r.GitHub.FailedDeliveries(ctx, cmp.Or(last.At, now.At.Add(-firstLook)).Add(-overlap))
	if err != nil {
		return nil, err
	}
	slices.Sort(last.Read)
	var unread []gh.Delivery
	for _, delivery := range slices.Backward(failed) {
		if !webhooks.CanMatter(delivery.Event, delivery.Action) {
			continue
		}
		if !delivery.At.Before(now.At.Add(-overlap - time.Second)) {
			now.Read = append(now.Read, delivery.ID)
		}
		if _, read := slices.BinarySearch(last.Read, delivery.ID); !read {
			unread = append(unread, delivery)
		}
	}
	events, err := r.read(ctx, unread)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(events, func(a, b webhooks.Event) int { return a.At.Compare(b.At) })
	letters := make([]queue.Letter, len(events))
	for n, event := range events {
		if letters[n], err = event.Letter(); err != nil {
			return nil, err
		}
	}
	r.Metrics.Recovered(len(letters))
	if len(letters) > 0 && !r.Settings.Poll {
		r.Log.Info("recovered missed webhooks", "count", len(letters))
	}
	return letters, nil
}

// read fetches the deliveries' payloads, and returns the events that matter among them.
func (r *Recovery) read(ctx context.Context, deliveries []gh.Delivery) ([]webhooks.Event, error) {
	events := make([]webhooks.Event, len(deliveries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(payloadsAtOnce)
	for n, delivery := range deliveries {
		group.Go(func() error {
			payload, err := r.GitHub.Payload(ctx, delivery.ID)
			if event, matters := webhooks.Reduce(delivery.Event, payload, r.GitHub.Bot); matters {
				event.Delivery, event.At = delivery.GUID, cmp.Or(event.At, delivery.At)
				events[n] = event
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(events, func(e webhooks.Event) bool { return e.Kind == "" }), err
}
