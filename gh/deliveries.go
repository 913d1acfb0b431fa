package gh

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// Delivery is one entry of the App's log of webhooks.
type Delivery struct {
	ID     int64     `json:"id"`
	GUID   string    `json:"guid"`
	Repo   int64     `json:"repository_id"`
	Event  string    `json:"event"`
	Action string    `json:"action"`
	Status int       `json:"status_code"`
	At     time.Time `json:"delivered_at"`
}

// Search says how closely the log is read.
type Search int

const (
	// Filtered asks GitHub for the failures, by which it means the statuses 400 to 599.
	Filtered Search = iota
	// Complete reads every entry, and so finds those that were redirected or not answered too.
	Complete
	// WithStored is Complete, and adds those that Sluice stored, for when Redis may have lost them.
	WithStored
)

// Failed reports whether the delivery did not get through.
func (d Delivery) Failed() bool {
	return d.Status < http.StatusOK || d.Status >= http.StatusMultipleChoices
}

// EscapesFilter reports whether this is a failure that only a [Complete] search finds.
func (d Delivery) EscapesFilter() bool { return d.Failed() && d.Status < http.StatusBadRequest }

// FailedDeliveries lists the webhooks that did not get through since a time, newest first.
// The App reads its log as itself, which costs no installation any of its quota.
func (a *App) FailedDeliveries(ctx context.Context, since time.Time, search Search) ([]Delivery, error) {
	var failed []Delivery
	query := url.Values{"per_page": {"100"}}
	if search == Filtered {
		query.Set("status", "failure")
	}
	for {
		page, response, err := readAsApp[[]Delivery](ctx, a, "app/hook/deliveries?"+query.Encode())
		if err != nil {
			return nil, err
		}
		for _, delivery := range page {
			if !delivery.At.Before(since) && (delivery.Failed() || search == WithStored && delivery.Status == http.StatusAccepted) {
				failed = append(failed, delivery)
			}
		}
		if response.Cursor == "" || len(page) == 0 || page[len(page)-1].At.Before(since) {
			return failed, nil
		}
		query.Set("cursor", response.Cursor)
	}
}

// Payload returns what a delivery carried, or nothing if GitHub no longer has that.
func (a *App) Payload(ctx context.Context, id int64) ([]byte, error) {
	delivery, _, err := a.rest(a.own).Apps.GetHookDelivery(ctx, id)
	if payload := delivery.GetRequest().GetRawPayload(); err == nil || Gone(err) {
		return payload, nil
	}
	return nil, fmt.Errorf("reading delivery %d: %w", id, err)
}
