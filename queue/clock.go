package queue

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const clockBell = "clock"

// heartbeat is how often a holder shows that it lives, and how often others look.
func (q *Queue) heartbeat() time.Duration { return q.lease / 5 }

// keepTime fires timers and retries when they are due, and rescues the turns of dead workers.
// It is one call a heartbeat, however many boxes there are.
func (q *Queue) keepTime() {
	bell, forget := q.bells.await(clockBell)
	defer forget()
	// After Redis was away or stalled every holder looks dead. So there is no rescue until it has
	// answered steadily for half a lease, which is time for the living to show up.
	var steadySince, lastTick int64 // by Redis's clock
	halfLease, away := q.lease.Milliseconds()/2, false
	for {
		var s step
		if lastTick-steadySince > halfLease {
			s = op("rescue", q.lease.Milliseconds(), lastTick+halfLease)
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
		case <-bell:
		case <-q.open.Done():
		}
	}
}

// listen rings this process's bells for the steps of all replicas, over one connection.
func (q *Queue) listen() {
	subscription := q.redis.Subscribe(q.open, prefix+"bells")
	context.AfterFunc(q.open, func() { _ = subscription.Close() })
	for message := range subscription.Channel(redis.WithChannelSize(1024)) {
		q.bells.ring(message.Payload)
	}
}

// bells wake those who wait for something in Redis. A ring can be lost, so they also look each heartbeat.
type bells struct {
	waiting sync.Map // chan struct{} -> the bell's name
}

func (b *bells) await(name string) (bell <-chan struct{}, forget func()) {
	c := make(chan struct{}, 1)
	b.waiting.Store(c, name)
	return c, func() { b.waiting.Delete(c) }
}

func (b *bells) ring(name string) {
	for c, awaited := range b.waiting.Range {
		if awaited == name {
			select {
			case c.(chan struct{}) <- struct{}{}:
			default:
			}
		}
	}
}
