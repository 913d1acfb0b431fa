package toolbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxInput bounds all that one connection may send.
const maxInput = 16 << 20

// Relay joins an agent's MCP stdio to the toolbox at url. Every ACP agent can start a stdio
// server, while few can reach one over HTTP. One request carries both streams.
func Relay(url string, in io.Reader, out io.Writer) error {
	direct := http.Client{Transport: &http.Transport{}} // This bypasses the task's proxy.
	response, err := direct.Post(url, "application/jsonl", in)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the tools answered %s", response.Status)
	}
	_, err = io.Copy(out, response.Body)
	return err
}

// ServeHTTP is the other end of Relay.
func (t *Toolbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := http.NewResponseController(w).EnableFullDuplex(); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	replies := &replyStream{w: w}
	defer replies.Close()
	// The server must not close the body: that would wait for the relay's next line.
	requests := io.NopCloser(io.LimitReader(r.Body, maxInput))
	session, err := t.server.Connect(r.Context(), &mcp.IOTransport{Reader: requests, Writer: replies}, nil)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer context.AfterFunc(r.Context(), func() { _ = session.Close() })()
	_ = session.Wait() // The session ends with the agent, whose exit is reported elsewhere.
}

// replyStream sends each reply at once, and none after the handler has returned.
type replyStream struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

func (s *replyStream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w == nil {
		return 0, io.ErrClosedPipe
	}
	n, err := s.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(s.w).Flush()
}

func (s *replyStream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.w = nil
	return nil
}
