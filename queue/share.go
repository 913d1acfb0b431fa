package queue

import (
	"context"
	"errors"
	"sync"
	"time"
)

// pollEvery is how late a worker finds a job whose wake-up was lost.
const pollEvery = time.Second

// ErrTooManyIdle means that too many jobs have released their worker already.
var ErrTooManyIdle = errors.New("too many jobs wait without a worker")

// Share is [Queue.Work] for a lane whose workers are scarce. Jobs have the same owner if their IDs
// agree up to the first slash. A free worker goes to the owner that has the fewest, over all
// replicas, and equals alternate. Up to maxIdle more jobs may have released their worker.
func (q *Queue) Share(ctx context.Context, lane Lane, workers, maxIdle int, handle func(context.Context, *Job) error) error {
	if err := checkWorkers(workers); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	p := &pool{free: workers, idleRoom: maxIdle}
	c := lane.consumer(p, handle)
	woken, unsubscribe := q.wakeups.subscribe(c.stream)
	defer unsubscribe()
	for ctx.Err() == nil {
		select {
		case <-p.request(&p.starting):
		case <-ctx.Done():
			return nil
		}
		picked, err := q.run(q.open, op("pick", c.stream)).StringSlice()
		if len(picked) > 0 {
			running.Go(func() {
				defer p.put()
				q.handleEntry(ctx, c, picked[0], picked[1])
			})
			continue
		}
		p.put()
		if q.open.Err() != nil && ctx.Err() == nil {
			return errClosed
		} else if err != nil {
			q.log.Debug("could not read from Redis", "stream", c.stream, "cause", err)
		}
		select {
		case <-woken:
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
	return nil
}

// ReleaseWorker gives the job's worker to others while it waits for something that takes no work.
// The handler must call regain before it returns. That waits for a worker, ahead of all jobs that
// have yet to start. Once its context has ended it waits no longer, and the job goes on as one too many.
func (j *Job) ReleaseWorker() (regain func(context.Context), err error) {
	if j.pool == nil {
		return func(context.Context) {}, nil
	}
	// These records serve only fairness and delays. If one fails, so does the job's next write.
	record := func(name string) { _ = j.lease.commit(op(name, j.lease.unit), func() {}) }
	if !j.pool.release() {
		return nil, ErrTooManyIdle
	}
	record("release_worker")
	return func(ctx context.Context) {
		granted := j.pool.request(&j.pool.resuming)
		record("await_worker")
		select {
		case <-granted:
		case <-ctx.Done():
		}
		j.pool.regain(granted)
		record("regain_worker")
	}, nil
}
