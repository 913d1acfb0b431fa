// Package agenttest has what tests need to run agents with no real model: a scripted model for
// the real programs, and a puppet that obeys its prompt.
package agenttest

import (
	"os"
	"path/filepath"
	"testing"

	"sluice/runner/agent"
)

// Key is the only key that a Model accepts.
const Key = "sk-test-0f9a7c41d2e8b635"

// Real returns the settings that run a built-in agent's real program against the model. The
// sandbox needs Node among its tools.
func Real(t testing.TB, name string, model *Model) agent.Settings {
	t.Helper()
	known, ok := agent.Lookup(name)
	if !ok {
		t.Fatalf("there is no built-in agent %q", name)
	}
	target, folder := "more-agents", "more-agents"
	if name == "claude" || name == "codex" {
		target, folder = "tools", "agents"
	}
	path := installed(t, target, folder, "node_modules", ".bin", known.Program)
	settings := agent.Settings{Name: name, Command: append([]string{path}, known.Args...), URL: model.URL(known.API), Key: Key}
	if name == "gemini" {
		settings.Model = "gemini-2.5-pro" // by default it asks a model which to use, and waits for an answer in JSON
	}
	return settings
}

// Copilot returns the settings that add Copilot CLI, which takes MCP servers only over HTTP.
func Copilot(t testing.TB, model *Model) agent.Settings {
	t.Helper()
	const start = `COPILOT_PROVIDER_BASE_URL=$ANTHROPIC_BASE_URL COPILOT_PROVIDER_API_KEY=$ANTHROPIC_API_KEY exec "$0" --acp`
	return agent.Settings{
		Name: "copilot", Command: []string{"sh", "-c", start, installed(t, "more-agents", "copilot", "node_modules", ".bin", "copilot")},
		State: []string{".copilot/session-state"}, API: agent.Anthropic, URL: model.URL(agent.Anthropic), Key: Key,
		Env: map[string]string{"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_MODEL": "claude-sonnet-4-6"},
	}
}

// Node returns the installation of a Node.js that is new enough for the real programs.
func Node(t testing.TB) string {
	t.Helper()
	node, err := filepath.EvalSymlinks(installed(t, "tools", "bin", "node"))
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(filepath.Dir(node))
}

// Commitlint returns the command that checks commits against the rules of conventional commits.
func Commitlint(t testing.TB) []string {
	t.Helper()
	modules := installed(t, "tools", "commitlint", "node_modules")
	return []string{
		installed(t, "tools", "bin", "node"), filepath.Join(modules, ".bin", "commitlint"),
		"--config", filepath.Join(modules, "@commitlint", "config-conventional", "lib", "index.js"),
	}
}

// installed returns a path under the .tools folder at the top of the checkout.
func installed(t testing.TB, target string, path ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		file := filepath.Join(dir, ".tools", filepath.Join(path...))
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	t.Fatalf(".tools/%s is missing: run `make %s`", filepath.Join(path...), target)
	return ""
}
