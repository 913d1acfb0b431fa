package queue

import (
	"context"
	"errors"
	"sync"
	"time"
)

// lookAgain is how late a worker finds a job whose bell was lost.
const lookAgain = time.Second

// ErrCrowded means that too many jobs have stepped aside already.
var ErrCrowded = errors.New("too many jobs wait without a place")

// Share is [Queue.Work] for a lane whose places are scarce. Jobs have the same owner if their IDs
// agree up to the first slash. A free place goes to the owner that has the fewest, over all
// replicas, and equals take turns. Up to mostAside more jobs may have stepped aside.
func (q *Queue) Share(ctx context.Context, lane Lane, workers, mostAside int, handle func(context.Context, *Job) error) error {
	if err := checkWorkers(workers); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	p := &places{free: workers, roomAside: mostAside}
	c := lane.consumer(p, handle)
	bell, forget := q.bells.await(c.stream)
	defer forget()
	for ctx.Err() == nil {
		select {
		case <-p.take():
		case <-ctx.Done():
			return nil
		}
		picked, err := q.run(q.open, op("pick", c.stream)).StringSlice()
		if len(picked) > 0 {
			running.Go(func() {
				defer p.give()
				q.takeTurn(ctx, c, picked[0], picked[1])
			})
			continue
		}
		p.give()
		if q.open.Err() != nil && ctx.Err() == nil {
			return errClosed
		} else if err != nil {
			q.log.Debug("could not read from Redis", "stream", c.stream, "cause", err)
		}
		select {
		case <-bell:
		case <-time.After(lookAgain):
		case <-ctx.Done():
		}
	}
	return nil
}

// ReleaseWorker gives the job's place to others while it waits for something that takes no work.
// The handler must call back before it returns. That waits for a place, ahead of all jobs that
// have yet to start. Once its context has ended it waits no longer, and the job goes on as one too many.
func (j *Job) ReleaseWorker() (back func(context.Context), err error) {
	if j.places == nil {
		return func(context.Context) {}, nil
	}
	// Redis only counts and tells of places. If it fails, so does the job's next write.
	record := func(name string) { _ = j.turn.commit(op(name, j.turn.unit), func() {}) }
	if !j.places.stepAside() {
		return nil, ErrCrowded
	}
	record("step_aside")
	return func(ctx context.Context) {
		granted := j.places.takeFirst()
		record("await_place")
		select {
		case <-granted:
		case <-ctx.Done():
		}
		j.places.stepBack(granted)
		record("step_back")
	}, nil
}
