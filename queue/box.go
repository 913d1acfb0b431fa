package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"
)

const maxLetters = 64 // for one lease, so that a busy box leaves room for the others

// Mailbox names a mailbox with state. One worker at a time holds it.
type Mailbox string

const boxUnit = "box:"

func (b Mailbox) unit() string { return boxUnit + string(b) }

// Lease is a worker's hold on a box. Its fields are for one goroutine at a time.
type Lease struct {
	Mailbox Mailbox
	// Messages are the oldest that wait. Commit takes those that it acknowledges off the front.
	Messages [][]byte
	// Attempt counts, from 1, the leases since a letter was last acknowledged.
	Attempt int
	// State is the box's state. Commit keeps it current, and nothing else may change it.
	State map[string][]byte

	turn    *turn
	waiting int
}

// Change is what one Commit does, in the order of its fields.
type Change struct {
	Ack     int // how many more of the lease's letters are done
	Set     map[string][]byte
	Delete  []string
	Send    []Message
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
		box := Mailbox(t.unit[len(boxUnit):])
		state, err := unpack(box, t.state)
		if err != nil {
			return err
		}
		lease := &Lease{Mailbox: box, Messages: t.mail, Attempt: t.attempt, State: state, turn: t, waiting: len(t.mail)}
		err = handle(ctx, lease)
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
		return fmt.Errorf("can't acknowledge %d letters of %s: %d are left in this lease", c.Ack, l.Mailbox, l.waiting)
	}
	s, err := c.step(l.Mailbox, l.State)
	if err != nil {
		return err
	}
	return l.turn.commit(s, func() {
		l.waiting -= c.Ack
		l.Messages = l.turn.mail[len(l.turn.mail)-l.waiting:]
		c.apply(l.State)
	})
}

func (c Change) apply(state map[string][]byte) {
	maps.Copy(state, c.Set)
	for _, field := range c.Delete {
		delete(state, field)
	}
}

func (c Change) step(box Mailbox, state map[string][]byte) (step, error) {
	var s step
	if c.Ack > 0 {
		s = s.then("ack", box.unit(), c.Ack)
	}
	s, err := s.save(box, state, c)
	if err == nil {
		s, err = s.send(c.Send)
	}
	if err != nil {
		return nil, err
	}
	for _, job := range c.Jobs {
		if job.ID == "" || job.Lane == "" {
			return nil, fmt.Errorf("a job needs an id and a lane, and has %q and %q", job.ID, job.Lane)
		}
		s = s.then("job", append([]any{jobUnit + job.ID, job.Lane.stream(), job.Body}, job.Delay.args()...)...)
	}
	for _, signal := range c.Signals {
		s = s.then("signal", jobUnit+signal.Job, signal.Body)
		if signal.MoveTo != "" {
			s = s.then("move", jobUnit+signal.Job, signal.MoveTo.stream())
		}
	}
	return s, nil
}
