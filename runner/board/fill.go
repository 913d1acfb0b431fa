package board

import (
	"context"

	"sluice/queue"
	"sluice/runner/store"
)

// FillMailbox remembers that every issue has been told to [Adopt] its runs.
const FillMailbox queue.Mailbox = "board/fill"

const filledField = "filled"

// AskToFill has the runs put on the board that an earlier release stored, unless that has been done.
func AskToFill(ctx context.Context, q *queue.Queue) error {
	return q.Post(ctx, queue.Message{To: FillMailbox, Body: []byte(filledField)})
}

// Fill serves [FillMailbox]. Each issue does its own part, since only the holder of its lease may write to it.
func Fill(ctx context.Context, q *queue.Queue, lease *queue.Lease) error {
	change := queue.Change{Ack: len(lease.Messages), Unlisted: true}
	if lease.State[filledField] == nil {
		issues, err := store.Issues(ctx, q, 0)
		if err != nil {
			return err
		}
		for repoID, numbers := range issues {
			for _, number := range numbers {
				change.Send = append(change.Send, store.Message{Adopt: true}.To(repoID, number))
			}
		}
		change.Set = map[string][]byte{filledField: store.Encode(true)}
	}
	return lease.Commit(ctx, change)
}
