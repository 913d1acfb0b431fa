// Package recovery finds what no webhook has brought. GitHub never sends one twice, so the redelivery
// reads the failed ones from the App's delivery log; with no public address, that is the only
// intake. A slower reconcile compares GitHub with the stored state, for what even that log lacks.
// A third pass gives each repository the label that submits an issue.
package recovery

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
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
	labelsMailbox     queue.Mailbox = store.Recovery + "labels"
)

// A message to those mailboxes is one of these.
const (
	onTime = "time" // every replica sends these, so most come too early to count
	atOnce = "now"
)

// Recovery does the redelivery, the reconcile and the labelling.
type Recovery struct {
	Settings config.Server
	GitHub   *gh.App
	Queue    *queue.Queue
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// CatchUp sets the redelivery and the labelling off at once, since Sluice may have been down, and returns when
// they are done. The reconcile comes after the redelivery, because only that knows the order across threads.
func (r *Recovery) CatchUp(ctx context.Context) {
	var labelling sync.WaitGroup
	defer labelling.Wait()
	labelling.Go(func() { _ = r.passNow(ctx, labelsMailbox) }) // It fails only when ctx ends.
	if r.passNow(ctx, redeliveryMailbox) == nil {
		r.post(ctx, reconcileMailbox, onTime)
	}
}

// passNow sets a pass off, and waits for its end.
func (r *Recovery) passNow(ctx context.Context, mailbox queue.Mailbox) error {
	before, _ := r.Queue.State(ctx, mailbox)
	r.post(ctx, mailbox, atOnce)
	_, err := backoff.Retry(ctx, func() (map[string][]byte, error) {
		now, err := r.Queue.State(ctx, mailbox)
		if err == nil && bytes.Equal(now[progressField], before[progressField]) {
			err = errors.New("the pass has yet to end")
		}
		return now, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 5 * time.Millisecond, Multiplier: 1.25, MaxInterval: time.Second}),
		backoff.WithMaxElapsedTime(0))
	return err
}

// Tick sets each off in its time.
func (r *Recovery) Tick(ctx context.Context) {
	redeliveries, reconciles := time.Tick(r.Settings.SweepEvery), time.Tick(r.Settings.ReconcileEvery)
	labellings := time.Tick(labelEvery)
	for {
		select {
		case <-ctx.Done():
			return
		case <-redeliveries:
			r.post(ctx, redeliveryMailbox, onTime)
		case <-reconciles:
			r.post(ctx, reconcileMailbox, onTime)
		case <-labellings:
			r.post(ctx, labelsMailbox, onTime)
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

// progress is the state of those mailboxes, and of a repository's.
type progress struct {
	At     time.Time `json:"at"`              // when the last pass began, by GitHub's clock
	Read   []int64   `json:"read,omitzero"`   // the deliveries that a later redelivery will list again, sorted
	Deep   time.Time `json:"deep,omitzero"`   // when the last redelivery began that allowed for lateness
	Search gh.Search `json:"search,omitzero"` // how the redeliveries read the log until the next such one

	History  queue.History `json:"history,omitzero"` // Redis's, at the last pass
	Doubtful period        `json:"doubtful,omitzero"`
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

// Serve handles the messages of one of the three mailboxes.
func (r *Recovery) Serve(ctx context.Context, lease *queue.Lease) error {
	now := progress{At: r.GitHub.Now(), History: lease.History}
	last, err := r.progressIn(lease.State, now.At)
	if err != nil {
		return err
	}
	urgent := slices.ContainsFunc(lease.Messages, func(message []byte) bool { return string(message) == atOnce })
	change := queue.Change{Ack: len(lease.Messages), Set: map[string][]byte{}}
	every, pass := r.Settings.SweepEvery, func() ([]queue.Message, error) { return r.redeliver(ctx, last, &now) }
	switch lease.Mailbox {
	case reconcileMailbox:
		every, pass = r.Settings.ReconcileEvery, func() ([]queue.Message, error) { return r.reconcileAll(ctx, urgent) }
	case labelsMailbox:
		every, pass = labelEvery, func() ([]queue.Message, error) { return r.labelAll(ctx, lease.State, change.Set), nil }
	default:
	}
	if urgent || now.At.Sub(last.At).Abs() >= every/2 {
		if change.Send, err = pass(); err != nil {
			return err
		}
		change.Set[progressField] = store.Encode(now)
	}
	return lease.Commit(ctx, change)
}
