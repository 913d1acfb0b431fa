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

// unitLease is one worker's hold on a unit, which is a mailbox or a job. [Lease] and [Job] are built on it.
type unitLease struct {
	q        *Queue
	unit     string
	holder   string
	attempt  int
	history  History
	messages [][]byte
	state    map[string][]byte

	held context.Context // ends when the lease is over or lost, which a shutdown alone is not
	lose context.CancelCauseFunc

	mu    sync.Mutex
	steps int
	over  bool
}

// handleEntry leases the unit of one entry of a stream, and runs the handler.
// Where Redis fails it gives up: the entry stays pending, and is reclaimed after the lease time.
func (q *Queue) handleEntry(ctx context.Context, c consumer, entry, unit string) {
	u := &unitLease{q: q, unit: unit, holder: rand.Text()}
	if ctx.Err() != nil {
		q.run(q.open, op("requeue", u.unit, entry))
		return
	}
	reply, err := q.run(q.open, op("acquire", u.unit, c.stream, entry, u.holder, c.batch)).Slice()
	if err == nil {
		u.history, err = q.History(q.open)
	}
	if err != nil {
		q.log.Debug("could not acquire a lease", "unit", u.unit, "cause", err)
		return
	}
	u.load(reply)
	u.held, u.lose = context.WithCancelCause(q.open)
	defer u.lose(ErrFenced)
	go u.renew()

	err = u.supervise(ctx, c.handle)
	var delay time.Duration
	var last step
	if u.held.Err() != nil && q.open.Err() == nil && !u.isOver() {
		q.log.Warn("the lease was lost, so another worker goes on", "unit", u.unit, "attempt", u.attempt)
	} else if err != nil && ctx.Err() == nil {
		delay = backOff(u.attempt)
		if delayed, ok := errors.AsType[retryAfterError](err); ok {
			delay, last = delayed.RetryAfter(), op("reset_attempts", u.unit)
		}
		q.log.Warn("work failed, and will be tried again", "unit", u.unit, "attempt", u.attempt, "after", delay, "cause", err)
	}
	// Handing back is only quicker than being reclaimed, so it does not wait long for Redis.
	defer time.AfterFunc(q.leaseTime, func() { u.lose(ErrFenced) }).Stop()
	_ = u.end(last.then("release", u.unit, milliseconds(delay)))
}

func (u *unitLease) load(reply []any) {
	u.attempt, u.state = int(reply[0].(int64)), map[string][]byte{}
	for _, body := range reply[1].([]any) {
		u.messages = append(u.messages, []byte(body.(string)))
	}
	for fields := reply[2].([]any); len(fields) > 0; fields = fields[2:] {
		u.state[fields[0].(string)] = []byte(fields[1].(string))
	}
}

// supervise waits for the handler, but after a shutdown only for the grace period.
func (u *unitLease) supervise(ctx context.Context, handle func(context.Context, *unitLease) error) error {
	handling, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(u.held, func() { cancel(context.Cause(u.held)) })()

	result := make(chan error, 1)
	go func() {
		err := errors.New("the handler's goroutine exited")
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			result <- err
		}()
		err = handle(handling, u)
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-result:
		return err
	case <-time.After(u.q.grace):
		u.q.log.Warn("work did not stop in time, and is handed back", "unit", u.unit)
		return ctx.Err()
	}
}

func (u *unitLease) renew() {
	for heard := time.Now(); sleep(u.held, u.q.heartbeat()); {
		switch err := u.q.run(u.held, op("renew", u.unit, u.holder)).Err(); {
		case err == nil:
			heard = time.Now()
		case errors.Is(err, ErrFenced), time.Since(heard) > maxOutage:
			u.lose(ErrFenced)
		}
	}
}

// commit applies s behind the fence, and then calls applied while no other step can come between.
//
// It outlasts the caller's context and waits out an outage, because a step that was abandoned in
// flight would leave the holder not knowing its own state. The step's number makes repeats harmless.
func (u *unitLease) commit(s step, applied func()) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.over || u.held.Err() != nil {
		return ErrFenced
	}
	u.steps++
	fenced := append(op("fence", u.unit, u.holder, u.steps), s...)
	err := persist(u.held, func() error { return u.q.run(u.held, fenced).Err() })
	switch {
	case err == nil:
		applied()
		return nil
	case errors.Is(err, ErrFenced), u.held.Err() != nil:
		u.lose(ErrFenced)
		return ErrFenced
	}
	return fmt.Errorf("store %s in Redis: %w", u.unit, err)
}

func (u *unitLease) isOver() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.over
}

// end commits the lease's last step.
func (u *unitLease) end(s step) error { return u.commit(s, func() { u.over = true }) }

// RetryAfter marks a handler's error so that the next attempt comes after d, instead of the back-off.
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
