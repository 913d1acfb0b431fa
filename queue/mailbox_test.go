package queue_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func TestReplicasHandleEachMessageOnceAndInOrder(t *testing.T) {
	t.Parallel()
	const mailboxes, each = 8, 100
	server := queuetest.Start(t)
	var q *queue.Queue
	for range 2 {
		q = open(t, server.URL, endless)
		serve(t, q, 4, func(ctx context.Context, l *queue.Lease) error {
			for len(l.Messages) > 0 {
				seen := string(l.State["seen"]) + string(l.Messages[0])
				if err := l.Commit(ctx, queue.Change{Ack: 1, Set: map[string][]byte{"seen": []byte(seen)}}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	var want string
	for n := range each {
		want += fmt.Sprintf("%d\x00\xff", n)
	}
	var senders sync.WaitGroup
	for sender := range 2 * mailboxes { // Two for each mailbox, with the same messages.
		senders.Go(func() {
			for n := range each {
				l := message(queue.Mailbox(strconv.Itoa(sender/2)), fmt.Sprintf("%d\x00\xff", n))
				l.Once = strconv.Itoa(n)
				if err := q.Post(t.Context(), l); err != nil {
					t.Error(err)
				}
			}
		})
	}
	senders.Wait()
	direct := server.Client()
	eventually(t, "idle mailboxes leave only their state", func() bool {
		return len(direct.Keys(t.Context(), "sluice:2:lease:*").Val()) == 0 && direct.XLen(t.Context(), "sluice:2:ready").Val() == 0
	})
	for mailbox := range mailboxes {
		state, err := q.State(t.Context(), queue.Mailbox(strconv.Itoa(mailbox)))
		must(t, err)
		equal(t, string(state["seen"]), want)
	}
}

func TestFailuresKeepMessagesAndHoldUpNoOtherMailbox(t *testing.T) {
	t.Parallel()
	q := open(t, queuetest.Start(t).URL, endless)
	seen := make(chan string, 10)
	serve(t, q, 1, func(ctx context.Context, l *queue.Lease) error {
		seen <- fmt.Sprintf("%s %d %s", l.Mailbox, l.Attempt, l.Messages)
		switch {
		case l.Mailbox == "limited":
			return fmt.Errorf("wrapped: %w", queue.RetryAfter(errors.New("rate limit"), time.Hour))
		case l.Attempt == 1:
			return errors.New("failed")
		case l.Attempt == 2:
			panic("bug")
		case l.Attempt == 3:
			return nil
		}
		return l.Commit(ctx, queue.Change{Ack: 1})
	})
	must(t, q.Post(t.Context(), message("limited", "a"), message("shaky", "b"), message("shaky", "c")))
	for _, want := range []string{"limited 1 [a]", "shaky 1 [b c]", "shaky 2 [b c]", "shaky 3 [b c]", "shaky 4 [b c]", "shaky 1 [c]"} {
		equal(t, receive(t, seen), want)
	}
}

func TestTimersArriveInOrderAfterTheirPosterHasGone(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	d := newDriver(t, open(t, server.URL, shortLease))
	poster := open(t, server.URL, shortLease)
	timer := func(body string, after time.Duration) queue.Message {
		return queue.Message{To: "a", Body: []byte(body), After: after}
	}
	must(t, poster.Post(t.Context(), timer("never", time.Hour), timer("z\x00\xff", 300*time.Millisecond),
		timer("twin", 300*time.Millisecond), timer("twin", 300*time.Millisecond), timer("now", 0), timer("last", 600*time.Millisecond)))
	must(t, poster.Close())
	for _, want := range []string{"now", "z\x00\xff", "twin", "twin", "last"} {
		equal(t, receive(t, d.messages), want)
	}
}

func TestStateAndMailboxes(t *testing.T) {
	t.Parallel()
	q := queuetest.Open(t)
	d := newDriver(t, q)
	listed := func(start string) []queue.Mailbox {
		mailboxes, err := q.Mailboxes(t.Context(), start)
		must(t, err)
		return mailboxes
	}
	d.commit(queue.Change{Set: map[string][]byte{"a": []byte("1"), "b": nil, "c": []byte("3")}, Delete: []string{"c"}})
	state, err := q.State(t.Context(), "driver")
	must(t, err)
	equal(t, state, map[string][]byte{"a": []byte("1"), "b": {}})
	equal(t, listed("dri"), []queue.Mailbox{"driver"})
	equal(t, listed("d*"), []queue.Mailbox{})

	d.commit(queue.Change{Delete: []string{"a", "b"}})
	equal(t, listed(""), []queue.Mailbox{})
	d.commit(queue.Change{Set: map[string][]byte{"a": []byte("1")}, Unlisted: true})
	equal(t, listed(""), []queue.Mailbox{})
}

func TestAFaultyChangeChangesNothing(t *testing.T) {
	t.Parallel()
	q := queuetest.Open(t)
	set := map[string][]byte{"a": nil}
	results := make(chan error, 3)
	serve(t, q, 1, func(ctx context.Context, l *queue.Lease) error {
		results <- l.Commit(ctx, queue.Change{Ack: 2, Set: set})
		results <- l.Commit(ctx, queue.Change{Set: set, Send: []queue.Message{{}}})
		results <- l.Commit(ctx, queue.Change{Set: set, Jobs: []queue.NewJob{{ID: "x"}}})
		return l.Commit(ctx, queue.Change{Ack: 1})
	})
	must(t, q.Post(t.Context(), message("a", "")))
	for _, words := range []string{"1 are left", "no mailbox", "a lane"} {
		refused(t, receive(t, results), words)
	}
	state, err := q.State(t.Context(), "a")
	must(t, err)
	equal(t, len(state), 0)
	refused(t, q.Serve(t.Context(), 0, nil), "at least one worker")
}

func TestACommitWhoseReplyIsLostCountsOnce(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t, queuetest.Start(t))
	q := open(t, proxy.url, endless)
	seen := make(chan string, 10)
	must(t, q.Post(t.Context(), message("a", "first"), message("a", "second"), message("a", "third")))
	proxy.loseReplyTo.Store(new("marked"))
	serve(t, q, 1, func(ctx context.Context, l *queue.Lease) error {
		seen <- string(l.Messages[0])
		return l.Commit(ctx, queue.Change{Ack: 1, Set: map[string][]byte{"marked": nil}})
	})
	for _, want := range []string{"first", "second", "third"} {
		equal(t, receive(t, seen), want)
	}
	equal(t, proxy.loseReplyTo.Load(), nil)
}

func TestAWorkerThatWasGivenUpChangesNothing(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	proxy := newProxy(t, server)
	healthy := open(t, server.URL, shortLease)
	leased, results := make(chan struct{}), make(chan error, 2)
	serve(t, open(t, proxy.url, shortLease), 1, func(ctx context.Context, l *queue.Lease) error {
		proxy.cut.Store(true)
		close(leased)
		results <- l.Commit(ctx, queue.Change{Ack: 1, Set: map[string][]byte{"by": []byte("stale")}})
		<-ctx.Done()
		results <- context.Cause(ctx)
		return nil
	})
	must(t, healthy.Post(t.Context(), message("a", "hello")))
	receive(t, leased)

	taken := make(chan string, 1)
	serve(t, healthy, 1, func(ctx context.Context, l *queue.Lease) error {
		taken <- fmt.Sprintf("%d %s", l.Attempt, l.Messages)
		<-ctx.Done()
		return nil
	})
	equal(t, receive(t, taken), "2 [hello]")
	proxy.cut.Store(false)
	for range 2 {
		if err := receive(t, results); !errors.Is(err, queue.ErrFenced) {
			t.Fatalf("got %v, want ErrFenced", err)
		}
	}
	state, err := healthy.State(t.Context(), "a")
	must(t, err)
	equal(t, len(state), 0)
}

func TestAMailboxThatItsLostWorkerEmptiedIsHandedToNobody(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	proxy := newProxy(t, server)
	healthy, emptied := open(t, server.URL, shortLease), make(chan error, 1)
	serve(t, open(t, proxy.url, shortLease), 1, func(ctx context.Context, l *queue.Lease) error {
		err := l.Commit(ctx, queue.Change{Ack: 1})
		proxy.cut.Store(true)
		emptied <- err
		<-ctx.Done()
		return nil
	})
	must(t, healthy.Post(t.Context(), message("a", "hello")))
	must(t, receive(t, emptied))

	serve(t, healthy, 1, func(_ context.Context, l *queue.Lease) error {
		t.Errorf("a handler got %s with %q", l.Mailbox, l.Messages)
		return nil
	})
	direct := server.Client()
	eventually(t, "the mailbox is let go", func() bool { return len(direct.Keys(t.Context(), "sluice:2:lease:*").Val()) == 0 })
	proxy.cut.Store(false)
}
