package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	onceExpiry  = 8 * 24 * time.Hour // GitHub redelivers for 3 days, and Enterprise Server for 7
	postTimeout = 3 * time.Second
	maxBatch    = 256
)

// Message is a body on its way to a mailbox.
type Message struct {
	To   Mailbox
	Body []byte
	// Once, if set, drops later messages to the same mailbox with the same value, for eight days.
	Once string
	// After makes the message a timer: it arrives that much later.
	After time.Duration
}

func (s step) send(messages []Message) (step, error) {
	for _, m := range messages {
		if m.To == "" {
			return nil, errors.New("a message has no mailbox to go to")
		}
		s = s.then("send", m.To.unit(), m.Body, m.Once, onceExpiry.Milliseconds(), milliseconds(m.After))
	}
	return s, nil
}

// post is one caller's messages, waiting to be stored.
type post struct {
	step   step
	stored chan<- error
}

// Post stores the messages, all or none, and returns nil only once Redis has them. It fails within
// seconds if Redis is away. After an error they may still arrive: give those that you repeat a Once.
func (q *Queue) Post(ctx context.Context, messages ...Message) error {
	s, err := step(nil).send(messages)
	if err != nil || len(messages) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	stored := make(chan error, 1)
	for posts := q.posts; ; posts = nil {
		select {
		case posts <- post{s, stored}:
			continue
		case err = <-stored:
		case <-ctx.Done():
			err = ctx.Err()
		case <-q.open.Done():
			err = errClosed
		}
		if err != nil {
			return fmt.Errorf("store in Redis: %w", err)
		}
		return nil
	}
}

// storePosts makes one step of all the posts that gathered during the last, so that they share a
// round trip and a write to disk.
func (q *Queue) storePosts() {
	for wasFull := false; ; {
		var batch []post
		select {
		case first := <-q.posts:
			batch = append(batch, first)
		case <-q.open.Done():
			return
		}
		for range len(q.posts) {
			batch = append(batch, <-q.posts)
		}
		var all step
		for _, p := range batch {
			all = append(all, p.step...)
		}
		ctx, cancel := context.WithTimeout(q.open, postTimeout)
		err := q.run(ctx, all).Err()
		cancel()
		full := err != nil && strings.Contains(err.Error(), "OOM ")
		if full && !wasFull {
			q.log.Error("Redis is full, so webhooks are refused and work waits: raise its maxmemory")
		}
		wasFull = full
		for _, p := range batch {
			p.stored <- err
		}
	}
}
