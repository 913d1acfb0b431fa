package rig

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/queue/queuetest"
	"sluice/rig/expect"
)

// ViaProxy starts a task's command that asks the sandbox's proxy even for a loopback address.
const ViaProxy = "curl -fsS --noproxy '' "

// ModelCanary stands for a model's key, which no task or page may show.
const ModelCanary = "canary-key-of-the-model"

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	return "127.0.0.1:" + queuetest.Ports(t, 1)[0]
}

// FetchPage returns the status and the body of a page.
func FetchPage(t testing.TB, address string) (int, string) {
	t.Helper()
	status, page, err := fetch(address)
	expect.NoError(t, err)
	return status, page
}

func fetch(address string) (status int, page string, err error) {
	reply, err := http.Get(address)
	if err != nil {
		return 0, "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return reply.StatusCode, string(body), err
}

// Recorder is a loopback server that records each request, and answers with an empty JSON object.
type Recorder struct {
	Address string
	mu      sync.Mutex
	seen    []string
}

// NewRecorder starts a recorder that ends with the test.
func NewRecorder(t testing.TB) *Recorder {
	recorder := &Recorder{}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		recorder.mu.Lock()
		defer recorder.mu.Unlock()
		recorder.seen = append(recorder.seen, strings.TrimSpace(r.Method+" "+r.URL.Path+" "+r.Header.Get("X-Api-Key")))
		reply.Header().Set("Content-Type", "application/json")
		fmt.Fprint(reply, "{}")
	}))
	t.Cleanup(server.Close)
	recorder.Address = server.Listener.Addr().String()
	return recorder
}

// Requests lists the distinct requests so far, each as its method, its path and any API key.
func (r *Recorder) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.seen)))
}
