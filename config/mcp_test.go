package config

import "testing"

func TestMCPServers(t *testing.T) {
	s := mustLoad(t, "mcpServers: {Tracker: {url: 'https://example.com/mcp/?scope=read', authorizationEnv: TRACKER, repos: Acme/Shop}}")
	equal(t, Registry{URL: "https://example.com/mcp/?scope=read", AuthorizationEnv: "TRACKER", Repos: []string{"acme/shop"}}, s.MCPServers["tracker"])
	mentions(t, s.CheckApp(), "TRACKER is not set", "MCP server tracker")

	_, err := LoadServer(writeFile(t, "server.yml", "mcpServers: {Sluice: {url: 'https://example.com'}, my_tracker: {repos: a/b}}"), nil)
	mentions(t, err, "Sluice's own", "needs `repos`", "start with a letter", "needs a `url`")
}
