package queue_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func TestThePrivateRedisGoesOnAfterAFullDisk(t *testing.T) {
	t.Parallel()
	queuetest.OnSmallDisk(t, "size=8M", func(dir string) {
		q := queuetest.OpenWith(t, queue.Options{Dir: dir + "/redis", Lease: shortLease})
		d, started, resume := newDriver(t, q), make(chan int, 2), make(chan struct{})
		work(t, q, func(ctx context.Context, j *queue.Job) error {
			started <- j.Attempt
			<-resume
			return j.Finish(ctx, message("result", "finished"))
		})
		d.start("")
		equal(t, receive(t, started), 1)

		halfRewrite := dir + "/redis/temp-rewriteaof-1.aof"
		must(t, os.WriteFile(halfRewrite, nil, 0o600))
		free := queuetest.Fill(t, dir)
		acknowledged := 0
		for q.Post(t.Context(), message("a", fmt.Sprint(acknowledged, strings.Repeat(" ", 100)))) == nil {
			acknowledged++
		}
		eventually(t, "Redis is started on the full disk", func() bool { return q.Ping(t.Context()) == nil })
		refused(t, q.Post(t.Context(), message("a", strings.Repeat(" ", 1<<16))), "store in Redis")
		close(resume)
		free()

		missing := map[string]bool{"finished": true}
		for i := range acknowledged {
			missing[fmt.Sprint(i)] = true
		}
		for len(missing) > 0 {
			delete(missing, strings.TrimSpace(receive(t, d.messages)))
		}
		must(t, q.Post(t.Context(), message("a", "later")))
		_, err := os.Stat(halfRewrite)
		refused(t, err, "no such file")
	})
}
