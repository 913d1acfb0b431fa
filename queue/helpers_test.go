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
	patience   = time.Minute
	lane       = queue.Lane("test")
	shortLease = time.Second
	// With this lease nothing is rescued and no heartbeat comes: what happens, happens by itself.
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
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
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
	names, err := server.Client().Keys(t.Context(), "sluice:1:*").Result()
	must(t, err)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, "sluice:1:")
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

func letter(to queue.Mailbox, body string) queue.Message {
	return queue.Message{To: to, Body: []byte(body)}
}

// office serves every box: it commits the changes that the test asks for, and collects other letters.
type office struct {
	t       *testing.T
	q       *queue.Queue
	changes chan queue.Change
	done    chan error
	letters chan string
}

func newOffice(t *testing.T, q *queue.Queue) *office {
	o := &office{t, q, make(chan queue.Change, 1), make(chan error, 1), make(chan string, 100)}
	serve(t, q, 1, func(ctx context.Context, l *queue.Lease) error {
		if l.Mailbox != "office" {
			o.letters <- string(l.Messages[0])
			return l.Commit(ctx, queue.Change{Ack: 1})
		}
		change := <-o.changes
		change.Ack = 1
		o.done <- l.Commit(ctx, change)
		return nil
	})
	return o
}

func (o *office) commit(change queue.Change) {
	o.t.Helper()
	o.changes <- change
	must(o.t, o.q.Post(o.t.Context(), letter("office", "")))
	must(o.t, receive(o.t, o.done))
}

func (o *office) start(body string) {
	o.t.Helper()
	o.commit(queue.Change{Jobs: []queue.NewJob{{ID: "j", Lane: lane, Body: []byte(body)}}})
}

func (o *office) signal(body string) {
	o.t.Helper()
	o.commit(queue.Change{Signals: []queue.Signal{{Job: "j", Body: []byte(body)}}})
}

// cable is a faulty connection to a test's Redis.
type cable struct {
	url string
	cut atomic.Bool // nothing gets through
	// The next request with this text takes effect, but its reply is lost.
	loseReplyTo atomic.Pointer[string]
}

func newCable(t *testing.T, server *queuetest.Server) *cable {
	dir, err := os.MkdirTemp("/tmp", "cable-")
	must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(dir, "sock"))
	must(t, err)
	t.Cleanup(func() { _, _ = listener.Close(), os.RemoveAll(dir) })
	c := &cable{url: "unix://" + listener.Addr().String()}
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

func (c *cable) carry(near net.Conn, socket string) {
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
