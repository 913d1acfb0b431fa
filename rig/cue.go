package rig

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// Cues keep a task at work until the test lets it go on. Inside the sandbox they are a registry.
type Cues struct {
	t              testing.TB
	url            string
	reached, given sync.Map
}

func newCues(t testing.TB) *Cues {
	c := &Cues{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		// Closing any test's server closes the process's idle connections, which could cut off an empty reply.
		reply.Header().Set("Connection", "close")
		name := strings.TrimPrefix(r.URL.Path, "/")
		c.reached.Store(name, true)
		select {
		case <-c.signal(name):
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// OnCue is a shell command that waits until the named cue is given.
func OnCue(name string) string { return "curl -fsS $SLUICE_REGISTRY_CUE/" + name }

// WorkThenWait is a shell command that makes a file named after the cue, and then waits for the cue.
func WorkThenWait(cue string) string { return "touch " + cue + ".txt; " + OnCue(cue) }

func (c *Cues) signal(name string) chan struct{} {
	signal, _ := c.given.LoadOrStore(name, make(chan struct{}))
	return signal.(chan struct{})
}

// Await waits until a task waits for the cue.
func (c *Cues) Await(name string) {
	c.t.Helper()
	Eventually(c.t, "a task to wait for the cue "+name, func() bool {
		_, reached := c.reached.Load(name)
		return reached
	})
}

// Give lets whatever waits for the cue go on, now and later.
func (c *Cues) Give(name string) { close(c.signal(name)) }
