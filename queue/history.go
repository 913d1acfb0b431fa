package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// History names one unbroken line of Redis's writes. It changes at a fail-over or a restart, after
// which the last writes before it may be gone: what is left is the store as it was at some earlier moment.
// It is empty for a private Redis, which loses none, and for a server that does not tell.
type History string

func historyIn(info *redis.InfoCmd) History {
	return History(info.Item("Replication", "master_replid"))
}

// History asks Redis for its history. What was read before the call is of that history, or of an earlier one.
func (q *Queue) History(ctx context.Context) (History, error) {
	if !q.hasHistory {
		return "", nil
	}
	info := q.redis.InfoMap(ctx, "replication")
	return historyIn(info), info.Err()
}

// checkReplica judges a server that has no append-only file, and so depends on its replica.
func (q *Queue) checkReplica(ctx context.Context, info *redis.InfoCmd) error {
	if info.Item("Replication", "connected_slaves") != "0" {
		return nil
	}
	const alone = "this Redis has neither an append-only file nor a replica, so its crash would lose all since the last snapshot, if any: give it a replica"
	// After a fail-over a store is alone for a while, and Sluice must be able to start then.
	switch inUse, err := q.redis.Exists(ctx, formatKey).Result(); {
	case err != nil:
		return fmt.Errorf("check the stored format: %w", err)
	case inUse == 0:
		return errors.New(alone)
	}
	q.log.Warn(alone)
	return nil
}

// Remembers reports whether a message with this one's mailbox and Once has been stored.
func (q *Queue) Remembers(ctx context.Context, m Message) (bool, error) {
	found, err := q.redis.Exists(ctx, key("once", m.To.unit()+"\x00"+m.Once)).Result()
	if err != nil {
		return false, fmt.Errorf("look for a message in Redis: %w", err)
	}
	return found > 0, nil
}
