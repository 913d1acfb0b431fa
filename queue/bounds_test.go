package queue_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func stats(t *testing.T, q *queue.Queue) queue.Stats {
	t.Helper()
	s, err := q.Stats(t.Context())
	must(t, err)
	return s
}

func TestStatsTellWhatWaitsAndWhatIsAtWork(t *testing.T) {
	t.Parallel()
	q := queuetest.OpenWith(t, queue.Options{Dir: t.TempDir(), Lease: endless})
	equal(t, stats(t, q), queue.Stats{Lanes: map[queue.Lane]queue.Load{}})
	must(t, q.Post(t.Context(), message("a", ""), message("a", ""), message("b", ""), queue.Message{To: "c", After: endless}))
	eventually(t, "the oldest has an age", func() bool { return stats(t, q).Mailboxes.Oldest > 0 })
	equal(t, stats(t, q).Mailboxes.Waiting, 2)

	change := queue.Change{Jobs: []queue.NewJob{{ID: "fails", Lane: lane}, {ID: "unserved", Lane: "other"}}}
	for i := range 5 {
		change.Jobs = append(change.Jobs, queue.NewJob{ID: strconv.Itoa(i), Lane: lane})
	}
	newDriver(t, q).commit(change)
	work(t, q, func(ctx context.Context, j *queue.Job) error {
		if j.ID != "fails" {
			<-ctx.Done()
		}
		return queue.RetryAfter(context.Canceled, endless)
	})
	eventually(t, "the load is steady", func() bool {
		s := stats(t, q)
		busy, unserved := s.Lanes[lane], s.Lanes["other"]
		return s.Mailboxes == queue.Load{} && s.Timers == 1 && s.Retries == 1 &&
			busy.Waiting == 3 && busy.Working == 2 && busy.Oldest > 0 && unserved.Waiting == 1 && unserved.Working == 0
	})
}

func TestFinishedWorkAndPastReplicasLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	direct := server.Client()
	for i := range 3 {
		q, mailbox := open(t, server.URL, endless), queue.Mailbox(fmt.Sprint("mailbox/", i))
		stopWorking := work(t, q, func(ctx context.Context, j *queue.Job) error {
			if err := j.Checkpoint(ctx, "push", nil); err != nil {
				return err
			}
			return j.Finish(ctx, queue.Message{To: mailbox, After: time.Millisecond})
		})
		stopServing := background(t, func(ctx context.Context) error {
			return q.Serve(ctx, 1, func(ctx context.Context, l *queue.Lease) error {
				if len(l.State) > 0 {
					return l.Commit(ctx, queue.Change{Ack: 1, Delete: slices.Collect(maps.Keys(l.State))})
				}
				return l.Commit(ctx, queue.Change{
					Ack: 1, Set: map[string][]byte{"one": {}, "two": {}},
					Jobs: []queue.NewJob{{ID: string(mailbox), Lane: lane}}, Signals: []queue.Signal{{Job: string(mailbox)}},
				})
			})
		})
		must(t, q.Post(t.Context(), queue.Message{To: mailbox, Once: "id"}))
		once := "once:mailbox:" + string(mailbox) + "\x00id"
		eventually(t, "only what is bounded is left", func() bool {
			return slices.Equal(keys(t, server), []string{"lane:test", once, "ready", "serial", "streams"})
		})
		if direct.TTL(t.Context(), "sluice:2:"+once).Val() <= 0 {
			t.Error("a message's id never expires")
		}
		direct.Del(t.Context(), "sluice:2:"+once)
		stopWorking()
		stopServing()
	}
	for _, stream := range []string{"sluice:2:ready", "sluice:2:lane:test"} {
		groups := direct.XInfoGroups(t.Context(), stream).Val()
		equal(t, []int64{direct.XLen(t.Context(), stream).Val(), groups[0].Pending, groups[0].Consumers}, []int64{0, 0, 1})
	}
}

func TestADumpHoldsEverything(t *testing.T) {
	t.Parallel()
	from, to := queuetest.Start(t), queuetest.Start(t)
	q, state := open(t, from.URL, endless), map[string][]byte{"bytes": {0xff, 0}, "quoted": []byte(`"a"`), "empty": {}}
	d := newDriver(t, q)
	d.commit(queue.Change{Set: state, Jobs: []queue.NewJob{{ID: "j", Lane: lane, Body: []byte("job")}}})
	must(t, q.Post(t.Context(), queue.Message{To: "a", Once: "id", After: endless}))
	eventually(t, "the driver is idle", func() bool { return stats(t, q).Mailboxes == queue.Load{} })
	to.Load(from.Dump())

	q = open(t, to.URL, endless)
	got, err := q.State(t.Context(), "driver")
	must(t, err)
	equal(t, got, state)
	equal(t, to.Client().ZRangeWithScores(t.Context(), "sluice:2:timers", 0, -1).Val(), from.Client().ZRangeWithScores(t.Context(), "sluice:2:timers", 0, -1).Val())
	must(t, q.Post(t.Context(), queue.Message{To: "a", Body: []byte("repeated"), Once: "id"}))
	work(t, q, func(ctx context.Context, j *queue.Job) error { return j.Finish(ctx, message("a", string(j.Body))) })
	equal(t, receive(t, newDriver(t, q).messages), "job")
}
