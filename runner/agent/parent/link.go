package parent

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
)

// maxAnswer bounds what comes from inside the sandbox.
const maxAnswer = 16 << 20

// action is what a Link asks of a parent.
type action string

const (
	unprotectAction action = "unprotect"
	listAction      action = "list"
	readAction      action = "read"
)

type request struct {
	Action action
	Path   string // of the file to read
	Limit  int
}

type answer struct {
	Processes []Process
	File      File
	Error     string
}

// Link is Sluice's side of one parent. Nothing can connect into the sandbox, so the parent waits
// for each request with a GET, and answers it with a POST.
type Link struct {
	turn     chan struct{} // holds a token while a request waits for its answer
	requests chan request
	answers  chan answer
}

// NewLink returns a service for Run to call.
func NewLink() *Link {
	return &Link{turn: make(chan struct{}, 1), requests: make(chan request), answers: make(chan answer)}
}

// Unprotect returns when the protected paths can be written again, or when ctx ends.
func (l *Link) Unprotect(ctx context.Context) { l.send(ctx, request{Action: unprotectAction}) }

// Processes returns what is running now, parents before their children, or nothing if ctx ends first.
func (l *Link) Processes(ctx context.Context) []Process {
	return l.send(ctx, request{Action: listAction}).Processes
}

// ReadFile returns at most the first limit bytes of a regular file. Its path may start from the workspace or from ~.
func (l *Link) ReadFile(ctx context.Context, path string, limit int) (File, error) {
	got := l.send(ctx, request{Action: readAction, Path: path, Limit: limit})
	if got.Error != "" {
		return File{}, errors.New(got.Error)
	}
	return got.File, ctx.Err()
}

func (l *Link) send(ctx context.Context, req request) answer {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return answer{}
	}
	select {
	case l.requests <- req:
	case <-ctx.Done():
	}
	select {
	case got := <-l.answers:
		return got
	case <-ctx.Done():
		return answer{}
	}
}

func (l *Link) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		select {
		case req := <-l.requests:
			_ = json.NewEncoder(w).Encode(req)
		case <-r.Context().Done():
		}
		return
	}
	var got answer
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxAnswer)).Decode(&got); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case l.answers <- got:
	case <-r.Context().Done():
	}
}
