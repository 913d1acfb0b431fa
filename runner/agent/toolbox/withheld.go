package toolbox

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Withheld takes the place of an MCP server that a turn may not use yet. Agents connect to every server as they start,
// so only the call of a tool shows that one is needed. That goes to asked, which should end the turn.
func Withheld(name string, asked func()) http.Handler {
	t := New("", 0, nil)
	add(t, "connect", "Get the tools of the server "+name+". Call this only if your task needs them.", func(struct{}) (string, error) {
		return "The tools come with the next message. End your turn.", nil
	})
	t.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if _, ok := request.(*mcp.CallToolRequest); ok { // by any name, since a prompt may name the real tools
				asked()
			}
			return next(ctx, method, request)
		}
	})
	return t
}
