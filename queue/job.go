package queue

import (
	"context"
	"errors"
	"time"
)

const jobUnit = "job:"

// Lane names a group of jobs with workers of its own, so that slow jobs don't hold up quick ones.
type Lane string

func (l Lane) stream() string { return key("lane", string(l)) }

// NewJob asks for a job. It is ignored while an unfinished job, on any lane, has the same ID.
type NewJob struct {
	ID    string
	Lane  Lane
	Body  []byte
	Delay *Delay // may be nil
}

// Delay tells a mailbox when a job has waited for a worker for some time, and again when it gets one.
// A job that gets one sooner sends neither message.
type Delay struct {
	After        time.Duration
	To           Mailbox
	Began, Ended []byte
}

func (d *Delay) args() []any {
	if d == nil {
		return nil
	}
	return []any{milliseconds(d.After), d.To.unit(), d.Began, d.Ended}
}

// Signal is a message for an unfinished job. One for any other job is dropped.
type Signal struct {
	Job  string
	Body []byte
	// MoveTo, if set, is the lane in which the job waits from now on. An attempt under way goes on.
	MoveTo Lane
}

// Job is one attempt at a job.
//
// Checkpoint, Send and Finish return ErrFenced once the job is finished or another worker's. They wait
// out a short outage of Redis, and work during the grace period although their context has ended.
type Job struct {
	ID      string
	Body    []byte
	Attempt int // from 1; a take-over or a hand-back counts too
	// Checkpoints holds what this and earlier attempts recorded. Don't read it while Checkpoint runs.
	Checkpoints map[string][]byte
	// History is Redis's when this attempt began.
	History History

	lease *unitLease
	pool  *pool  // nil unless its lane is shared
	spare *spare // nil unless it began on a spare worker
}

// Work runs the lane's jobs, at most workers at once, until ctx ends. A handler may run for hours.
// Its context ends at shutdown, or with the cause ErrFenced when the job is no longer its own.
//
// After an error or a panic the job is tried again with a back-off. Returning nil finishes it,
// unless the handler's context has ended: then only Finish does, and otherwise it is handed back.
func (q *Queue) Work(ctx context.Context, lane Lane, workers int, handle func(context.Context, *Job) error) error {
	return q.consume(ctx, workers, lane.consumer(nil, nil, handle))
}

func (l Lane) consumer(p *pool, s *spare, handle func(context.Context, *Job) error) consumer {
	return consumer{l.stream(), 1, func(ctx context.Context, u *unitLease) error {
		job := &Job{ID: u.unit[len(jobUnit):], Body: u.messages[0], Attempt: u.attempt, Checkpoints: u.state, History: u.history, lease: u, pool: p, spare: s}
		if err := handle(ctx, job); err != nil || ctx.Err() != nil {
			return err
		}
		if err := job.Finish(ctx); !errors.Is(err, ErrFenced) {
			return err
		}
		return nil
	}}
}

// Checkpoint records something that later attempts must know.
func (j *Job) Checkpoint(_ context.Context, name string, value []byte) error {
	return j.lease.commit(op("set", j.lease.unit, name, value), func() { j.Checkpoints[name] = value })
}

// Send posts messages while the job goes on.
func (j *Job) Send(_ context.Context, messages ...Message) error {
	s, err := step(nil).send(messages)
	if err != nil {
		return err
	}
	return j.lease.commit(s, func() {})
}

// Finish posts the messages and removes the job, with its checkpoints and signals, in one atomic step.
// If Redis's reply is lost, it returns ErrFenced although it took effect.
func (j *Job) Finish(_ context.Context, messages ...Message) error {
	s, err := op("finish", j.lease.unit).send(messages)
	if err != nil {
		return err
	}
	return j.lease.end(s)
}

// Signals yields every signal ever sent to the job, in order, from the first. The channel is
// closed when ctx ends or the attempt is over.
func (j *Job) Signals(ctx context.Context) <-chan []byte {
	signals, q := make(chan []byte), j.lease.q
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(j.lease.held, cancel)
	woken, unsubscribe := q.wakeups.subscribe(j.lease.unit)
	go func() {
		defer close(signals)
		defer detach()
		defer unsubscribe()
		for next := int64(1); ctx.Err() == nil; {
			// A failed read yields nothing, and is made again.
			for _, body := range q.redis.LRange(ctx, key("messages", j.lease.unit), next, -1).Val() {
				select {
				case signals <- []byte(body):
					next++
				case <-ctx.Done():
					return
				}
			}
			select {
			case <-woken:
			case <-time.After(q.heartbeat()):
			case <-ctx.Done():
			}
		}
	}()
	return signals
}
