//go:build slow

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"sluice/config"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
	"sluice/standin"
)

func TestFromSetupToADeliveryThroughAProvider(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	w.Restage(standin.Options{NoApp: true})
	model := agenttest.NewModel(t, agenttest.InOrder(agenttest.Shell("echo hello > hello.txt")))
	provider := agenttest.NewProvider(t, config.Gateway, model, "acme/large")
	home := t.TempDir()
	machine := []string{"HOME=" + home, pathWithNode(t, filepath.Dir(agenttest.Real(t, "claude", model).Command[0])), "SLUICE_LISTEN=" + w.Address}

	setup, link := runSetup(t, machine, "--github-url", w.GitHub.URL)
	b := openBrowser(t, link)
	set := func(id, value string) { b.with("#"+id, "", fmt.Sprintf("it.value = %q", value)) }
	shows := func(fields string) {
		b.holds(fmt.Sprintf(`"api url project region model credentials headers key".split(" ").filter(id => document.getElementById(id).checkVisibility()).join(" ") == %q`, fields))
	}
	shows("key")
	set("provider", "vertex")
	set("credentials", "machine")
	shows("url project region model credentials")
	set("provider", "gateway")
	shows("url model headers key")
	set("url", provider.URL+"/v1")
	set("model", "acme/larg")
	set("key", agenttest.Key)
	b.click("#register", "")
	b.see("#faults", "the key is refused")
	set("key", agenttest.Key)
	set("headers", agenttest.TeamHeader+": "+agenttest.TeamToken+"\n")
	b.click("#register", "")
	b.see("#faults", "the model is not served")
	set("model", "acme/large")
	b.click("#register", "")
	b.click("#create-app", "")
	b.click("#install", "")
	expect.Equal(t, "the exit status", setup.Wait(), 0)
	stored, err := os.ReadFile(filepath.Join(home, ".local/state/sluice/server.yml"))
	expect.NoError(t, err)
	expect.Lacks(t, "the settings and the terminal", string(stored)+setup.Output(), agenttest.Secrets()...)

	rig.Run(t, machine, "serve").Await("Sluice is ready")
	delivery := w.Delivered(w.Open("Say hello", "", "sluice"))
	expect.Equal(t, "the delivery's diff", w.Files(delivery), []string{"hello.txt"})
	w.AwaitCard(delivery, "unknown")

	through := "gateway at " + provider.URL[len("http://"):]
	expect.Has(t, "the list of agents", exits(t, 0, machine, "agents"), "ready, through "+through)
	expect.Has(t, "the doctor's report", exits(t, 0, machine, "doctor"), "It starts and answers through "+through)
	report := exits(t, 1, append(slices.Clip(machine), "MODEL_HEADER_X_TEAM_TOKEN=a-revoked-token"), "doctor")
	expect.Has(t, "the report on a revoked token", report, "401", "check that "+through)
	expect.Lacks(t, "that report", report, "a-revoked-token", agenttest.Key)
}

func TestAMonthsDollarsAreNotKeptWithAProvidersUnknownPrice(t *testing.T) {
	model := agenttest.NewModel(t, agenttest.InOrder(agenttest.Shell("touch painted")))
	provider := agenttest.NewProvider(t, config.Vertex, model, "claude-sonnet-4-6", "claude-novel-1")
	w := rig.Start(t, rig.Options{Env: []string{pathWithNode(t), config.GoogleFileVar + "=" + provider.Env[config.GoogleFileVar]}, Settings: rig.Object{
		"agent": "claude", "monthlyBudget": rig.Object{"usd": 100}, "sandbox": rig.Object{"tools": []string{agenttest.Node(t)}},
		"agents": rig.Object{"claude": rig.Object{
			"command": agenttest.Real(t, "claude", model).Command, "model": "claude-sonnet-4-6",
			"provider": "vertex", "url": provider.URL, "project": agenttest.Project, "region": agenttest.Region,
		}},
	}})
	unpriced := w.Submit("queue: none\nbudget: {tokens: 100000}\ntasks: [{id: 1, model: claude-novel-1, prompt: Paint.}]")
	w.AwaitCard(w.Delivery(unpriced), "monthly budget of the server can't be measured")
	expect.Equal(t, "the model's calls", len(model.Requests()), 0)
	w.AwaitCard(w.Delivered(w.Submit("queue: none\ntasks: [{id: 1, prompt: Paint.}]")), "under $0.01")
}
