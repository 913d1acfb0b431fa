package toolbox

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type link struct {
	Link string `json:"link" jsonschema:"as the text gives it: #12, owner/name#12 or its address"`
}

// OfferReading adds the tool that reads a linked issue or pull request. Any role may have it, since it records nothing.
// For the same reason it takes no lock, and so holds up no other tool while it waits for GitHub.
func (t *Toolbox) OfferReading(read func(ctx context.Context, link string) ([]mcp.Content, error)) {
	tool := t.declare("read_issue", "Read an issue or a pull request that your messages link to, with its comments and review threads.")
	mcp.AddTool(t.server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, args link) (*mcp.CallToolResult, any, error) {
		if err := checkRequired("link", &args.Link, maxLine); err != nil {
			return nil, nil, err
		}
		content, err := read(ctx, args.Link)
		return &mcp.CallToolResult{Content: content}, nil, err
	})
}
