package runner

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"sluice/queue"
	"sluice/queue/queuetest"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/job"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAJobThatIsUnreadableOrPanicsEndsAsLost(t *testing.T) {
	for name, effect := range map[string]string{"unreadable": "novelty", "panics": "work"} { // the runner has no worker
		t.Run(name, func(t *testing.T) {
			q := queuetest.Open(t)
			r := &Runner{Queue: q, Log: slog.New(slog.DiscardHandler)}
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			worked := make(chan error)
			go func() {
				worked <- q.Work(ctx, store.GitLane, 1, func(ctx context.Context, job *queue.Job) error {
					job.Attempt += hopelessAfter - 2
					return r.doJob(ctx, job)
				})
			}()
			body := `{"repo": {"id": 7}, "issue": 1, "effect": {"is": "` + effect + `", "data": {"subject": {"run": "1", "task": 2}, "job": 3}}}`
			var lost job.Failed
			err := q.Post(ctx, queue.Message{To: "start"})
			if err == nil {
				err = q.Serve(ctx, 1, func(ctx context.Context, lease *queue.Lease) error {
					if lease.Mailbox == webhooks.Mailbox(7, 1) {
						defer stop()
						lost, _ = must(store.Decode[store.Message](lease.Messages[0])).Event.Value.(job.Failed)
						return nil
					}
					return lease.Commit(ctx, queue.Change{Ack: 1, Jobs: []queue.NewJob{{ID: "job", Lane: store.GitLane, Body: []byte(body)}}})
				})
			}
			stop()
			want := job.Ticket{Subject: workflow.Subject{Run: "1", Task: 2}, Job: 3}
			if workErr := <-worked; err != nil || workErr != nil || lost.Ticket != want {
				t.Errorf("the issue heard %+v (%v, %v); want %v lost", lost, err, workErr, want)
			}
		})
	}
}
