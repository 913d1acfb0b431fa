package queue

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// Stats is the load on the queue, over all replicas.
type Stats struct {
	Mailboxes Load
	Lanes     map[Lane]Load // those that have ever had a job
	// Timers counts messages that are not yet due, and Retries the mailboxes and jobs that wait out a back-off.
	Timers, Retries int
}

// Load is the load on the mailboxes, or on one lane.
type Load struct {
	Waiting int           // for a free worker
	Oldest  time.Duration // how long the first of those has waited
	Working int
}

// Stats is one call to Redis, whose cost grows with the number of workers alone.
func (q *Queue) Stats(ctx context.Context) (Stats, error) {
	reply, err := q.run(ctx, op("stats")).Slice()
	if err != nil {
		return Stats{}, fmt.Errorf("read the queue's load from Redis: %w", err)
	}
	count := func(value any) int { return int(value.(int64)) }
	stats := Stats{Lanes: map[Lane]Load{}, Timers: count(reply[0]), Retries: count(reply[1])}
	for _, row := range reply[2:] {
		row := row.([]any)
		load := Load{Waiting: count(row[1]), Oldest: time.Duration(count(row[2])) * time.Millisecond, Working: count(row[3])}
		if lane, ok := strings.CutPrefix(row[0].(string), Lane("").stream()); ok {
			stats.Lanes[Lane(lane)] = load
		} else {
			stats.Mailboxes = load
		}
	}
	return stats, nil
}
