package queue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"
)

const (
	group = "workers"

	// A read returns the moment there is work. This limit is only how late it notices a shutdown.
	readBlock = 250 * time.Millisecond
)

// consumer says what to do with the entries of one stream.
type consumer struct {
	stream string
	batch  int // how many of a unit's messages a lease starts with
	handle func(context.Context, *unitLease) error
}

// consume reads entries, never more than it has free workers for, until ctx ends.
func (q *Queue) consume(ctx context.Context, workers int, c consumer) error {
	if err := checkWorkers(workers); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	idle := semaphore.NewWeighted(int64(workers))
	for idle.Acquire(ctx, 1) == nil {
		free := int64(1)
		for idle.TryAcquire(1) {
			free++
		}
		entries, err := q.read(c.stream, free)
		idle.Release(free - int64(len(entries)))
		for _, entry := range entries {
			running.Go(func() {
				defer idle.Release(1)
				unit, _ := entry.Values["unit"].(string)
				q.handleEntry(ctx, c, entry.ID, unit)
			})
		}
		if q.open.Err() != nil && ctx.Err() == nil {
			return errClosed
		}
		if err != nil {
			q.log.Debug("could not read from Redis", "stream", c.stream, "cause", err)
			sleep(ctx, readBlock)
		}
	}
	return nil
}

func checkWorkers(workers int) error {
	if workers < 1 {
		return fmt.Errorf("there must be at least one worker, not %d", workers)
	}
	return nil
}

// read is not cut short by a shutdown: entries that Redis had just sent would then wait to be reclaimed.
func (q *Queue) read(stream string, count int64) ([]redis.XMessage, error) {
	streams, err := q.redis.XReadGroup(q.open, &redis.XReadGroupArgs{
		Group: group, Consumer: group, Streams: []string{stream, ">"}, Count: count, Block: readBlock,
	}).Result()
	switch {
	case errors.Is(err, redis.Nil):
		return nil, nil
	case redis.HasErrorPrefix(err, "NOGROUP"):
		return nil, q.run(q.open, op("join", stream)).Err()
	case err != nil:
		return nil, err
	}
	return streams[0].Messages, nil
}
