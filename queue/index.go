package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Index names a list of fields of mailboxes' states, in the order of a time that each is given.
type Index string

func (i Index) key() string { return key("index", string(i)) }

// Entry lists a field of a mailbox's state in an index.
type Entry struct {
	Index Index
	Field string
	At    time.Time
}

// Listed is an entry as it is read.
type Listed struct {
	Mailbox Mailbox
	Field   string
	At      time.Time
}

// memberSeparator is in no mailbox's name.
const memberSeparator = "\x00"

func (e Entry) member(m Mailbox) string { return string(m) + memberSeparator + e.Field }

// Range asks for the oldest or the newest entries of an index.
type Range struct {
	Index  Index
	Most   int
	Newest bool
}

// Listing is the answer to a [Range].
type Listing struct {
	Entries []Listed
	Total   int // of the whole index
}

// List answers the ranges as of one moment. Its cost grows with what it returns, and hardly with the indexes.
func (q *Queue) List(ctx context.Context, ranges []Range) ([]Listing, error) {
	pipe := q.redis.TxPipeline()
	members, totals := make([]*redis.ZSliceCmd, len(ranges)), make([]*redis.IntCmd, len(ranges))
	for n, r := range ranges {
		members[n] = pipe.ZRangeArgsWithScores(ctx, redis.ZRangeArgs{Key: r.Index.key(), Start: 0, Stop: r.Most - 1, Rev: r.Newest})
		totals[n] = pipe.ZCard(ctx, r.Index.key())
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, fmt.Errorf("read an index from Redis: %w", err)
	}
	listings := make([]Listing, len(ranges))
	for n := range listings {
		listings[n].Total = int(totals[n].Val())
		for _, member := range members[n].Val() {
			mailbox, field, _ := strings.Cut(member.Member.(string), memberSeparator)
			listings[n].Entries = append(listings[n].Entries, Listed{Mailbox(mailbox), field, time.UnixMilli(int64(member.Score))})
		}
	}
	return listings, nil
}

// Fields reads the fields that the entries list, in one round trip. One that has been deleted is empty.
func (q *Queue) Fields(ctx context.Context, entries []Listed) ([][]byte, error) {
	pipe := q.redis.Pipeline()
	for _, entry := range entries {
		pipe.HGet(ctx, key("state", entry.Mailbox.unit()), entry.Field)
	}
	replies, _ := pipe.Exec(ctx) // each has its own error
	values := make([][]byte, len(entries))
	for n, reply := range replies {
		var err error
		if values[n], err = reply.(*redis.StringCmd).Bytes(); err != nil && !errors.Is(err, redis.Nil) {
			return nil, fmt.Errorf("read %s from Redis: %w", entries[n].Mailbox, err)
		}
	}
	return values, nil
}
