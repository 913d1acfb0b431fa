package agenttest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TrackerToken is the only bearer token that a Tracker accepts.
const TrackerToken = "tracker-7e21c9d04b"

// Tracker is an MCP server on loopback, such as an operator might have. It keeps sessions, answers in streams,
// and has the one tool file_ticket.
type Tracker struct {
	URL string

	mu      sync.Mutex
	tickets []string
}

type ticket struct {
	Title string `json:"title"`
}

// NewTracker starts a tracker that stops with the test.
func NewTracker(t testing.TB) *Tracker {
	tracker, tools := &Tracker{}, mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "file_ticket", Description: "File a ticket."}, tracker.file)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil)
	routes := http.NewServeMux()
	routes.HandleFunc("/mcp/{$}", func(w http.ResponseWriter, r *http.Request) {
		if sent := r.Header.Get("Authorization"); sent != "Bearer "+TrackerToken {
			http.Error(w, "No such token: "+sent, http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	tracker.URL = server.URL + "/mcp/"
	return tracker
}

func (t *Tracker) file(_ context.Context, _ *mcp.CallToolRequest, args ticket) (*mcp.CallToolResult, any, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tickets = append(t.tickets, args.Title)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint("Filed as SHED-", len(t.tickets))}}}, nil, nil
}

// Tickets lists the titles that were filed.
func (t *Tracker) Tickets() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.tickets)
}
