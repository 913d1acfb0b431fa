package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/redis/go-redis/v9"
)

const maxLetters = 64 // for one lease, so that a busy box leaves room for the others

// Box names a mailbox with state. One worker at a time holds it.
type Box string

const boxUnit = "box:"

func (b Box) unit() string { return boxUnit + string(b) }

// Lease is a worker's hold on a box. Its fields are for one goroutine at a time.
type Lease struct {
	Box Box
	// Letters are the oldest that wait. Commit takes those that it acknowledges off the front.
	Letters [][]byte
	// Attempt counts, from 1, the leases since a letter was last acknowledged.
	Attempt int
	// State is the box's state, which Commit keeps current.
	State map[string][]byte

	turn    *turn
	waiting int
}

// Change is what one Commit does, in the order of its fields.
type Change struct {
	Ack     int // how many more of the lease's letters are done
	Set     map[string][]byte
	Delete  []string
	Send    []Letter
	Jobs    []NewJob
	Signals []Signal
}

// Serve leases the boxes that have letters, to at most workers handlers at once, until ctx ends.
// A handler's context ends at shutdown, or with the cause ErrFenced when its lease is lost.
//
// Letters stay until a Commit acknowledges them. After an error, a panic, or a return that
// acknowledged none, the box is tried again with a back-off, which occupies no worker.
func (q *Queue) Serve(ctx context.Context, workers int, handle func(context.Context, *Lease) error) error {
	return q.consume(ctx, workers, consumer{prefix + "ready", maxLetters, func(ctx context.Context, t *turn) error {
		if len(t.mail) == 0 {
			return nil // its last holder failed after acknowledging them all
		}
		lease := &Lease{
			Box: Box(t.unit[len(boxUnit):]), Letters: t.mail, Attempt: t.attempt, State: t.state,
			turn: t, waiting: len(t.mail),
		}
		err := handle(ctx, lease)
		if err == nil && lease.waiting == len(t.mail) {
			return errors.New("the handler acknowledged no letter")
		}
		return err
	}})
}

// Commit applies the change as one atomic step, or returns ErrFenced. It may be called many times.
// It waits out a short outage of Redis, and works during the grace period although ctx has ended.
func (l *Lease) Commit(_ context.Context, c Change) error {
	if c.Ack < 0 || c.Ack > l.waiting {
		return fmt.Errorf("can't acknowledge %d letters of %s: %d are left in this lease", c.Ack, l.Box, l.waiting)
	}
	s, err := c.step(l.Box)
	if err != nil {
		return err
	}
	return l.turn.commit(s, func() {
		l.waiting -= c.Ack
		l.Letters = l.turn.mail[len(l.turn.mail)-l.waiting:]
		maps.Copy(l.State, c.Set)
		for _, field := range c.Delete {
			delete(l.State, field)
		}
	})
}

func (c Change) step(box Box) (step, error) {
	var s step
	if c.Ack > 0 {
		s = s.then("ack", box.unit(), c.Ack)
	}
	for field, value := range c.Set {
		s = s.then("set", box.unit(), field, value)
	}
	for _, field := range c.Delete {
		s = s.then("delete", box.unit(), field)
	}
	s, err := s.then("index", box.unit(), string(box)).send(c.Send)
	if err != nil {
		return nil, err
	}
	for _, job := range c.Jobs {
		if job.ID == "" || job.Lane == "" {
			return nil, fmt.Errorf("a job needs an id and a lane, and has %q and %q", job.ID, job.Lane)
		}
		s = s.then("job", jobUnit+job.ID, job.Lane.stream(), job.Body)
	}
	for _, signal := range c.Signals {
		s = s.then("signal", jobUnit+signal.Job, signal.Body)
	}
	return s, nil
}

// State reads a box's state as its last Commit left it, without a lease. An unknown box has an empty one.
func (q *Queue) State(ctx context.Context, box Box) (map[string][]byte, error) {
	fields, err := q.redis.HGetAll(ctx, key("state", box.unit())).Result()
	if err != nil {
		return nil, fmt.Errorf("read %s from Redis: %w", box, err)
	}
	state := make(map[string][]byte, len(fields))
	for field, value := range fields {
		state[field] = []byte(value)
	}
	return state, nil
}

// Boxes lists, in byte order, the boxes that have state and whose names begin with start.
func (q *Queue) Boxes(ctx context.Context, start string) ([]Box, error) {
	names, err := q.redis.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: prefix + "boxes", ByLex: true, Start: "[" + start, Stop: "(" + start + "\xff",
	}).Result()
	if err != nil {
		return nil, fmt.Errorf("list boxes in Redis: %w", err)
	}
	boxes := make([]Box, len(names))
	for i, name := range names {
		boxes[i] = Box(name)
	}
	return boxes, nil
}
