package queue_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"sluice/queue"
	"sluice/queue/queuetest"
)

// shared is a shared lane whose jobs run until the test ends them.
type shared struct {
	*driver
	server  *queuetest.Server
	started chan running
}

type running struct {
	*queue.Job
	end context.CancelFunc
}

func newShared(t *testing.T) shared {
	t.Parallel()
	server := queuetest.Start(t)
	return shared{newDriver(t, open(t, server.URL, endless)), server, make(chan running, 100)}
}

func (s shared) handle(ctx context.Context, j *queue.Job) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	s.started <- running{j, end}
	<-ctx.Done()
	return nil
}

// addReplica adds one worker, and room for one idle job.
func (s shared) addReplica() {
	q := open(s.t, s.server.URL, endless)
	background(s.t, func(ctx context.Context) error { return q.Share(ctx, lane, spareLane, 1, 1, s.handle) })
}

func (s shared) add(ids ...string) {
	var change queue.Change
	for _, id := range ids {
		change.Jobs = append(change.Jobs, queue.NewJob{ID: id, Lane: lane})
	}
	s.commit(change)
}

func (s shared) addWithDelay(id string, after time.Duration) {
	delay := &queue.Delay{After: after, To: "a", Began: []byte(id + " waits"), Ended: []byte(id + " goes on")}
	s.commit(queue.Change{Jobs: []queue.NewJob{{ID: id, Lane: lane, Delay: delay}}})
}

func (s shared) next(id string) running {
	s.t.Helper()
	job := receive(s.t, s.started)
	equal(s.t, job.ID, id)
	return job
}

func TestAFreeWorkerGoesToTheOwnerWithTheFewestOverAllReplicas(t *testing.T) {
	s := newShared(t)
	s.add("a/1", "a/2", "a/3", "a/4")
	s.addReplica()
	s.next("a/1")
	s.addReplica()
	second := s.next("a/2")
	s.add("b/1", "b/2")
	second.end()
	third := s.next("b/1")
	stats, err := s.q.Stats(t.Context())
	must(t, err)
	equal(t, []int{stats.Lanes[lane].Working, stats.Lanes[lane].Waiting}, []int{2, 3})
	third.end()
	s.next("b/2").end()
	s.next("a/3")
}

func TestOwnersAlternateAtOneWorker(t *testing.T) {
	s := newShared(t)
	s.add("a/1", "a/2", "a/3", "b/1", "b/2", "c/1")
	s.addReplica()
	for _, id := range []string{"a/1", "b/1", "c/1", "a/2", "b/2", "a/3"} {
		s.next(id).end()
	}
	direct := s.server.Client()
	eventually(t, "nothing is left of the jobs", func() bool {
		return len(direct.Keys(t.Context(), "*job:*").Val())+len(direct.Keys(t.Context(), "*served*").Val()) == 0
	})
}

func TestAJobThatReleasesItsWorkerRegainsOneFirst(t *testing.T) {
	s := newShared(t)
	s.addWithDelay("a/1", time.Millisecond)
	equal(t, receive(t, s.messages), "a/1 waits")
	s.addReplica()
	first := s.next("a/1")
	equal(t, receive(t, s.messages), "a/1 goes on")
	s.add("a/2", "a/3")

	regain, err := first.ReleaseWorker()
	must(t, err)
	second := s.next("a/2")
	_, err = second.ReleaseWorker()
	equal(t, errors.Is(err, queue.ErrTooManyIdle), true)

	go regain(t.Context())
	equal(t, receive(t, s.messages), "a/1 waits")
	second.end()
	equal(t, receive(t, s.messages), "a/1 goes on")
	equal(t, len(s.started), 0)
	first.end()
	s.next("a/3")
}

func TestAJobThatCannotWaitComesBackWithoutAWorker(t *testing.T) {
	s := newShared(t)
	s.add("a/1", "a/2")
	s.addReplica()
	first := s.next("a/1")
	regain, err := first.ReleaseWorker()
	must(t, err)
	second := s.next("a/2")
	ended, end := context.WithCancel(t.Context())
	end()
	regain(ended)
	first.end()
	s.addWithDelay("a/3", 50*time.Millisecond)
	equal(t, receive(t, s.messages), "a/3 waits")
	equal(t, len(s.started), 0)
	second.end()
	s.next("a/3")
}

func TestASignalMovesAWaitingJobToAnotherLane(t *testing.T) {
	const quick = queue.Lane("quick")
	s := newShared(t)
	s.addWithDelay("a/1", endless)
	background(t, func(ctx context.Context) error { return s.q.Work(ctx, quick, 1, s.handle) })
	s.commit(queue.Change{Signals: []queue.Signal{{Job: "a/1", Body: []byte("stop"), MoveTo: quick}, {Job: "none", MoveTo: quick}}})
	job := s.next("a/1")
	equal(t, string(receive(t, job.Signals(t.Context()))), "stop")
	must(t, job.Finish(t.Context(), message("a", "result")))
	equal(t, receive(t, s.messages), "result")
	equal(t, s.server.Client().Keys(t.Context(), "*job:*").Val(), []string{})
	equal(t, s.server.Client().Keys(t.Context(), "*delays").Val(), []string{})
}
