// Package bench measures the real sluice binary against the stand-in, each figure beside its peer
// or baseline. `make bench` runs it all; `make test` runs only what is counted and not timed.
package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"sluice/rig"
	"sluice/standin"
)

func TestMain(m *testing.M) { rig.Main(m) }

// awaitTimeout is the longest wait for the App's next request.
const awaitTimeout = 10 * time.Minute

// request is one API request, by a person or the App.
type request struct {
	at    time.Time
	byApp bool
	text  string // It holds the method, the path and the body.
	reply gjson.Result
}

// world records requests as they come, so that waiting for one costs no CPU and adds no delay.
type world struct {
	*rig.World
	mu       sync.Mutex
	requests []request
	arrived  chan struct{}
}

func start(t *testing.T, o rig.Options) *world {
	w := &world{arrived: make(chan struct{}, 1)}
	o.Watch = func(e standin.Exchange) {
		r := request{at: time.Now(), byApp: e.Actor == standin.BotLogin}
		r.text = fmt.Sprint(e.Request.Method, " ", e.Request.URL.Path, " ", string(e.RequestBody))
		if e.Request.Method == http.MethodPost {
			r.reply = gjson.ParseBytes(e.ResponseBody)
		}
		w.mu.Lock()
		w.requests = append(w.requests, r)
		w.mu.Unlock()
		select {
		case w.arrived <- struct{}{}:
		default:
		}
	}
	w.World = rig.New(t, o)
	return w
}

// since lists the requests from the nth on.
func (w *world) since(n int) []request {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clip(w.requests[n:])
}

// mark is the number of requests so far.
func (w *world) mark() int { return len(w.since(0)) }

// await returns the App's first request after the mark that has all the words.
func (w *world) await(mark int, words ...string) request {
	w.T.Helper()
	for deadline := time.After(awaitTimeout); ; {
		for _, r := range w.since(mark) {
			if mark++; r.byApp && rig.Has(r.text, words...) {
				return r
			}
		}
		select {
		case <-w.arrived:
		case <-deadline:
			w.T.Fatalf("gave up waiting for a request with %q", words)
		}
	}
}

// awaitGate waits for the comment that calls a person to a task's gate, and returns its pull request.
func (w *world) awaitGate(issue, task int) int {
	w.T.Helper()
	opened := w.await(0, "/pulls {", fmt.Sprintf(`"base":"sluice/%d/base/t%d"`, issue, task))
	pull := int(opened.reply.Get("number").Int())
	w.await(0, "POST", fmt.Sprintf("/issues/%d/comments", pull), "/accept")
	return pull
}

// awaitDone waits until a workflow's delivery is ready, which its label says.
func (w *world) awaitDone(issue int) request {
	w.T.Helper()
	return w.await(0, "POST", fmt.Sprintf("/issues/%d/labels", issue), "sluice: ready to merge")
}

// countPushes puts a counter between the App's git and the stand-in. Serve the App with env.
func (w *world) countPushes() (pushes *atomic.Int64, env []string) {
	target, err := url.Parse(w.GitHub.URL)
	if err != nil {
		w.T.Fatal(err)
	}
	pushes, proxy := &atomic.Int64{}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("service") == "git-receive-pack" {
			pushes.Add(1)
		}
		_ = http.NewResponseController(out).EnableFullDuplex() // Otherwise an early answer cuts the request short.
		proxy.ServeHTTP(out, r)
	}))
	w.T.Cleanup(server.Close)
	return pushes, []string{"SLUICE_GITHUB_URL=" + server.URL, "SLUICE_GITHUB_API_URL=" + w.GitHub.APIURL}
}

// chains writes a workflow of chains of tasks, five at once. Each runs command and writes a file.
func chains(count, length int, gated bool, command string) string {
	var yaml strings.Builder
	yaml.WriteString("queue: none\nmaxConcurrency: 5\n")
	if gated {
		yaml.WriteString("taskAutoAccepted: none\n")
	}
	yaml.WriteString("tasks:\n")
	for n := range count * length {
		after := ""
		if n%length > 0 {
			after = fmt.Sprint(n)
		}
		fmt.Fprintf(&yaml, "- {id: %d, title: Step %[1]d, dependencies: [%s], run: '%s; echo %[1]d > step%[1]d.txt'}\n", n+1, after, command)
	}
	return yaml.String()
}
