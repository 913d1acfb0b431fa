package agent

import (
	"regexp"

	"sluice/runner/agent/toolbox"
)

// geminiPolicy outranks the repository's settings. To distrust the workspace would also turn off Sluice's tools.
const geminiPolicy = `rule = [
  {toolName = ["google_web_search", "web_fetch"], decision = "deny", priority = 1},
  {toolName = "*", mcpName = "` + toolbox.Server + `", decision = "allow", priority = 1},
  {toolName = "*", mcpName = "*", decision = "ask_user", priority = 0, modes = ["default"]},
  {toolName = ["run_shell_command", "write_file", "replace"], decision = "ask_user", priority = 1, modes = ["default"]},
]
`

var geminiWrapper = regexp.MustCompile(`(?s)"\$_bgpids_file"' EXIT\n(.*?)(?:\n\)\n__code=|$)`)

func setUpGemini(l launch) setup {
	settings := object{
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
		"general":   object{"enableAutoUpdate": false, "sessionRetention": object{"enabled": false}},
		"tools":     object{"shell": object{"inactivityTimeout": l.defaultCommandTimeout().Seconds()}},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
	}
	if l.instructions.name == commonInstructions { // By itself it looks only for GEMINI.md.
		settings["context"] = object{"fileName": []string{commonInstructions, "GEMINI.md"}}
	}
	const policyFile = ".gemini/sluice-policy.toml"
	s := setup{
		args: []string{"--admin-policy=" + l.home + "/" + policyFile},
		env: map[string]string{
			"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true",
			// The repository's settings can choose another way to log in. Each leads to the gateway, which refuses it.
			"GOOGLE_VERTEX_BASE_URL": l.url, "CODE_ASSIST_ENDPOINT": l.url,
		},
		files: map[string]string{".gemini/settings.json": encode(settings), policyFile: geminiPolicy},
	}
	if l.model != "" {
		s.args = append(s.args, "--model="+l.model)
	}
	if l.asksFirst {
		s.args = append(s.args, "--allowed-mcp-server-names="+toolbox.Server) // With none named, it would allow all.
		for _, server := range l.operatorsServers() {
			s.args = append(s.args, "--allowed-mcp-server-names="+server.name)
		}
	}
	return s
}
