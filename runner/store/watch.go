package store

import (
	"context"
	"strings"

	"sluice/queue"
	"sluice/webhooks"
	"sluice/workflow"
)

// WatchFields starts the field that a repository's mailbox has for each live run, so that the pushes and failed
// checks of a busy repository find their runs without a request to GitHub, and before a pull request opens.
const WatchFields = "watch/"

// Watch says which branches a run wants news of. With none, the run is over.
type Watch struct {
	Owner
	Target   string          `json:"target,omitzero"`   // pushes to it
	Branches []string        `json:"branches,omitzero"` // red CI on them
	Tip      workflow.Commit `json:"tip,omitzero"`      // of Target, as the last reconcile found it
}

// Watches returns those in the state of a repository's mailbox.
func Watches(fields map[string][]byte) ([]Watch, error) {
	var values [][]byte
	for field, value := range fields {
		if strings.HasPrefix(field, WatchFields) {
			values = append(values, value)
		}
	}
	return DecodeAll[Watch](values)
}

// ReadWatches is [Watches] without the mailbox's lease.
func ReadWatches(ctx context.Context, q *queue.Queue, repoID int64) ([]Watch, error) {
	fields, err := q.State(ctx, webhooks.Mailbox(repoID, 0))
	if err != nil {
		return nil, err
	}
	return Watches(fields)
}
