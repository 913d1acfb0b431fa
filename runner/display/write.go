package display

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"sluice/queue"
	"sluice/runner/store"
)

// requestLife is how long GitHub may go on with a request whose sender has hung up.
const requestLife = 10 * time.Second

// message is a message for a display's box.
type message struct {
	store.Redraw
	// Doubts are the fields whose things a worker may have written after it lost the box.
	Doubts []string `json:"doubts,omitzero"`
}

// beforeWriting comes before every write of a field's thing. However the write ends, no later pass
// then believes in what was shown before it. And a worker that has lost the box begins no more.
func (p *pass) beforeWriting(ctx context.Context, field string) error {
	if err := p.client.CanWrite(); err != nil {
		return err // a doubt would cost the next pass a read
	}
	err := p.invalidate(ctx, field)
	if err == nil {
		p.open[field] = true
	}
	return err
}

// repeatIfLeaseLost has the open writes made again if the box is lost. GitHub checks no fence, so they may
// have come after those of its next holder, or may still.
func (p *pass) repeatIfLeaseLost(ctx context.Context) error {
	if len(p.open) == 0 || !errors.Is(p.lease.Commit(ctx, queue.Change{}), queue.ErrFenced) {
		return nil
	}
	body := store.Encode(message{p.redraw(), slices.Collect(maps.Keys(p.open))})
	return p.Queue.Post(context.WithoutCancel(ctx),
		queue.Message{To: p.lease.Mailbox, Body: body}, queue.Message{To: p.lease.Mailbox, Body: body, After: requestLife})
}
