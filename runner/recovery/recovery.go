// Package recovery finds what no webhook has brought. GitHub never sends one twice, so a sweep
// reads the failed ones from the App's delivery log; with no public address, that is the only
// intake. A slower reconcile compares GitHub with the stored state, for what even that log lacks.
package recovery

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/metrics"
	"sluice/runner/store"
)

// Each has a box, so that one replica at a time does it.
const (
	sweepBox     queue.Box = store.Recovery + "sweep"
	reconcileBox queue.Box = store.Recovery + "reconcile"
)

// A letter to those boxes is one of these.
const (
	onTime = "time" // every replica sends these, so most come too early to count
	atOnce = "now"
)

// Recovery does the sweep and the reconcile.
type Recovery struct {
	Settings config.Server
	GitHub   *gh.App
	Queue    *queue.Queue
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// Tick sets both off at once, since Sluice may have been down, and then each in its time.
func (r *Recovery) Tick(ctx context.Context) {
	sweeps, reconciles := time.NewTicker(r.Settings.SweepEvery), time.NewTicker(r.Settings.ReconcileEvery)
	defer sweeps.Stop()
	defer reconciles.Stop()
	letters := []queue.Letter{{To: sweepBox, Body: []byte(atOnce)}, {To: reconcileBox, Body: []byte(onTime)}}
	for {
		if err := r.Queue.Post(ctx, letters...); err != nil && ctx.Err() == nil {
			r.Log.Warn("cannot look for missed webhooks now", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-sweeps.C:
			letters = []queue.Letter{{To: sweepBox, Body: []byte(onTime)}}
		case <-reconciles.C:
			letters = []queue.Letter{{To: reconcileBox, Body: []byte(onTime)}}
		}
	}
}

// ReconcileNow is a letter that sets the reconcile off.
func ReconcileNow() queue.Letter { return queue.Letter{To: reconcileBox, Body: []byte(atOnce)} }

// progress is the state of both boxes, and of a repository's.
type progress struct {
	At   time.Time `json:"at"`            // when the last pass began, by GitHub's clock
	Read []int64   `json:"read,omitzero"` // the deliveries that the next pass will list again
}

const progressField = "progress"

// Serve handles the letters of one of the two boxes.
func (r *Recovery) Serve(ctx context.Context, lease *queue.Lease) error {
	last, err := store.Decode[progress](lease.State[progressField])
	if err != nil {
		return err
	}
	every, pass := r.Settings.SweepEvery, r.sweep
	if lease.Box == reconcileBox {
		every, pass = r.Settings.ReconcileEvery, r.reconcileAll
	}
	now := progress{At: r.GitHub.Now()}
	change := queue.Change{Ack: len(lease.Letters)}
	urgent := slices.ContainsFunc(lease.Letters, func(letter []byte) bool { return string(letter) == atOnce })
	if urgent || now.At.Sub(last.At) >= every/2 {
		if change.Send, err = pass(ctx, last, &now); err != nil {
			return err
		}
		change.Set = map[string][]byte{progressField: store.Encode(now)}
	}
	return lease.Commit(ctx, change)
}
