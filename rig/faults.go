package rig

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sluice/standin"
)

// AwaitWebhooks waits until the webhooks under way have arrived.
func (w *World) AwaitWebhooks() {
	w.T.Helper()
	if err := w.GitHub.AwaitWebhooks(w.T.Context()); err != nil {
		w.T.Fatal(err)
	}
}

// SetFaults replaces the stand-in's faults, once the webhooks under way have arrived.
func (w *World) SetFaults(faults standin.Faults) {
	w.T.Helper()
	w.AwaitWebhooks()
	if err := w.GitHub.SetFaults(faults); err != nil {
		w.T.Fatal(err)
	}
}

// RefuseRequests puts a proxy before the API. Call it before Serve. From each call of refuse on, the
// App gets 403 for the paths that end as given.
func (w *World) RefuseRequests() (refuse func(endings ...string)) {
	var refused atomic.Pointer[[]string]
	refused.Store(new([]string))
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if slices.ContainsFunc(*refused.Load(), func(ending string) bool { return strings.HasSuffix(r.URL.Path, ending) }) {
			http.Error(reply, `{"message": "Resource not accessible by integration"}`, http.StatusForbidden)
		} else {
			w.GitHub.ServeHTTP(reply, r)
		}
	}))
	w.T.Cleanup(proxy.Close)
	w.Env = append(w.Env, "SLUICE_GITHUB_API_URL="+proxy.URL+"/api/v3")
	return func(endings ...string) { refused.Store(&endings) }
}

// AwaitNextSecond waits for the webhooks under way and then for a later second, so that whatever
// happens next is later by GitHub's times too.
func (w *World) AwaitNextSecond() {
	w.T.Helper()
	w.AwaitWebhooks()
	second := time.Now().Unix()
	Eventually(w.T, "the next second", func() bool { return time.Now().Unix() > second })
}

// Delayed runs act, and holds back the webhooks that it causes until deliver is called.
// It returns in a later second.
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
		w.AwaitWebhooks()
		w.GitHub.SetWebhookURL(url)
	}
	route(server.URL)
	act()
	route(w.WebhookURL())
	w.AwaitNextSecond()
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
