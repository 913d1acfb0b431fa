// Package queue keeps everything that must outlive a process: mailboxes with state, jobs and
// timers in Redis, and logs and other large things in a blob store. Bodies are opaque bytes.
//
// A mailbox with messages, like a job, has an entry on a Redis stream. The worker that reads the
// entry has a lease for as long as it keeps up a heartbeat. Every write of the holder's is one
// atomic step behind a fence, so a worker that was given up for dead can change nothing.
package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/redis/go-redis/v9"
)

// Options says where the queue lives. It needs a URL or a Dir.
type Options struct {
	// URL names a Redis server: redis://, rediss:// or unix://. With ?master_name= it names Sentinels.
	URL string
	// Dir is where a private redis-server keeps its files, if there is no URL.
	Dir string
	// MayLose accepts a server that has a replica in place of an append-only file. See [History].
	MayLose bool
	// Log gets failures that are being retried. The default is [slog.Default].
	Log *slog.Logger
	// Lease is how long a silent worker keeps its mailbox or job (5 s). Replicas must agree on it.
	Lease time.Duration
	// Grace is how long handlers may go on after shutdown has begun (20 s).
	Grace time.Duration
	// Upgrade, if set, runs once Redis is found fit and before the stored format is checked.
	Upgrade func(context.Context, *redis.Client) error
}

// Queue is a connection to Redis. It is safe for concurrent use.
type Queue struct {
	redis     *redis.Client
	private   *server // nil with a URL
	log       *slog.Logger
	leaseTime time.Duration
	grace     time.Duration

	hasHistory bool

	posts   chan post
	wakeups wakeups

	open       context.Context // ends on Close
	stop       context.CancelFunc
	background sync.WaitGroup
	closeOnce  sync.Once
}

var errClosed = errors.New("the queue is closed")

// Open connects to Redis, or starts a private one, and refuses a server that would lose data.
// ctx limits only the opening: the queue lasts until Close.
func Open(ctx context.Context, o Options) (*Queue, error) {
	q := &Queue{
		log:       cmp.Or(o.Log, slog.Default()),
		leaseTime: cmp.Or(o.Lease, 5*time.Second),
		grace:     cmp.Or(o.Grace, 20*time.Second),
		posts:     make(chan post, maxBatch),
	}
	q.open, q.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := q.connect(ctx, o); err != nil {
		return nil, errors.Join(err, q.Close())
	}
	q.background.Go(q.storePosts)
	q.background.Go(q.keepTime)
	q.background.Go(q.listen)
	return q, nil
}

// Ping reports whether Redis answers.
func (q *Queue) Ping(ctx context.Context) error {
	if err := q.redis.Ping(ctx).Err(); err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	return nil
}

// Close disconnects, and stops a private server. Let Serve and Work return first, so that they
// can hand their work back.
func (q *Queue) Close() (err error) {
	q.closeOnce.Do(func() {
		q.stop()
		if q.redis != nil {
			err = q.redis.Close()
		}
		q.background.Wait()
		if q.private != nil {
			q.private.stop()
		}
	})
	return err
}

// retry repeats try at an interval for as long as its error is temporary and ctx lasts.
// It returns try's last error, which says more than the context's.
func retry(ctx context.Context, interval time.Duration, temporary func(error) bool, try func() error) (err error) {
	_, _ = backoff.Retry(ctx, func() (any, error) {
		if err = try(); err != nil && temporary(err) {
			return nil, err
		}
		return nil, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(interval)), backoff.WithMaxElapsedTime(0))
	return err
}

func always(error) bool { return true }

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Join is Open for a command beside a server. If that runs a private Redis, it connects to it.
func Join(ctx context.Context, o Options) (*Queue, error) {
	if o.URL != "" {
		return Open(ctx, o)
	}
	if _, err := os.Stat(o.Dir); err != nil {
		return nil, fmt.Errorf("%w; give this command the server's SLUICE_DATA_DIR or REDIS_URL", err)
	}
	o.URL = PrivateURL(ctx, o.Dir)
	return Open(ctx, o)
}

// PrivateURL is the address of the private Redis that runs in dir. It is empty if none does.
func PrivateURL(ctx context.Context, dir string) string {
	socket, err := filepath.Abs(filepath.Join(dir, socketName))
	if err == nil {
		socket, err = filepath.EvalSymlinks(socket)
	}
	if err != nil {
		return ""
	}
	// A server that hangs runs out of room for new connections.
	if connection, err := new(net.Dialer).DialContext(ctx, "unix", socket); err == nil {
		_ = connection.Close()
	} else if !errors.Is(err, syscall.EAGAIN) {
		return ""
	}
	return (&url.URL{Scheme: "unix", Path: socket}).String()
}

// Ping reports whether the Redis at that address answers, and touches nothing in it.
func Ping(ctx context.Context, address string) error {
	silenceClient()
	client, err := newClient(address)
	if err != nil {
		return err
	}
	return errors.Join(client.Ping(ctx).Err(), client.Close())
}
