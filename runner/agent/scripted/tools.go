package scripted

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	acp "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"sluice/lists"
	"sluice/runner/agent/toolbox"
)

// Tool calls an MCP tool with args as JSON, and returns what it says. A tool that is not Sluice's is named SERVER/TOOL.
func (t *Turn) Tool(ctx context.Context, name string, args any) (string, error) {
	return t.call(name, acp.ToolKindOther, args, func() (string, error) {
		server, tool, named := strings.Cut(name, "/")
		if !named {
			server, tool = toolbox.Server, name
		}
		session, err := t.connect(ctx, server)
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		defer session.Close()
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			return "", err
		}
		var text string
		for _, content := range result.Content {
			if part, ok := content.(*mcp.TextContent); ok {
				text += part.Text
			}
		}
		if result.IsError {
			return text, fmt.Errorf("%s: %s", name, text)
		}
		return text, nil
	})
}

// listTools asks for Sluice's tools, as real agents do when a session opens.
func (t *Turn) listTools(ctx context.Context) {
	if session, err := t.connect(ctx, toolbox.Server); err == nil {
		_, _ = session.ListTools(ctx, nil) // Scripts know the tools by name.
		_ = session.Close()
	}
}

func (t *Turn) connect(ctx context.Context, name string) (*mcp.ClientSession, error) {
	server := t.servers.Get(fmt.Sprintf("#(name==%q)", name))
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: server.Get("url").Str}
	if !server.Exists() {
		return nil, fmt.Errorf("this session has no tools from %s", name)
	} else if program := server.Get("command").Str; program != "" {
		transport = &mcp.CommandTransport{Command: exec.CommandContext(ctx, program, lists.Map(server.Get("args").Array(), gjson.Result.String)...)}
	}
	return mcp.NewClient(&mcp.Implementation{Name: "scripted"}, nil).Connect(ctx, transport, nil)
}
