package queue_test

import (
	"context"
	"testing"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func TestARedisWithNoAppendOnlyFileNeedsTheSettingAndAReplica(t *testing.T) {
	t.Parallel()
	managed := queuetest.StartManaged(t)
	for words, options := range map[string]queue.Options{
		"set SLUICE_REDIS_MAY_LOSE=last-writes": {URL: managed.URL},
		"give it a replica":                     {URL: queuetest.Start(t, "--appendonly", "no").URL, MayLose: true},
		"could not notice a fail-over":          {URL: queuetest.Start(t, "--rename-command", "INFO", "").URL, MayLose: true},
	} {
		_, err := queue.Open(t.Context(), options)
		refused(t, err, words)
	}
	queuetest.OpenWith(t, queue.Options{URL: managed.URL, MayLose: true})
	managed.StopCopying()
	managed.FailOver()
	queuetest.OpenWith(t, queue.Options{URL: managed.URL, MayLose: true}) // It has no replica now, but is in use.
}

func TestAFailOverShowsInTheNextLease(t *testing.T) {
	t.Parallel()
	for name, failOver := range map[string]func(*queuetest.Managed){
		"the master dies": (*queuetest.Managed).FailOver, "the master becomes the replica": (*queuetest.Managed).SwapRoles,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			managed := queuetest.StartManaged(t)
			q := queuetest.OpenWith(t, queue.Options{URL: managed.URL, MayLose: true, Lease: shortLease})
			histories := make(chan queue.History, 10)
			serve(t, q, 1, func(ctx context.Context, l *queue.Lease) error {
				err := l.Commit(ctx, queue.Change{Ack: len(l.Messages)})
				if err == nil {
					histories <- l.History
				}
				return err
			})
			post := func(once string) queue.History {
				eventually(t, "Redis takes "+once, func() bool { return q.Post(t.Context(), queue.Message{To: queue.Mailbox(once), Once: once}) == nil })
				return receive(t, histories)
			}
			before := post("kept")
			managed.StopCopying()
			equal(t, post("lost"), before)
			failOver(managed)
			if after := post("new"); before == "" || after == "" || after == before {
				t.Errorf("the history was %q, and is %q", before, after)
			}
			for once, want := range map[string]bool{"kept": true, "lost": false} {
				eventually(t, "Redis's memory of "+once+" is right", func() bool {
					got, err := q.Remembers(t.Context(), queue.Message{To: queue.Mailbox(once), Once: once})
					return err == nil && got == want
				})
			}
		})
	}
}
