package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
)

const (
	lineField     = "line"
	gatheredField = "gathered"

	// gathering is how long an empty line waits before it gives the turn. Issues are read side by
	// side, so of two that are submitted together the later can get here first.
	gathering = 300 * time.Millisecond
)

// serveLine lets workflows into and out of one queue, and tells them their places.
func serveLine(ctx context.Context, lease *queue.Lease) error {
	line, lineErr := store.Decode[workflow.Line](lease.State[lineField])
	gathered, err := store.Decode[[]workflow.Member](lease.State[gatheredField])
	if err := errors.Join(lineErr, err); err != nil {
		return err
	}
	change := queue.Change{Ack: len(lease.Letters)}
	for _, body := range lease.Letters {
		letter, err := store.Decode[store.LineLetter](body)
		if err != nil {
			return err
		}
		if letter.Arrival != nil {
			gathered = append(gathered, letter.Arrival.Member)
			if len(line.Members) == 0 {
				change.Send = append(change.Send, queue.Letter{To: lease.Box, Body: store.Encode(store.LineLetter{RepoID: letter.RepoID}), After: gathering})
				continue
			}
		}
		var news []workflow.News
		for _, member := range slices.SortedStableFunc(slices.Values(gathered), workflow.BySubmission) {
			news = append(news, line.Arrive(member)...)
		}
		gathered = nil
		if letter.Departure != nil {
			news = append(news, line.Depart(*letter.Departure)...)
		}
		for _, n := range news {
			change.Send = append(change.Send, store.Home{Repo: workflow.Repo{ID: letter.RepoID}, Issue: n.Issue}.Tell(n.Event))
		}
	}
	change.Set = map[string][]byte{lineField: store.Encode(line), gatheredField: store.Encode(gathered)}
	return lease.Commit(ctx, change)
}
