package toolbox

import (
	"context"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Relay joins an agent's MCP stdio to the server at url, until either ends. It is for the agents that can't
// reach a server over HTTP, which ACP leaves optional.
func Relay(ctx context.Context, url string, stdio mcp.Transport) (err error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var r relay
	if r.agent, err = stdio.Connect(ctx); err != nil {
		return err
	}
	defer r.agent.Close()
	if r.server, err = (&mcp.StreamableClientTransport{Endpoint: url}).Connect(ctx); err != nil {
		return err
	}
	defer r.server.Close()
	go func() { end(r.toServer(ctx)) }()
	end(r.toAgent(ctx))
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

type relay struct{ agent, server mcp.Connection }

func (r *relay) toServer(ctx context.Context) error {
	for {
		message, err := r.agent.Read(ctx)
		if err != nil {
			return err
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			go r.call(ctx, request) // A slow call must not hold up the next.
		} else {
			_ = r.server.Write(ctx, message) // Nothing waits for it, and a lasting failure ends toAgent.
		}
	}
}

// call answers in the server's place if that can't be asked.
func (r *relay) call(ctx context.Context, request *jsonrpc.Request) {
	if err := r.server.Write(ctx, request); err != nil {
		_ = r.agent.Write(ctx, &jsonrpc.Response{ID: request.ID, Error: err})
	}
}

func (r *relay) toAgent(ctx context.Context) error {
	for {
		message, err := r.server.Read(ctx)
		if err != nil {
			return err
		}
		if err := r.agent.Write(ctx, message); err != nil {
			return err
		}
	}
}
