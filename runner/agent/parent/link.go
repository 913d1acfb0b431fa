package parent

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// maxAnswer bounds what comes from inside the sandbox.
const maxAnswer = 16 << 20

// order is what a Link asks of a parent.
type order string

const (
	unprotectOrder order = "unprotect"
	listOrder      order = "list"
)

// Link is Sluice's side of one parent. Nothing can connect into the sandbox, so the parent waits
// for each order with a GET, and answers it with a POST.
type Link struct {
	orders  chan order
	answers chan []Process
}

// NewLink returns a service for Run to call.
func NewLink() *Link { return &Link{orders: make(chan order), answers: make(chan []Process)} }

// Unprotect returns when the protected paths can be written again, or when ctx ends.
func (l *Link) Unprotect(ctx context.Context) { l.send(ctx, unprotectOrder) }

// Processes returns what is running now, parents before their children, or nothing if ctx ends first.
func (l *Link) Processes(ctx context.Context) []Process { return l.send(ctx, listOrder) }

func (l *Link) send(ctx context.Context, o order) []Process {
	select {
	case l.orders <- o:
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
		case o := <-l.orders:
			_, _ = io.WriteString(w, string(o))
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
