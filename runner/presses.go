package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sluice/webhooks"
	"sluice/workflow"
)

// sweepSlack is how much later than its next turn the sweep may bring a failed delivery.
const sweepSlack = time.Minute

func pressName(delivery string) string { return fmt.Sprint(workflow.ByButton, "/", delivery) }

// lostPresses lists the presses of this issue's buttons that the sweep has yet to bring. Only the
// App's log of deliveries has them.
func (r *reading) lostPresses(ctx context.Context) (lost []*missed, err error) {
	if r.Settings.Poll { // then the sweep brings everything, in order
		return nil, nil
	}
	failed, err := r.GitHub.FailedDeliveries(ctx, r.GitHub.Now().Add(-r.Settings.SweepEvery-sweepSlack))
	for _, delivery := range slices.Backward(failed) {
		if delivery.Action != "requested_action" || delivery.Repo != r.issue.Repo.ID ||
			delivery.GUID == r.hook.Delivery || slices.Contains(r.issue.Heard, pressName(delivery.GUID)) {
			continue
		}
		payload, err := r.GitHub.Payload(ctx, delivery.ID)
		if err != nil {
			return nil, err
		}
		if hook, matters := webhooks.Reduce(delivery.Event, payload, r.GitHub.Bot); matters && hook.Thread.Number == r.issue.Number {
			hook.Delivery, hook.At = delivery.GUID, delivery.At.Truncate(time.Second)
			lost = append(lost, &missed{reading: r.on(thread{number: r.issue.Number}).with(hook)})
		}
	}
	return slices.DeleteFunc(lost, (*missed).dealtWith), err
}
