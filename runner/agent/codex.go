package agent

import "fmt"

const codexConfig = `model_provider = "sluice"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {plugins = false, apps = false}
model_providers.sluice = {name = "sluice", base_url = %s, wire_api = "responses", env_key = "OPENAI_API_KEY"}
`

// codexTools names an MCP server in Codex's settings. If ACP named it, the model would see only the tools
// that it searches for.
const codexTools = `mcp_servers.%s = {url = %s, required = %t, startup_timeout_sec = 60, omit_tools_from = ["deferred"]}
`

func setUpCodex(l launch) setup {
	config := fmt.Sprintf(codexConfig, encode(l.url))
	for _, server := range l.servers {
		config += fmt.Sprintf(codexTools, server.name, encode(server.url), server.own())
	}
	files := map[string]string{}
	if l.asksFirst {
		files[".codex/AGENTS.md"] = l.instructions.text // It loads none from a repository that it does not trust.
		config += fmt.Sprintf("projects.%s.trust_level = \"untrusted\"\n", encode(l.workspace))
	}
	// These outrank the repository's settings. Its sub-agents and goals would go on after the turn, unseen.
	// Dotted names would hold only at times: its adapter adds a table of features, and the order is random.
	fixed := object{
		"web_search": "disabled", "agents": object{"enabled": false},
		"features": object{"multi_agent_v2": false, "goals": false},
		// A login shell may reset PATH, and by default its commands get no variable with KEY, SECRET or TOKEN in its name.
		"allow_login_shell": false, "shell_environment_policy": object{"ignore_default_excludes": true},
	}
	if l.model != "" {
		fixed["model"] = l.model
	}
	env := map[string]string{"NO_BROWSER": "1", "CODEX_CONFIG": encode(fixed)}
	files[".codex/config.toml"] = config
	return setup{env: env, files: files, configuresTools: true}
}
