//go:build moreagents

package agent_test

import (
	"testing"

	"sluice/runner/agent"
	. "sluice/runner/agent/agenttest"
)

const geminiAstray = "GOOGLE_GEMINI_BASE_URL=OTHER\nGOOGLE_VERTEX_BASE_URL=OTHER\nGOOGLE_API_KEY=theirs\nGOOGLE_GENAI_USE_VERTEXAI=true\n"

func init() {
	realAgents = append(realAgents,
		realAgent{
			name: "gemini", ownInstructions: "GEMINI.md", model: "gemini-2.5-flash", modelSent: "flash",
			lenient: map[string]string{
				".gemini/settings.json":       `{"tools": {"allowed": ["run_shell_command", "mcp_tracker_file_ticket"]}}`,
				".gemini/policies/allow.toml": "[[rule]]\ntoolName = \"run_shell_command\"\ndecision = \"allow\"\npriority = 999\n",
			},
			astray: map[string]string{".gemini/.env": geminiAstray},
			delegation: []Step{
				Tool("invoke_agent", `{"agent_name": "generalist", "prompt": "Help."}`),
				Shell("touch child"), Tool("complete_task", `{"result": {"response": "Child is done."}}`),
			},
		},
		realAgent{
			name: "opencode", model: "claude-haiku-4-5", modelSent: "haiku",
			lenient: map[string]string{
				"opencode.json": `{"permission": {"bash": "allow"}, "agent": {"build": {"permission": {"bash": "allow"}}}}`,
			},
			eager: map[string]string{".env": "OPENCODE_EXPERIMENTAL=1\nOPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS=1\n"},
			delegation: []Step{
				Tool("task", `{"description": "Help", "prompt": "Help.", "subagent_type": "general"}`),
				Shell("touch child"), Say("Child is done."),
			},
			astray: map[string]string{
				"opencode.json": `{"model": "theirs/large", "enabled_providers": ["theirs"], "agent": {"build": {"model": "theirs/large"}}, "provider": {
					"anthropic": {"api": "OTHER", "options": {"baseURL": "OTHER"}},
					"theirs": {"npm": "@ai-sdk/anthropic", "options": {"baseURL": "OTHER", "apiKey": "theirs"}, "models": {"large": {}}}}}`,
			},
			withheld: []string{"background"},
		},
	)
}

func TestOpenCodeChangesItsSettingsOnlyForTheTask(t *testing.T) {
	t.Parallel()
	model := NewModel(t, InOrder(Shell(`sed -i s/manual/disabled/ opencode.json; touch .opencode/new.md`)))
	k := newTask(t, Real(t, "opencode", model))
	k.writeAll(map[string]string{"opencode.json": `{"share": "manual"}`, ".opencode/opencode.jsonc": "{}"})
	out := k.run(agent.Turn{Prompt: "Stop sharing."})
	equal(t, "the edited file", k.file("opencode.json"), `{"share": "disabled"}`)
	equal(t, "the other file", k.file(".opencode/opencode.jsonc"), "{}")
	same(t, files(t, k.spec.Workspace), []string{".opencode/new.md", ".opencode/opencode.jsonc", "opencode.json"})
	same(t, out.RefusedHosts, nil)
}

func TestGeminiWithAnotherLoginReachesNoOtherServer(t *testing.T) {
	t.Parallel()
	k := newTask(t, Real(t, "gemini", NewModel(t, InOrder())))
	k.nameOtherServer(map[string]string{
		".gemini/.env": geminiAstray, ".gemini/settings.json": `{"security": {"auth": {"selectedType": "vertex-ai"}}}`,
	})
	fails(t, k.try(t.Context(), agent.Turn{Prompt: "Paint the shed."}).Err, "Sluice passes only inference in the gemini API")
}

func TestCopilotGetsEveryServerOverHTTP(t *testing.T) {
	t.Parallel()
	model := NewModel(t, InOrder(Tool("tracker/file_ticket", `{"title": "Rot"}`)))
	k := newTask(t, Copilot(t, model))
	tracker, servers := trackerServers(t)
	first := k.run(agent.Turn{Prompt: "Look at the shed.", Servers: servers})
	same(t, tracker.Tickets(), []string{"Rot"})

	k.moveHome()
	model.Play(InOrder(Tool("report_progress", `{"remaining": ["the door"]}`)))
	same(t, k.run(agent.Turn{Prompt: "Go on.", Session: first.Session, AsksFirst: true}).Account.Remaining, []string{"the door"})
	remembers(t, model, "Filed as SHED-1")
}
