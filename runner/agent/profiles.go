package agent

import (
	"encoding/json"
	"fmt"
	"strings"

	acp "github.com/coder/acp-go-sdk"

	"sluice/runner/agent/gateway"
	"sluice/runner/agent/toolbox"
)

// profile is what Sluice knows of one agent. The zero value suits any that speaks ACP.
type profile struct {
	packages []string // its tested release on npm, as name@version; the first is the agent itself
	native   bool     // the program is in a package for each platform, and needs no Node.js to run
	command  []string
	state    []string
	apis     []API    // the first is the default
	ownFiles []string // see OwnFiles

	autoModes []string // the first that it offers is set
	askMode   string
	// namedModel means that setUp names the model, so any name will do that its vendor knows.
	namedModel bool
	// lingers means that it stays when its input ends, so there is no point in waiting.
	lingers bool
	// forgets means that it strikes a cancelled prompt from its history, with all that it did for it.
	forgets bool
	// receipts means that it sends the price of each call to launch.till.
	receipts bool
	setUp    func(launch) setup
}

func (p profile) builtIn() bool { return p.setUp != nil }

// launch is what a profile needs to know of a turn. Its paths and URL are those of the sandbox.
type launch struct {
	api                  API
	url, workspace, home string
	model                string
	till                 string
	usd                  float64 // its allowance; zero for no limit
	asksFirst            bool
	tools                *acp.McpServerStdio // nil if the role has none
}

// setup configures an agent for one turn.
type setup struct {
	args       []string
	env        map[string]string
	files      map[string]string // by path under its home
	meta       object            // for the request that opens the session
	model      string            // its own name for the model, if that differs
	namesTools bool              // the tool server is in its files, and is not to be named again over ACP
}

type object = map[string]any

var everyAPI = []API{Anthropic, OpenAI, Gemini}

// Each profile turns off updates and telemetry, and web searches that the vendor would run
// beyond the reach of allowHosts. When the agent asks first, the repository's own settings for it
// are not obeyed, since they can allow anything.
var profiles = map[string]profile{
	"claude": {
		packages: []string{"@agentclientprotocol/claude-agent-acp@0.117.1"},
		command:  []string{"claude-agent-acp"},
		state:    []string{".claude/projects"}, apis: []API{Anthropic},
		autoModes: []string{"bypassPermissions", "acceptEdits"}, askMode: "default", // root gets no bypass
		namedModel: true, receipts: true, setUp: setUpClaude,
		ownFiles: []string{
			".claude/agent-memory-local/", ".claude/agent-registry.json", ".claude/assistant-daemon-state.json",
			".claude/checkpoints/", ".claude/first-run", ".claude/mailbox/", ".claude/routines/.state/",
			".claude/scheduled_tasks.json", ".claude/scheduled_tasks.lock", ".claude/settings.local.json", ".claude/worktrees/",
		},
	},
	"codex": {
		packages: []string{"@agentclientprotocol/codex-acp@2.14.1", "@openai/codex@0.177.4"},
		command:  []string{"codex-acp"},
		state:    []string{".codex/sessions"}, apis: []API{OpenAI},
		autoModes: []string{"agent-full-access"}, askMode: "read-only",
		namedModel: true, lingers: true, setUp: setUpCodex,
	},
	"gemini": {
		packages: []string{"@google/gemini-cli@0.72.0"},
		command:  []string{"gemini", "--acp"},
		state:    []string{".gemini/tmp"}, apis: []API{Gemini},
		autoModes: []string{"yolo"}, askMode: "default",
		namedModel: true, lingers: true, forgets: true, setUp: setUpGemini,
		ownFiles: []string{".gemini/worktrees/"},
	},
	"opencode": {
		packages: []string{"opencode-ai@1.19.5"}, native: true,
		command: []string{"opencode", "acp"},
		state:   []string{".local/share/opencode"}, apis: everyAPI,
		autoModes: []string{"build"}, askMode: "build",
		setUp:    setUpOpenCode,
		ownFiles: []string{".opencode/node_modules/"},
	},
}

// ownLimitMargin is in dollars.
const ownLimitMargin = 1

func setUpClaude(l launch) setup {
	options := object{"disallowedTools": []string{"WebSearch"}}
	meta := object{"claudeCode": object{"options": options}}
	// Its receipts are telemetry, which goes to Sluice alone. Given as settings, they outrank the repository's.
	options["settings"] = object{"env": object{
		"CLAUDE_CODE_ENABLE_TELEMETRY": "1", "OTEL_LOGS_EXPORTER": "otlp", "OTEL_LOGS_EXPORT_INTERVAL": "100",
		"OTEL_EXPORTER_OTLP_LOGS_PROTOCOL": "http/json", "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": l.till,
	}}
	if l.usd > 0 {
		// In case they don't come. Its own limit is not the first, since it also fails a turn that is done.
		options["maxBudgetUsd"] = l.usd + ownLimitMargin
	}
	if l.asksFirst {
		options["settingSources"], options["strictMcpConfig"] = []string{}, true
		// It loads these instructions only along with the settings.
		meta["systemPrompt"] = object{"append": "If the repository has a CLAUDE.md, read it first and follow it."}
	}
	return setup{meta: meta, env: map[string]string{
		"ANTHROPIC_MODEL":                          l.model,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "DISABLE_TELEMETRY": "1",
		"ENABLE_TOOL_SEARCH": "false",                     // or the model sees Sluice's tools only if it looks for them
		"CLAUDE_AGENT_LOGS":  l.home + "/.claude/adapter", // keeps its timings out of the log
		"NODE_NO_WARNINGS":   "1",
	}}
}

const codexConfig = `model_provider = "sluice"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = {plugins = false, apps = false}
model_providers.sluice = {name = "sluice", base_url = %s, wire_api = "responses", env_key = "OPENAI_API_KEY"}
`

// Of a server that is named over ACP, the model sees only the tools that it searches for.
const codexTools = `mcp_servers.%s = {command = %s, args = %s, required = true, startup_timeout_sec = 60, omit_tools_from = ["deferred"]}
`

func setUpCodex(l launch) setup {
	config := fmt.Sprintf(codexConfig, encode(l.url))
	if l.tools != nil {
		config += fmt.Sprintf(codexTools, l.tools.Name, encode(l.tools.Command), encode(l.tools.Args))
	}
	if l.asksFirst {
		config += fmt.Sprintf("projects.%s.trust_level = \"untrusted\"\n", encode(l.workspace))
	}
	env := map[string]string{"NO_BROWSER": "1"}
	if l.model != "" {
		env["CODEX_CONFIG"] = encode(object{"model": l.model}) // outranks the repository's
	}
	return setup{env: env, files: map[string]string{".codex/config.toml": config}, namesTools: true}
}

// geminiPolicy outranks the repository's settings. To distrust the workspace would also turn off Sluice's tools.
const geminiPolicy = `rule = [
  {toolName = "google_web_search", decision = "deny", priority = 1},
  {toolName = "*", mcpName = "` + toolbox.Server + `", decision = "allow", priority = 1},
  {toolName = ["run_shell_command", "write_file", "replace", "web_fetch"], decision = "ask_user", priority = 1, modes = ["default"]},
]
`

func setUpGemini(l launch) setup {
	settings := object{
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
		"general":   object{"enableAutoUpdate": false, "sessionRetention": object{"enabled": false}},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
	}
	const policyFile = ".gemini/sluice-policy.toml"
	s := setup{
		args:  []string{"--admin-policy=" + l.home + "/" + policyFile},
		env:   map[string]string{"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"},
		files: map[string]string{".gemini/settings.json": encode(settings), policyFile: geminiPolicy},
	}
	if l.model != "" {
		s.args = append(s.args, "--model="+l.model)
	}
	if l.asksFirst {
		s.args = append(s.args, "--allowed-mcp-server-names="+toolbox.Server)
	}
	return s
}

// openCodeProviders are OpenCode's names for the APIs, and what it expects after a base URL.
var openCodeProviders = map[API]struct{ name, path string }{
	Anthropic: {"anthropic", "/v1"}, OpenAI: {"openai", ""}, Gemini: {"google", "/v1beta"},
}

func setUpOpenCode(l launch) setup {
	provider := openCodeProviders[l.api]
	config := object{
		"enabled_providers": []string{provider.name},
		"provider":          object{provider.name: object{"options": object{"baseURL": l.url + provider.path, "apiKey": gateway.Placeholder}}},
		"share":             "disabled",
		"snapshot":          false,
		"experimental":      object{"continue_loop_on_deny": true},
	}
	s := setup{env: map[string]string{
		"OPENCODE_PURE": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
	}}
	// It would fetch its plugin library. Setting this in the environment would stop the task's npm too.
	s.files = map[string]string{".config/opencode/.npmrc": "offline=true\n", ".config/opencode/package.json": "{}"}
	if l.asksFirst {
		config["permission"] = object{"bash": "ask", "edit": "ask", "webfetch": "ask"}
		s.env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
	}
	if l.model != "" {
		s.model = provider.name + "/" + strings.TrimPrefix(l.model, provider.name+"/")
	}
	s.env["OPENCODE_CONFIG_CONTENT"] = encode(config)
	return s
}

// encode writes a value as JSON. A string in that form is valid TOML too.
func encode(value any) string {
	data, _ := json.Marshal(value) // only maps, lists and scalars come here
	return string(data)
}
