package queue_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func TestAJobGetsEverySignalOnEveryAttempt(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	d := newDriver(t, open(t, server.URL, endless))
	d.signal("before it existed")
	d.start("body")
	d.start("twin")
	d.signal("early")

	seen := make(chan string, 10)
	work(t, open(t, server.URL, endless), func(ctx context.Context, j *queue.Job) error {
		seen <- fmt.Sprintf("%s %s %d %s", j.ID, j.Body, j.Attempt, j.Checkpoints["push"])
		signals := j.Signals(ctx)
		seen <- string(<-signals)
		seen <- string(<-signals)
		if j.Attempt == 1 {
			return errors.Join(j.Checkpoint(ctx, "push", []byte("abc")), j.Send(ctx, message("a", "progress")), errors.New("failed"))
		}
		err := j.Finish(ctx, message("a", "result"))
		seen <- fmt.Sprint(j.Send(ctx, message("a", "too late")))
		return err
	})
	equal(t, receive(t, seen), "j body 1 ")
	equal(t, receive(t, seen), "early")
	d.signal("live")
	for _, want := range []string{"live", "j body 2 abc", "early", "live", queue.ErrFenced.Error()} {
		equal(t, receive(t, seen), want)
	}
	equal(t, receive(t, d.messages), "progress")
	equal(t, receive(t, d.messages), "result")
	d.signal("after it ended")
	equal(t, server.Client().Keys(t.Context(), "*job:j").Val(), []string{})
}

func TestReturningNilFinishesAJob(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	q := open(t, server.URL, endless)
	newDriver(t, q).start("")
	work(t, q, func(context.Context, *queue.Job) error { return nil })
	direct := server.Client()
	eventually(t, "the job is gone", func() bool { return len(direct.Keys(t.Context(), "*job:j").Val()) == 0 })
}

func TestShutdownHandsJobsBack(t *testing.T) {
	t.Parallel()
	for name, ignoresShutdown := range map[string]bool{"a handler that stops": false, "a handler that hangs": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := queuetest.Start(t)
			other := open(t, server.URL, endless)
			newDriver(t, other).start("")
			started := make(chan struct{})
			leaving := queuetest.OpenWith(t, queue.Options{URL: server.URL, Lease: endless, Grace: 2 * shortLease})
			stop := work(t, leaving, func(ctx context.Context, j *queue.Job) error {
				close(started)
				<-ctx.Done()
				err := j.Checkpoint(ctx, "work", []byte("so far"))
				if ignoresShutdown {
					<-t.Context().Done()
				}
				return err
			})
			receive(t, started)
			stop()

			resumed := make(chan string, 1)
			work(t, other, func(_ context.Context, j *queue.Job) error {
				resumed <- fmt.Sprintf("%d %s", j.Attempt, j.Checkpoints["work"])
				return nil
			})
			equal(t, receive(t, resumed), "2 so far")
		})
	}
}

func TestALongJobOutlastsItsLeaseAndRedisRestarting(t *testing.T) {
	t.Parallel()
	const lease = 2 * shortLease
	server := queuetest.Start(t)
	q := open(t, server.URL, lease)
	d := newDriver(t, q)
	d.start("")
	started, finish := make(chan struct{}, 2), make(chan struct{})
	work(t, q, func(ctx context.Context, j *queue.Job) error {
		started <- struct{}{}
		select {
		case <-finish:
		case <-ctx.Done():
		}
		return j.Finish(ctx, message("a", fmt.Sprint("attempt ", j.Attempt)))
	})
	receive(t, started)
	must(t, q.Post(t.Context(), queue.Message{To: "a", Body: []byte("a lease later"), After: lease * 3 / 2}))

	server.Kill()
	refused(t, q.Post(t.Context(), message("a", "refused")), "store in Redis")
	refused(t, q.Ping(t.Context()), "reach Redis")
	server.Restart()
	equal(t, receive(t, d.messages), "a lease later")

	server.Kill()
	close(finish)
	server.Restart()
	for got := ""; got != "attempt 1"; {
		// The last message may come again, if the kill came before its acknowledgement.
		if got = receive(t, d.messages); got != "attempt 1" {
			equal(t, got, "a lease later")
		}
	}
}
