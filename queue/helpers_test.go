package queue_test

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"sluice/queue"
	"sluice/queue/queuetest"
)

const (
	timeout    = time.Minute
	lane       = queue.Lane("test")
	shortLease = time.Second
	// With this lease nothing is reclaimed and no heartbeat comes: what happens, happens by itself.
	endless = 24 * time.Hour
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%.2000s", diff)
	}
}

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error with %q", err, words)
	}
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(timeout):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func open(t *testing.T, url string, lease time.Duration) *queue.Queue {
	t.Helper()
	return queuetest.OpenWith(t, queue.Options{URL: url, Lease: lease})
}

// keys lists, in order, what the queue keeps in a Redis.
func keys(t *testing.T, server *queuetest.Server) []string {
	t.Helper()
	names, err := server.Client().Keys(t.Context(), "sluice:2:*").Result()
	must(t, err)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, "sluice:2:")
	}
	slices.Sort(names)
	return names
}

// background runs a loop until the test ends, or until stop is called.
func background(t testing.TB, loop func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- loop(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

func serve(t testing.TB, q *queue.Queue, workers int, handle func(context.Context, *queue.Lease) error) {
	background(t, func(ctx context.Context) error { return q.Serve(ctx, workers, handle) })
}

func work(t *testing.T, q *queue.Queue, handle func(context.Context, *queue.Job) error) (stop func()) {
	return background(t, func(ctx context.Context) error { return q.Work(ctx, lane, 2, handle) })
}

func message(to queue.Mailbox, body string) queue.Message {
	return queue.Message{To: to, Body: []byte(body)}
}

// driver serves every mailbox: it commits the changes that the test asks for, and collects other messages.
type driver struct {
	t        *testing.T
	q        *queue.Queue
	changes  chan queue.Change
	done     chan error
	messages chan string
}

func newDriver(t *testing.T, q *queue.Queue) *driver {
	d := &driver{t, q, make(chan queue.Change, 1), make(chan error, 1), make(chan string, 100)}
	serve(t, q, 1, func(ctx context.Context, l *queue.Lease) error {
		if l.Mailbox != "driver" {
			d.messages <- string(l.Messages[0])
			return l.Commit(ctx, queue.Change{Ack: 1})
		}
		change := <-d.changes
		change.Ack = 1
		d.done <- l.Commit(ctx, change)
		return nil
	})
	return d
}

func (d *driver) commit(change queue.Change) {
	d.t.Helper()
	d.changes <- change
	must(d.t, d.q.Post(d.t.Context(), message("driver", "")))
	must(d.t, receive(d.t, d.done))
}

func (d *driver) start(body string) {
	d.t.Helper()
	d.commit(queue.Change{Jobs: []queue.NewJob{{ID: "j", Lane: lane, Body: []byte(body)}}})
}

func (d *driver) signal(body string) {
	d.t.Helper()
	d.commit(queue.Change{Signals: []queue.Signal{{Job: "j", Body: []byte(body)}}})
}

// proxy is a faulty connection to a test's Redis.
type proxy struct {
	url string
	cut atomic.Bool // nothing gets through
	// The next request with this text takes effect, but its reply is lost.
	loseReplyTo atomic.Pointer[string]
}

func newProxy(t *testing.T, server *queuetest.Server) *proxy {
	dir, err := os.MkdirTemp("/tmp", "proxy-")
	must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(dir, "sock"))
	must(t, err)
	t.Cleanup(func() { _, _ = listener.Close(), os.RemoveAll(dir) })
	c := &proxy{url: "unix://" + listener.Addr().String()}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go c.carry(near, strings.TrimPrefix(server.URL, "unix://"))
		}
	}()
	return c
}

func (c *proxy) carry(near net.Conn, socket string) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(context.Background(), "unix", socket)
	if err != nil {
		return
	}
	defer far.Close()
	go func() { _, _ = io.Copy(near, far) }()
	for request := make([]byte, 1<<16); ; {
		n, err := near.Read(request)
		if err != nil || c.cut.Load() {
			return
		}
		if text := c.loseReplyTo.Load(); text != nil && strings.Contains(string(request[:n]), *text) {
			c.loseReplyTo.Store(nil)
			_ = near.Close()
		}
		_, _ = far.Write(request[:n])
	}
}
