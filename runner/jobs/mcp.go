package jobs

import (
	"net/http"
	"net/url"
	"sync"

	"sluice/runner/sandbox"
	"sluice/workflow"
)

// operatorsServers are the MCP servers that the operator gives a turn, by name. No turn gets one in another way.
func (e *execution) operatorsServers(role workflow.Role) map[string]http.Handler {
	servers := map[string]http.Handler{}
	for name, server := range e.Settings.MCPServers {
		if endpoint, err := url.Parse(server.URL); err == nil && role.ActsOutside() && server.Serves(e.home.Repo) {
			var once sync.Once
			servers[name] = sandbox.MCPServer(endpoint, server.Authorization, func(err error) {
				once.Do(func() { e.logf("%s", sentence("The MCP server `%s` failed: %v", name, err)) })
			})
		}
	}
	return servers
}
