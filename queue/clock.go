package queue

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const clockTopic = "clock"

// heartbeat is how often a holder shows that it lives, and how often others look.
func (q *Queue) heartbeat() time.Duration { return q.leaseTime / 5 }

// keepTime fires timers and retries when they are due, and reclaims the leases of dead workers.
// It is one call a heartbeat, however many mailboxes there are.
func (q *Queue) keepTime() {
	woken, unsubscribe := q.wakeups.subscribe(clockTopic)
	defer unsubscribe()
	// After Redis was away or stalled every holder looks dead. So nothing is reclaimed until it has
	// answered steadily for half a lease, which is time for the living to show up.
	var steadySince, lastTick int64 // by Redis's clock
	halfLease, away := q.leaseTime.Milliseconds()/2, false
	for {
		var s step
		if lastTick-steadySince > halfLease {
			s = op("reclaim", q.leaseTime.Milliseconds(), lastTick+halfLease)
		}
		now, wait := int64(0), q.heartbeat().Milliseconds()
		reply, err := q.run(q.open, s.then("tick", wait)).Int64Slice()
		if err == nil {
			now, wait = reply[0], reply[1]
		}
		if now-lastTick > halfLease {
			steadySince = now
		}
		lastTick = now
		switch {
		case q.open.Err() != nil:
			return
		case err != nil && !away:
			q.log.Error("Redis is unavailable, and work waits for it", "cause", err)
		case err == nil && away:
			q.log.Info("Redis is back")
		}
		away = err != nil
		select {
		case <-time.After(time.Duration(wait) * time.Millisecond):
		case <-woken:
		case <-q.open.Done():
		}
	}
}

// listen wakes this process's waiters for the steps of all replicas, over one connection.
func (q *Queue) listen() {
	subscription := q.redis.Subscribe(q.open, prefix+"wakeups")
	context.AfterFunc(q.open, func() { _ = subscription.Close() })
	for message := range subscription.Channel(redis.WithChannelSize(1024)) {
		q.wakeups.wake(message.Payload)
	}
}

// wakeups tell waiters that something has changed in Redis. One can be lost, so waiters also poll.
type wakeups struct {
	waiting sync.Map // chan struct{} -> the topic that it waits for
}

func (w *wakeups) subscribe(topic string) (woken <-chan struct{}, unsubscribe func()) {
	c := make(chan struct{}, 1)
	w.waiting.Store(c, topic)
	return c, func() { w.waiting.Delete(c) }
}

func (w *wakeups) wake(topic string) {
	for c, awaited := range w.waiting.Range {
		if awaited == topic {
			select {
			case c.(chan struct{}) <- struct{}{}:
			default:
			}
		}
	}
}
