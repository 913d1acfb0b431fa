package runner

import (
	"context"

	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
)

const lineField = "line"

// serveLine lets workflows into and out of one queue, and tells them their places.
func serveLine(ctx context.Context, lease *queue.Lease) error {
	line, err := store.Decode[workflow.Line](lease.State[lineField])
	if err != nil {
		return err
	}
	change := queue.Change{Ack: len(lease.Letters)}
	for _, body := range lease.Letters {
		letter, err := store.Decode[store.LineLetter](body)
		if err != nil {
			return err
		}
		var news []workflow.News
		if letter.Arrival != nil {
			news = line.Arrive(letter.Arrival.Member)
		} else {
			news = line.Depart(*letter.Departure)
		}
		for _, n := range news {
			change.Send = append(change.Send, store.Home{Repo: workflow.Repo{ID: letter.RepoID}, Issue: n.Issue}.Tell(n.Event))
		}
	}
	change.Set = map[string][]byte{lineField: store.Encode(line)}
	return lease.Commit(ctx, change)
}
