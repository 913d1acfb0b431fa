package rig

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/gh/standin"
)

// Cues keep a task at work until the test lets it go on. Inside the sandbox they are a registry.
type Cues struct {
	t              testing.TB
	url            string
	reached, given sync.Map
}

// NewCues starts cues that end with the test. A world has them through [Cues.Settings].
func NewCues(t testing.TB) *Cues {
	c := &Cues{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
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

// Settings are the server's settings that let tasks wait for cues.
func (c *Cues) Settings() Object {
	return Object{"registries": Object{"cue": Object{"url": c.url, "repos": []string{standin.Repo}}}}
}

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

// Delayed runs act, and holds back the webhooks that it causes until deliver is called.
// It returns in a later second, so that whatever happens next is later by GitHub's times too.
func (w *World) Delayed(act func()) (deliver func()) {
	w.T.Helper()
	var mu sync.Mutex
	var held []*http.Request
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut body fails its signature
		again, _ := http.NewRequest(http.MethodPost, w.WebhookURL(), bytes.NewReader(body))
		again.Header = r.Header
		mu.Lock()
		defer mu.Unlock()
		held = append(held, again)
	}))
	defer server.Close()
	route := func(url string) {
		if err := w.GitHub.Settle(context.Background()); err != nil {
			w.T.Fatal(err)
		}
		w.GitHub.SetWebhookURL(url)
	}
	route(server.URL)
	act()
	route(w.WebhookURL())
	second := time.Now().Unix()
	Eventually(w.T, "the next second", func() bool { return time.Now().Unix() > second })
	return func() {
		w.T.Helper()
		for _, request := range held {
			reply, err := http.DefaultClient.Do(request)
			if err != nil {
				w.T.Fatal(err)
			}
			reply.Body.Close()
		}
	}
}
