package queue

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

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
