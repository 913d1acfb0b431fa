package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
)

const houseRule = "Sheds are painted from the top down."

// realAgentSettings put a scripted model behind a real program.
func realAgentSettings(t *testing.T, name string, model *agenttest.Model) rig.Object {
	program := agenttest.Real(t, name, model)
	settings := rig.Object{"command": program.Command, "url": program.URL, "keyEnv": "MODEL_KEY"}
	if program.Model != "" {
		settings["model"] = program.Model
	}
	return settings
}

// realAgentWorld has a real program as its default agent.
func realAgentWorld(t *testing.T, name, key string) (*rig.World, *agenttest.Model) {
	model := agenttest.NewModel(t, agenttest.InOrder())
	settings := realAgentSettings(t, name, model)
	return rig.Start(t, rig.Options{NoRace: true, Files: rig.Files{"AGENTS.md": houseRule}, Env: []string{"MODEL_KEY=" + key}, Settings: rig.Object{
		"agent": name, "agents": rig.Object{name: settings}, "sandbox": rig.Object{"tools": []string{agenttest.Node(t)}},
	}}), model
}

func modelWasSent(t *testing.T, model *agenttest.Model, want bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		expect.Equal(t, "whether the model's last request has "+text, model.Last().Has(text), want)
	}
}

func TestClaudeCode(t *testing.T) { steerRealAgent(t, "claude") }
func TestCodex(t *testing.T)      { steerRealAgent(t, "codex") }

func steerRealAgent(t *testing.T, name string) {
	const (
		prompt = "Paint the shed."
		first  = "Make it \"green\", not $RED."
		second = "Start again, in blue."
	)
	w, model := realAgentWorld(t, name, "sk-revoked")
	w.MainRepo().SetPrivate(true)
	git, shed := w.Clone(), rig.PNG(7, 7)
	issue := w.Open("The shed", "![It is bare]("+w.Attach(shed)+")\n\n"+rig.YAMLBlock(
		"tasks: [{id: 1, prompt: "+prompt+", autoAccepted: none}, {id: 2, run: cp shed.txt copy.txt, dependencies: [1]}]"), "sluice")
	pull := w.Pull(issue, 1)
	branch := w.Get("/pulls/%d", pull).Get("head.ref").Str

	held := w.AwaitCheck(pull, "On hold: agent-failed")
	expect.Equal(t, "the conclusion for a refused key", held.Conclusion, "failure")
	expect.Lacks(t, "what is shown of a refused key", w.AwaitComment(pull, "agent-failed", "401").Body+w.Log(held), "sk-revoked")
	w.App.Stop()
	w.Serve("MODEL_KEY=" + agenttest.Key)

	model.Play(agenttest.InOrder(agenttest.Shell("echo red > shed.txt; env > env.txt; echo coat-$((40+2))"), agenttest.Say("It is red now.")))
	w.Command(pull, "/continue")
	gate := w.AwaitCheck(pull, "Review needed")
	w.AwaitComment(pull, "It is red now.")
	modelWasSent(t, model, true, base64.StdEncoding.EncodeToString(shed), `It runs: "cp shed.txt copy.txt"`, "You can reach no host")
	expect.Equal(t, "how often the model gets AGENTS.md", strings.Count(model.Last().Body, houseRule), 1)
	expect.Equal(t, "the first round's diff", w.Files(pull), []string{"env.txt", "shed.txt"})
	expect.Lacks(t, "the agent's environment", git.Show(branch, "env.txt"), agenttest.Key, w.GitHub.WebhookSecret, "PRIVATE KEY")

	model.Play(agenttest.InOrder(agenttest.Shell("echo green >> shed.txt"), agenttest.Say("It is green now.")))
	w.Command(pull, "/request-changes "+first)
	gate = w.AwaitNewCheck(pull, gate, "Review needed")
	modelWasSent(t, model, true, prompt, "coat-42", "It is red now.", first)
	expect.Equal(t, "the second round's work", git.Show(branch, "shed.txt"), "red\ngreen")

	model.Play(agenttest.InOrder(agenttest.Shell("echo blue >> shed.txt"),
		agenttest.Tool("describe_change", `{"commit_message": "feat: paint it blue", "body": "It was bare."}`), agenttest.Say("It is blue now.")))
	w.Command(pull, "/rework "+second)
	w.AwaitComment(pull, "It is blue now.")
	w.AwaitNewCheck(pull, gate, "Review needed")
	modelWasSent(t, model, true, prompt, first, second)
	modelWasSent(t, model, false, "coat-42", "It is red now.", "It is green now.")
	modelWasSent(t, model, false, "Co-Authored-By", "Generated with")
	expect.Equal(t, "the reworked diff", w.Files(pull), []string{"shed.txt"})
	expect.Equal(t, "the snapshot", git.Show(strings.Join(git.Branches("sluice/1/snapshots/"), " "), "shed.txt"), "red\ngreen")

	w.Command(pull, "/accept")
	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery's title", w.Get("/pulls/%d", delivery).Get("title").Str, "feat: paint it blue")
	expect.Has(t, "the delivery's body", w.Card(delivery), "-->\n\nIt was bare.")
	expect.Equal(t, "what went downstream", git.Show(rig.IntegrationBranch(issue), "copy.txt"), "blue")
}
