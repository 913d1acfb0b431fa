// Package queuetest gives tests a real Redis of their own, and a real blob store.
package queuetest

import (
	"context"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"sluice/queue"
)

// Open returns a queue on a new private Redis. Both end with the test.
func Open(t testing.TB) *queue.Queue {
	t.Helper()
	return OpenWith(t, queue.Options{Dir: t.TempDir()})
}

// OpenWith returns a queue that logs to the test and ends with it.
func OpenWith(t testing.TB, options queue.Options) *queue.Queue {
	t.Helper()
	if options.Log == nil {
		options.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	q, err := queue.Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, q.Close()) })
	return q
}

// Blobs returns an empty blob store that ends with the test.
func Blobs(t testing.TB) *queue.Blobs {
	t.Helper()
	blobs, err := queue.OpenBlobs(t.Context(), (&url.URL{Scheme: "file", Path: t.TempDir()}).String())
	must(t, err)
	t.Cleanup(func() { must(t, blobs.Close()) })
	return blobs
}

// Server is a Redis that several queues or processes can share, and that a test can crash.
type Server struct {
	URL string

	t        testing.TB
	socket   string
	settings []string
	process  *exec.Cmd
}

// Start runs a durable Redis until the test ends. Settings are more arguments for redis-server.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "redis-") // A test's own folder may be too long for a socket.
	must(t, err)
	socket := filepath.Join(dir, "redis.sock")
	s := &Server{URL: "unix://" + socket, t: t, socket: socket, settings: append([]string{
		"--port", "0", "--unixsocket", socket, "--dir", dir,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "",
	}, settings...)}
	t.Cleanup(func() {
		s.Kill()
		must(t, os.RemoveAll(dir))
	})
	s.Restart()
	return s
}

// Kill ends the server as kill -9 does.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Restart kills the server if it runs, starts it on the same data, and waits until it listens.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	// Not the test's context: clean-ups that still need Redis run after that has ended.
	process := exec.CommandContext(context.Background(), "redis-server", s.settings...)
	if err := process.Start(); err != nil {
		s.t.Fatalf("%v: install redis-server, or run make tools", err)
	}
	s.process = process
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(s.t.Context(), "unix", s.socket)
		if err == nil {
			must(s.t, conn.Close())
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("redis-server %q did not start: %v", s.settings, err)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
