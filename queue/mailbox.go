package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/redis/go-redis/v9"
)

const maxMessages = 64 // for one lease, so that a busy mailbox leaves room for the others

// Mailbox names a list of messages that has a state. One worker at a time holds it.
type Mailbox string

const mailboxUnit = "mailbox:"

func (m Mailbox) unit() string { return mailboxUnit + string(m) }

// Lease is a worker's hold on a mailbox. Its fields are for one goroutine at a time.
type Lease struct {
	Mailbox Mailbox
	// Messages are the oldest that wait. Commit takes those that it acknowledges off the front.
	Messages [][]byte
	// Attempt counts, from 1, the leases since a message was last acknowledged.
	Attempt int
	// State is the mailbox's state. Commit keeps it current, and nothing else may change it.
	State map[string][]byte
	// History is Redis's when the lease began.
	History History

	lease   *unitLease
	waiting int
}

// Change is what one Commit does, in the order of its fields.
type Change struct {
	Ack     int // how many more of the lease's messages are done
	Set     map[string][]byte
	Delete  []string
	Put     []Cell
	Add     []Addition
	Unlist  []Entry
	List    []Entry
	Send    []Message
	Jobs    []NewJob
	Signals []Signal

	// Unlisted saves the memory that a mailbox's name takes in [Queue.Mailboxes].
	Unlisted bool
}

// Serve leases the mailboxes that have messages, to at most workers handlers at once, until ctx ends.
// A handler's context ends at shutdown, or with the cause ErrFenced when its lease is lost.
//
// Messages stay until a Commit acknowledges them. After an error, a panic, or a return that
// acknowledged none, the mailbox is tried again with a back-off, which occupies no worker.
func (q *Queue) Serve(ctx context.Context, workers int, handle func(context.Context, *Lease) error) error {
	return q.consume(ctx, workers, consumer{prefix + "ready", maxMessages, func(ctx context.Context, u *unitLease) error {
		if len(u.messages) == 0 {
			return nil // Its last holder failed after acknowledging them all.
		}
		lease := &Lease{
			Mailbox: Mailbox(u.unit[len(mailboxUnit):]), Messages: u.messages, Attempt: u.attempt, State: u.state, History: u.history,
			lease: u, waiting: len(u.messages),
		}
		err := handle(ctx, lease)
		if err == nil && lease.waiting == len(u.messages) {
			return errors.New("the handler acknowledged no message")
		}
		return err
	}})
}

// Commit applies the change as one atomic step, or returns ErrFenced. It may be called many times.
// It waits out a short outage of Redis, and works during the grace period although ctx has ended.
func (l *Lease) Commit(_ context.Context, c Change) error {
	if c.Ack < 0 || c.Ack > l.waiting {
		return fmt.Errorf("can't acknowledge %d messages of %s: %d are left in this lease", c.Ack, l.Mailbox, l.waiting)
	}
	s, err := c.step(l.Mailbox)
	if err != nil {
		return err
	}
	return l.lease.commit(s, func() {
		l.waiting -= c.Ack
		l.Messages = l.lease.messages[len(l.lease.messages)-l.waiting:]
		maps.Copy(l.State, c.Set)
		for _, field := range c.Delete {
			delete(l.State, field)
		}
	})
}

func (c Change) step(mailbox Mailbox) (step, error) {
	var s step
	if c.Ack > 0 {
		s = s.then("ack", mailbox.unit(), c.Ack)
	}
	for field, value := range c.Set {
		s = s.then("set", mailbox.unit(), field, value)
	}
	for _, field := range c.Delete {
		s = s.then("delete", mailbox.unit(), field)
	}
	if len(c.Set)+len(c.Delete) > 0 && !c.Unlisted {
		s = s.then("index", mailbox.unit(), string(mailbox))
	}
	for _, cell := range c.Put {
		s = s.then("put", cell.Table.key(), cell.Field, cell.Value)
	}
	for _, addition := range c.Add {
		s = s.then("add", addition.Table.key(), addition.Field, addition.Amount)
	}
	for _, entry := range c.Unlist {
		s = s.then("unlist", entry.Index.key(), entry.member(mailbox))
	}
	for _, entry := range c.List {
		s = s.then("list", entry.Index.key(), entry.member(mailbox), entry.At.UnixMilli())
	}
	s, err := s.send(c.Send)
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

// State reads a mailbox's state as its last Commit left it, without a lease. An unknown mailbox has an empty one.
func (q *Queue) State(ctx context.Context, mailbox Mailbox) (map[string][]byte, error) {
	fields, err := q.redis.HGetAll(ctx, key("state", mailbox.unit())).Result()
	if err != nil {
		return nil, fmt.Errorf("read %s from Redis: %w", mailbox, err)
	}
	state := make(map[string][]byte, len(fields))
	for field, value := range fields {
		state[field] = []byte(value)
	}
	return state, nil
}

// Mailboxes lists, in byte order, the mailboxes that have state and whose names begin with start.
// It leaves out those whose changes were unlisted.
func (q *Queue) Mailboxes(ctx context.Context, start string) ([]Mailbox, error) {
	names, err := q.redis.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: prefix + "mailboxes", ByLex: true, Start: "[" + start, Stop: "(" + start + "\xff",
	}).Result()
	if err != nil {
		return nil, fmt.Errorf("list mailboxes in Redis: %w", err)
	}
	mailboxes := make([]Mailbox, len(names))
	for i, name := range names {
		mailboxes[i] = Mailbox(name)
	}
	return mailboxes, nil
}
