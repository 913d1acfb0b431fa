package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"runtime/debug"
	"sync"
	"time"
)

const (
	firstBackOff = 200 * time.Millisecond
	maxBackOff   = 30 * time.Second

	// maxOutage is how long a worker goes on without Redis. Its work survives a restart of Redis,
	// but one that is cut off for good does not run for hours beside its successor.
	maxOutage = 2 * time.Minute
)

// turn is one worker's hold on a box or a job.
type turn struct {
	q       *Queue
	unit    string
	holder  string
	attempt int
	mail    [][]byte
	state   map[string][]byte

	held context.Context // ends when the turn is over or lost, which a shutdown alone is not
	lose context.CancelCauseFunc

	mu    sync.Mutex
	steps int
	over  bool
}

// takeTurn runs the handler for one entry of a stream. Where Redis fails it just gives up: the
// entry stays pending, and is rescued a lease later.
func (q *Queue) takeTurn(ctx context.Context, c consumer, entry, unit string) {
	t := &turn{q: q, unit: unit, holder: rand.Text()}
	if ctx.Err() != nil {
		q.run(q.open, op("pass", t.unit, entry))
		return
	}
	reply, err := q.run(q.open, op("take", t.unit, c.stream, entry, t.holder, c.batch)).Slice()
	if err != nil {
		q.log.Debug("could not take a turn", "unit", t.unit, "cause", err)
		return
	}
	t.load(reply)
	t.held, t.lose = context.WithCancelCause(q.open)
	defer t.lose(ErrFenced)
	go t.beat()

	err = t.supervise(ctx, c.handle)
	var delay time.Duration
	var last step
	if t.held.Err() != nil && q.open.Err() == nil && !t.isOver() {
		q.log.Warn("the lease was lost, so another worker goes on", "unit", t.unit, "attempt", t.attempt)
	} else if err != nil && ctx.Err() == nil {
		delay = backOff(t.attempt)
		if delayed, ok := errors.AsType[retryAfterError](err); ok {
			delay, last = delayed.RetryAfter(), op("excuse", t.unit)
		}
		q.log.Warn("work failed, and will be tried again", "unit", t.unit, "attempt", t.attempt, "after", delay, "cause", err)
	}
	// Handing back is only quicker than a rescue, so it does not wait long for Redis.
	defer time.AfterFunc(q.lease, func() { t.lose(ErrFenced) }).Stop()
	_ = t.end(last.then("release", t.unit, milliseconds(delay)))
}

func (t *turn) load(reply []any) {
	t.attempt, t.state = int(reply[0].(int64)), map[string][]byte{}
	for _, body := range reply[1].([]any) {
		t.mail = append(t.mail, []byte(body.(string)))
	}
	for fields := reply[2].([]any); len(fields) > 0; fields = fields[2:] {
		t.state[fields[0].(string)] = []byte(fields[1].(string))
	}
}

// supervise waits for the handler, but after a shutdown only for the grace period.
func (t *turn) supervise(ctx context.Context, handle func(context.Context, *turn) error) error {
	handling, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(t.held, func() { cancel(context.Cause(t.held)) })()

	result := make(chan error, 1)
	go func() {
		err := errors.New("the handler's goroutine exited")
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			result <- err
		}()
		err = handle(handling, t)
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-result:
		return err
	case <-time.After(t.q.grace):
		t.q.log.Warn("work did not stop in time, and is handed back", "unit", t.unit)
		return ctx.Err()
	}
}

func (t *turn) beat() {
	for heard := time.Now(); sleep(t.held, t.q.heartbeat()); {
		switch err := t.q.run(t.held, op("beat", t.unit, t.holder)).Err(); {
		case err == nil:
			heard = time.Now()
		case errors.Is(err, ErrFenced), time.Since(heard) > maxOutage:
			t.lose(ErrFenced)
		}
	}
}

// commit applies s behind the fence, and then calls applied while no other step can come between.
//
// It outlasts the caller's context and waits out an outage, because a step that was abandoned in
// flight would leave the holder not knowing its own state. The step's number makes repeats harmless.
func (t *turn) commit(s step, applied func()) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over || t.held.Err() != nil {
		return ErrFenced
	}
	t.steps++
	fenced := append(op("fence", t.unit, t.holder, t.steps), s...)
	err := persist(t.held, func() error { return t.q.run(t.held, fenced).Err() })
	switch {
	case err == nil:
		applied()
		return nil
	case errors.Is(err, ErrFenced), t.held.Err() != nil:
		t.lose(ErrFenced)
		return ErrFenced
	}
	return fmt.Errorf("store %s in Redis: %w", t.unit, err)
}

func (t *turn) isOver() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.over
}

// end commits the turn's last step.
func (t *turn) end(s step) error { return t.commit(s, func() { t.over = true }) }

// RetryAfter marks a handler's error so that the next attempt comes after d, in place of the back-off.
// That attempt counts as the second, so that no number of waits brings a handler near giving up.
func RetryAfter(err error, d time.Duration) error { return &delayedError{err, d} }

// retryAfterError is any error that says when to try again. It is treated like one from [RetryAfter].
type retryAfterError interface {
	error
	RetryAfter() time.Duration
}

type delayedError struct {
	cause error
	delay time.Duration
}

func (e *delayedError) Error() string             { return fmt.Sprint(e.cause) }
func (e *delayedError) Unwrap() error             { return e.cause }
func (e *delayedError) RetryAfter() time.Duration { return e.delay }

func backOff(attempt int) time.Duration {
	d := min(firstBackOff<<min(attempt-1, 16), maxBackOff)
	return d - mathrand.N(d/4) // Work that failed together comes back apart.
}
