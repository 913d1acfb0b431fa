package queuetest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/redis/go-redis/v9"
)

// Server is a Redis that several queues or processes can share, and that a test can crash.
type Server struct {
	*process
	URL string

	socket string
	args   []string
}

// Start runs a durable Redis until the test ends. Settings are more arguments for redis-server.
// It listens on a Unix socket, and on loopback too if they name a port.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := New(t, settings...)
	s.Restart()
	return s
}

// New is Start for a test that first puts files in the server's folder, and then calls Restart.
func New(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{process: newProcess(t)}
	s.socket = filepath.Join(s.Dir, "redis.sock")
	s.URL = "unix://" + s.socket
	file := filepath.Join(s.Dir, "redis.conf") // A Sentinel needs one to write to.
	must(t, os.WriteFile(file, nil, 0o600))
	s.args = append([]string{
		file, "--bind", "127.0.0.1", "--port", "0", "--unixsocket", s.socket,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "", "--repl-diskless-sync-delay", "0",
	}, settings...)
	return s
}

// Restart kills the server if it runs, starts it on the same data, and waits until it listens.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	s.start("redis-server", s.args...)
	s.awaitListening("unix", s.socket)
}

// Client returns a client that ends with the test.
func (s *Server) Client() *redis.Client {
	s.t.Helper()
	options, err := redis.ParseURL(s.URL)
	must(s.t, err)
	client := redis.NewClient(options)
	s.t.Cleanup(func() { _ = client.Close() })
	return client
}
