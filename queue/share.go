package queue

import (
	"context"
	"errors"
	"sync"
	"time"
)

// pollEvery is how late a worker finds a job whose wake-up was lost.
const pollEvery = time.Second

// othersFirst is how long a replica leaves a job to those with an unused worker, before it takes one from a spare job.
const othersFirst = 50 * time.Millisecond

// ErrTooManyIdle means that too many jobs have released their worker already.
var ErrTooManyIdle = errors.New("too many jobs wait without a worker")

// Share is [Queue.Work] for a lane whose workers are scarce. Jobs have the same owner if their IDs
// agree up to the first slash. A free worker goes to the owner that has the fewest, over all
// replicas, and equals alternate. Up to maxIdle more jobs may have released their worker.
//
// The jobs of spareLane get only the workers that lane leaves, and lose them again: see [Job.WhenWanted].
func (q *Queue) Share(ctx context.Context, lane, spareLane Lane, workers, maxIdle int, handle func(context.Context, *Job) error) error {
	if err := checkWorkers(workers); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	p, ended := &pool{free: workers, idleRoom: maxIdle}, make(chan struct{}, 1)
	woken, unsubscribe := q.wakeups.subscribe(lane.stream())
	defer unsubscribe()
	spareWoken, unsubscribe := q.wakeups.subscribe(spareLane.stream())
	defer unsubscribe()
	for ctx.Err() == nil {
		select {
		case <-p.request(&p.starting):
		case <-ctx.Done():
			return nil
		}
		if !p.hasRoom() {
			sleep(ctx, othersFirst)
		}
		next, err := q.pick(p, lane, spareLane)
		if len(next.entry) > 0 {
			running.Go(func() {
				q.handleEntry(ctx, next.lane.consumer(p, next.spare, handle), next.entry[0], next.entry[1])
				p.end(next.spare)
				select {
				case ended <- struct{}{}:
				default:
				}
			})
			continue
		}
		p.end(nil)
		if q.open.Err() != nil && ctx.Err() == nil {
			return errClosed
		} else if err != nil {
			q.log.Debug("could not read from Redis", "stream", lane.stream(), "cause", err)
		}
		select {
		case <-woken:
		case <-spareWoken:
		case <-ended:
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
	return nil
}

// picked is the job that gets a worker. Its entry is empty if there is none.
type picked struct {
	lane  Lane
	spare *spare
	entry []string
}

// pick finds a job for the worker that the caller holds, unless a spare job has kept that one meanwhile.
func (q *Queue) pick(p *pool, lane, spareLane Lane) (picked, error) {
	p.picking.Lock()
	defer p.picking.Unlock()
	if p.overbooked() {
		return picked{}, nil
	}
	entry, err := q.run(q.open, op("pick", lane.stream())).StringSlice()
	if len(entry) > 0 {
		p.reclaim()
		return picked{lane: lane, entry: entry}, nil
	} else if err != nil || !p.hasRoom() {
		return picked{}, err
	}
	if entry, err = q.run(q.open, op("pick", spareLane.stream())).StringSlice(); len(entry) == 0 {
		return picked{}, err
	}
	return picked{spareLane, p.lend(), entry}, nil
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
		j.pool.reclaim()
		record("regain_worker")
	}, nil
}
