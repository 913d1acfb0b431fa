package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/config"
	"sluice/gh/view"
)

const listLimit = 30 * time.Second

func (d *Doctor) checkMCPServers(ctx context.Context) {
	for _, name := range slices.Sorted(maps.Keys(d.Settings.MCPServers)) {
		tools, err := countTools(ctx, d.Settings.MCPServers[name])
		if err != nil {
			err = fmt.Errorf("the server `%s` lists no tools (%w): check its `url`, which must speak streamable HTTP, and its credentials", name, err)
		}
		d.report("mcp", err, "The server `%s` has %s.", name, view.Counted(tools, "tool"))
	}
}

func countTools(ctx context.Context, server config.Registry) (count int, err error) {
	ctx, cancel := context.WithTimeout(ctx, listLimit)
	defer cancel()
	client := &http.Client{Transport: authorized(server.Authorization), CheckRedirect: func(*http.Request, []*http.Request) error {
		return errors.New("it redirects there, and Sluice follows no redirect")
	}}
	transport := &mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client, DisableStandaloneSSE: true}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "sluice", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return 0, err
	}
	defer session.Close()
	for _, err := range session.Tools(ctx, nil) {
		if err != nil {
			return 0, err
		}
		count++
	}
	return count, nil
}

// authorized sends itself as the Authorization header, unless it is empty.
type authorized string

func (a authorized) RoundTrip(r *http.Request) (*http.Response, error) {
	if a != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", string(a))
	}
	return http.DefaultTransport.RoundTrip(r)
}
