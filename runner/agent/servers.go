package agent

import (
	"maps"
	"net/http"
	"slices"

	acp "github.com/coder/acp-go-sdk"

	"sluice/lists"
	"sluice/runner/agent/toolbox"
)

// toolServer is an MCP server as the agent finds it.
type toolServer struct{ name, url string }

// own tells Sluice's server from the operator's.
func (s toolServer) own() bool { return s.name == toolbox.Server }

func (l launch) operatorsServers() []toolServer {
	return lists.Keep(l.servers, func(s toolServer) bool { return !s.own() })
}

func toolService(server string) string { return "agent.tools." + server }

// toolHandlers are the turn's MCP servers, by name.
func (r *run) toolHandlers() map[string]http.Handler {
	handlers := map[string]http.Handler{}
	maps.Copy(handlers, r.turn.Servers)
	if len(r.tools.Names()) > 0 {
		handlers[toolbox.Server] = r.tools
	}
	return handlers
}

func (r *run) toolServers() []toolServer {
	return lists.Map(slices.Sorted(maps.Keys(r.toolHandlers())), func(name string) toolServer {
		return toolServer{name: name, url: r.sandbox.URL(toolService(name))}
	})
}

// offeredServers are those that ACP names: over HTTP if the agent can use that, and else through a relay on stdio.
func (r *run) offeredServers() []acp.McpServer {
	offered := []acp.McpServer{}
	for _, s := range r.toolServers() {
		switch {
		case r.setup.configuresTools:
		case r.capabilities.McpCapabilities.Http:
			offered = append(offered, acp.McpServer{Http: &acp.McpServerHttpInline{Name: s.name, Url: s.url, Headers: []acp.HttpHeader{}}})
		default:
			offered = append(offered, acp.McpServer{Stdio: &acp.McpServerStdio{
				Name: s.name, Command: r.sandbox.Self(), Args: []string{relayArg, s.url}, Env: []acp.EnvVariable{},
			}})
		}
	}
	return offered
}
