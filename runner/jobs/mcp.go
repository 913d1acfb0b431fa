package jobs

import (
	"net/http"
	"net/url"
	"sync"

	"sluice/runner/agent/toolbox"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

// operatorsServers are the MCP servers that the operator gives a turn, by name. No turn gets one in another way.
func (e *execution) operatorsServers(role workflow.Role) map[string]http.Handler {
	servers := map[string]http.Handler{}
	for name, server := range e.Settings.MCPServers {
		endpoint, err := url.Parse(server.URL)
		switch {
		case err != nil, !role.ActsOutside(), !server.Serves(e.home.Repo):
		case e.ahead.confined():
			servers[name] = toolbox.Withheld(name, func() {
				if e.mayLeave() { // The turn has become the task's own, and goes on in one that has the real servers.
					e.stop(errStopped)
				}
			})
		default:
			var once sync.Once
			servers[name] = sandbox.MCPServer(endpoint, server.Authorization, func(err error) {
				once.Do(func() { e.logf("%s", sentence("The MCP server `%s` failed: %v", name, err)) })
			})
		}
	}
	return servers
}
