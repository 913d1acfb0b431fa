// Package recovery finds what no webhook has brought. GitHub never sends one twice, so the redelivery
// reads the failed ones from the App's delivery log; with no public address, that is the only
// intake. A slower reconcile compares GitHub with the stored state, for what even that log lacks.
package recovery

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/metrics"
	"sluice/runner/store"
)

// Each has a mailbox, so that one replica at a time does it.
const (
	redeliveryMailbox queue.Mailbox = store.Recovery + "redelivery"
	reconcileMailbox  queue.Mailbox = store.Recovery + "reconcile"
)

// A message to those mailboxes is one of these.
const (
	onTime = "time" // every replica sends these, so most come too early to count
	atOnce = "now"
)

// Recovery does the redelivery and the reconcile.
type Recovery struct {
	Settings config.Server
	GitHub   *gh.App
	Queue    *queue.Queue
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// CatchUp sets the redelivery off at once, since Sluice may have been down, and returns when that is
// done. The reconcile comes after it, because only the redelivery knows the order across threads.
func (r *Recovery) CatchUp(ctx context.Context) {
	before, _ := r.Queue.State(ctx, redeliveryMailbox)
	r.post(ctx, redeliveryMailbox, atOnce)
	_, err := backoff.Retry(ctx, func() (map[string][]byte, error) {
		now, err := r.Queue.State(ctx, redeliveryMailbox)
		if err == nil && bytes.Equal(now[progressField], before[progressField]) {
			err = errors.New("the redelivery has yet to end")
		}
		return now, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 5 * time.Millisecond, Multiplier: 1.25, MaxInterval: time.Second}),
		backoff.WithMaxElapsedTime(0))
	if err == nil {
		r.post(ctx, reconcileMailbox, onTime)
	}
}

// Tick sets each off in its time.
func (r *Recovery) Tick(ctx context.Context) {
	redeliveries, reconciles := time.Tick(r.Settings.SweepEvery), time.Tick(r.Settings.ReconcileEvery)
	for {
		select {
		case <-ctx.Done():
			return
		case <-redeliveries:
			r.post(ctx, redeliveryMailbox, onTime)
		case <-reconciles:
			r.post(ctx, reconcileMailbox, onTime)
		}
	}
}

func (r *Recovery) post(ctx context.Context, to queue.Mailbox, when string) {
	if err := r.Queue.Post(ctx, queue.Message{To: to, Body: []byte(when)}); err != nil && ctx.Err() == nil {
		r.Log.Warn("cannot look for missed webhooks now", "error", err)
	}
}

// ReconcileNow is a message that sets the reconcile off, for the end of a suspension.
func ReconcileNow() queue.Message { return queue.Message{To: reconcileMailbox, Body: []byte(atOnce)} }

// progress is the state of both mailboxes, and of a repository's.
type progress struct {
	At     time.Time `json:"at"`              // when the last pass began, by GitHub's clock
	Read   []int64   `json:"read,omitzero"`   // the deliveries that a later redelivery will list again, sorted
	Deep   time.Time `json:"deep,omitzero"`   // when the last redelivery began that allowed for lateness
	Search gh.Search `json:"search,omitzero"` // how the redeliveries read the log until the next such one
}

const progressField = "progress"

// progressIn reads the last pass. One that is dated after now was timed by a wrong clock, and may
// have looked for nothing but the future, so the next looks as far back as a first one.
func (r *Recovery) progressIn(state map[string][]byte, now time.Time) (progress, error) {
	last, err := store.Decode[progress](state[progressField])
	if last.At.Sub(now) > overlap {
		r.Log.Warn("GitHub's time has gone back, so the last hour is read again", "from", last.At, "to", now)
		return progress{}, err
	}
	return last, err
}

// Serve handles the messages of one of the two mailboxes.
func (r *Recovery) Serve(ctx context.Context, lease *queue.Lease) error {
	now := progress{At: r.GitHub.Now()}
	last, err := r.progressIn(lease.State, now.At)
	if err != nil {
		return err
	}
	urgent := slices.ContainsFunc(lease.Messages, func(message []byte) bool { return string(message) == atOnce })
	every, pass := r.Settings.SweepEvery, func() ([]queue.Message, error) { return r.redeliver(ctx, last, &now) }
	if lease.Mailbox == reconcileMailbox {
		every, pass = r.Settings.ReconcileEvery, func() ([]queue.Message, error) { return r.reconcileAll(ctx, urgent) }
	}
	change := queue.Change{Ack: len(lease.Messages)}
	if urgent || now.At.Sub(last.At).Abs() >= every/2 {
		if change.Send, err = pass(); err != nil {
			return err
		}
		change.Set = map[string][]byte{progressField: store.Encode(now)}
	}
	return lease.Commit(ctx, change)
}
