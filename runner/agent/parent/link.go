package parent

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// maxAnswer bounds what comes from inside the sandbox.
const maxAnswer = 16 << 20

// request is what a Link asks of a parent.
type request string

const (
	unprotectRequest request = "unprotect"
	listRequest      request = "list"
)

// Link is Sluice's side of one parent. Nothing can connect into the sandbox, so the parent waits
// for each request with a GET, and answers it with a POST.
type Link struct {
	requests chan request
	answers  chan []Process
}

// NewLink returns a service for Run to call.
func NewLink() *Link { return &Link{requests: make(chan request), answers: make(chan []Process)} }

// Unprotect returns when the protected paths can be written again, or when ctx ends.
func (l *Link) Unprotect(ctx context.Context) { l.send(ctx, unprotectRequest) }

// Processes returns what is running now, parents before their children, or nothing if ctx ends first.
func (l *Link) Processes(ctx context.Context) []Process { return l.send(ctx, listRequest) }

func (l *Link) send(ctx context.Context, req request) []Process {
	select {
	case l.requests <- req:
	case <-ctx.Done():
	}
	select {
	case answer := <-l.answers:
		return answer
	case <-ctx.Done():
		return nil
	}
}

func (l *Link) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		select {
		case req := <-l.requests:
			_, _ = io.WriteString(w, string(req))
		case <-r.Context().Done():
		}
		return
	}
	var answer []Process
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxAnswer)).Decode(&answer); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case l.answers <- answer:
	case <-r.Context().Done():
	}
}
