package agent

import (
	"fmt"

	"sluice/config"
	"sluice/runner/agent/gateway"
)

// openCodeProviders are OpenCode's names for the APIs, and what it expects after a base URL.
var openCodeProviders = map[API]struct{ name, path string }{
	Anthropic: {"anthropic", "/v1"}, OpenAI: {"openai", ""}, Gemini: {"google", "/v1beta"},
}

func setUpOpenCode(l launch) setup {
	provider := openCodeProviders[l.api]
	server := object{"options": object{"baseURL": l.url + provider.path, "apiKey": gateway.Placeholder}}
	if l.chat {
		provider.name, server["npm"] = "local", "@ai-sdk/openai-compatible"
	}
	if l.model != "" && l.settings.Provider.Kind != config.Vendor {
		server["models"] = object{l.model: object{}} // It offers only the models that it lists.
	}
	settings := object{
		"enabled_providers": []string{provider.name},
		"provider":          object{provider.name: server},
		"share":             "disabled",
		"snapshot":          false,
		"experimental":      object{"continue_loop_on_deny": true},
	}
	s := setup{env: map[string]string{
		"OPENCODE_PURE": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
		"OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS":    "0",
		"OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": fmt.Sprint(l.defaultCommandTimeout().Milliseconds()),
	}}
	// It would fetch its plugin library. Setting this in the environment would stop the task's npm too.
	s.files = map[string]string{".config/opencode/.npmrc": "offline=true\n", ".config/opencode/package.json": "{}"}
	if l.asksFirst {
		permission := object{"bash": "ask", "edit": "ask", "webfetch": "ask"}
		for _, server := range l.operatorsServers() {
			permission[server.name+"_*"] = "ask"
		}
		settings["permission"] = permission
		s.env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
		s.files[".config/opencode/AGENTS.md"] = l.instructions.text // That also keeps it from loading the repository's.
	}
	if l.model != "" {
		s.model = provider.name + "/" + l.model
	}
	s.env["OPENCODE_CONFIG_CONTENT"] = encode(settings)
	return s
}
