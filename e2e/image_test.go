//go:build slow

package e2e

import (
	"path/filepath"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
	. "sluice/runner/image/imagetest"
)

func TestClaudeCodeInAnImage(t *testing.T) { workInImage(t, "claude") }
func TestCodexInAnImage(t *testing.T)      { workInImage(t, "codex") }

// workInImage runs a real program in an image that has no Node, and whose own settings for it would stop it.
func workInImage(t *testing.T, name string) {
	model, registry := agenttest.NewModel(t, agenttest.InOrder()), NewRegistry(t, nil)
	program := agenttest.Real(t, name, model)
	image := registry.Push("tools", Image(t, []string{"PATH=/opt/shed/bin:/bin", "COLOUR=red", "CODEX_HOME=/root", "CLAUDE_CONFIG_DIR=/root"},
		Programs(t, "sh", "bash", "git", "cat", "env"), Libraries(t, filepath.Join(agenttest.Node(t), "bin", "node")), Layer{
			SystemLibrary(t, "librt.so.1"), // for Claude Code's own program
			File("opt/shed/bin/shed-tool", "#!/bin/sh\necho \"$COLOUR shed\""),
			File("etc/claude-code/managed-settings.json", `{"permissions": {"deny": ["Bash"]}}`),
		}))
	settings := rig.Object{"command": program.Command, "url": program.URL, "keyEnv": "MODEL_KEY"}
	if program.Model != "" {
		settings["model"] = program.Model
	}
	w := rig.Start(t, rig.Options{NoRace: true, Env: []string{"MODEL_KEY=" + agenttest.Key}, Files: rig.Files{".github/sluice.yml": "image: " + image + `
setup: echo SEEN=setup >> "$SLUICE_ENV"`,
	}, Settings: rig.Object{
		"agent": name, "agents": rig.Object{name: settings},
		"sandbox": rig.Object{"tools": []string{agenttest.Node(t)}, "privateHosts": []string{registry.Host}},
	}})
	model.Play(agenttest.InOrder(agenttest.Shell(`{ shed-tool; echo $SEEN; command -v node || echo no node; } > shed.txt`),
		agenttest.Tool("describe_change", `{"commit_message": "feat: paint it", "body": "It was bare."}`), agenttest.Say("It is painted.")))
	issue := w.Submit("tasks: [{id: 1, prompt: Paint the shed.}]")
	delivery := w.Delivered(issue)
	expect.Equal(t, "what its command saw", w.Clone().Show(rig.IntegrationBranch(issue), "shed.txt"), "red shed\nsetup\nno node")
	expect.Equal(t, "the title that it gave through Sluice's tools", w.Get("/pulls/%d", delivery).Get("title").Str, "feat: paint it")
}
