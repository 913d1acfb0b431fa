package queuetest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// Managed is a Redis as clouds offer it: a master and a replica behind one address, with
// no append-only file and no CONFIG.
type Managed struct {
	URL string
	// ReplicaURL is for a client that finds the new master before the others do.
	ReplicaURL string

	t               testing.TB
	address         string
	master, replica *Server
	replicaPort     string
}

// StartManaged runs both servers until the test ends.
func StartManaged(t testing.TB) *Managed {
	t.Helper()
	ports := Ports(t, 2)
	start := func(settings ...string) *Server {
		return Start(t, append(settings, "--appendonly", "no", "--rename-command", "CONFIG", "")...)
	}
	m := &Managed{t: t, master: start("--port", ports[0]), replicaPort: ports[1]}
	m.replica = start("--port", ports[1], "--replicaof", "127.0.0.1", ports[0])
	m.address = filepath.Join(m.replica.Dir, "address.sock")
	m.URL, m.ReplicaURL = "unix://"+m.address, m.replica.URL
	m.pointAt(m.master)
	m.awaitCopy()
	return m
}

func (m *Managed) pointAt(server *Server) {
	m.t.Helper()
	must(m.t, errors.Join(os.Symlink(server.socket, m.address+".new"), os.Rename(m.address+".new", m.address)))
}

// awaitCopy waits until the replica has all that has been written so far.
func (m *Managed) awaitCopy() {
	m.t.Helper()
	const mark = "queuetest:copied"
	want, err := m.master.Client().Incr(m.t.Context(), mark).Result()
	must(m.t, err)
	replica := m.replica.Client()
	m.replica.await(func() error {
		if got, err := replica.Get(m.t.Context(), mark).Int64(); err != nil || got < want {
			return errors.Join(errors.New("the replica is behind"), err)
		}
		return nil
	})
}

// StopCopying makes the writes from now on those that the fail-over loses.
func (m *Managed) StopCopying() {
	m.t.Helper()
	m.awaitCopy()
	must(m.t, m.replica.Client().Do(m.t.Context(), "REPLICAOF", "NO", "ONE").Err())
}

// FailOver kills the master and gives its address to the replica. Call StopCopying first.
func (m *Managed) FailOver() {
	m.t.Helper()
	m.master.Kill()
	m.pointAt(m.replica)
}

// SwapRoles is FailOver as in planned maintenance: the old master becomes the replica, and keeps its connections.
func (m *Managed) SwapRoles() {
	m.t.Helper()
	must(m.t, m.master.Client().Do(m.t.Context(), "REPLICAOF", "127.0.0.1", m.replicaPort).Err())
	m.pointAt(m.replica)
}
