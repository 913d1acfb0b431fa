package queue_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func TestWaitsDoNotAddUpAsAttempts(t *testing.T) {
	t.Parallel()
	q := open(t, queuetest.Start(t).URL, endless)
	attempts := make(chan int)
	serve(t, q, 1, func(ctx context.Context, l *queue.Lease) error {
		select {
		case attempts <- l.Attempt:
		case <-ctx.Done():
		}
		return queue.RetryAfter(errors.New("rate limit"), time.Millisecond)
	})
	must(t, q.Post(t.Context(), message("limited", "a")))
	for _, want := range []int{1, 2, 2, 2} {
		equal(t, receive(t, attempts), want)
	}
}
