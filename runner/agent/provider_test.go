package agent_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"sluice/config"
	"sluice/runner/agent"
	. "sluice/runner/agent/agenttest"
	"sluice/runner/agent/gateway"
	"sluice/workflow"
)

// way is how an agent reaches one model.
type way struct {
	agent       string
	api         agent.API
	kind        config.ProviderKind
	credentials config.CredentialSource
	model       string
	served      string // the provider's name for it, if that differs
	mapped      bool   // The settings give that name.
	priced      bool
}

func (w way) String() string {
	return strings.Join(strings.Fields(fmt.Sprintln(w.agent, w.api, cmp.Or(w.kind, "vendor"), w.credentials)), "-")
}

const bedrockSonnet = "eu.anthropic.claude-sonnet-4-6"

var ways = []way{
	{agent: "claude", kind: config.Bedrock, credentials: config.FromEnvironment, model: bedrockSonnet, priced: true},
	{agent: "claude", kind: config.Bedrock, model: "claude-sonnet-4-6", served: bedrockSonnet, mapped: true, priced: true},
	{agent: "claude", kind: config.Gateway, model: "anthropic/claude-sonnet-4.6", priced: true},
	{agent: "claude", kind: config.Vertex, model: "claude-sonnet-4-5-20250929", served: "claude-sonnet-4-5@20250929", priced: true},
	{agent: "claude", kind: config.Azure, model: "claude-sonnet-4-6", served: "shop-large", mapped: true, priced: true},
	{agent: "claude", kind: config.Local, model: "qwen3-coder:30b"},
	{agent: "codex", kind: config.Gateway, model: "openai/gpt-5.5"},
	{agent: "codex", kind: config.Bedrock, credentials: config.FromEnvironment, model: "openai.gpt-5.5"},
	{agent: "codex", kind: config.Azure, model: "shop-large"},
	{agent: "codex", kind: config.Local, model: "qwen3-coder:30b"},
	{agent: "gemini", kind: config.Gateway, model: "gemini-2.5-pro"},
	{agent: "gemini", kind: config.Vertex, model: "gemini-2.5-pro"},
	{agent: "opencode", kind: config.Gateway, model: "acme/large"},
	{agent: "opencode", kind: config.Bedrock, credentials: config.FromEnvironment, model: bedrockSonnet},
	{agent: "opencode", api: agent.OpenAI, kind: config.Bedrock, model: "openai.gpt-5.5"},
	{agent: "opencode", api: agent.Gemini, kind: config.Vertex, model: "gemini-2.5-pro", priced: true},
	{agent: "opencode", api: agent.OpenAI, kind: config.Azure, model: "shop-large"},
	{agent: "opencode", kind: config.Local, model: "qwen3-coder:30b"},
}

// open starts the provider, and returns the settings that an operator would have for it.
func (w way) open(t *testing.T, model *Model) (*Provider, agent.Settings) {
	provider := NewProvider(t, w.kind, model, cmp.Or(w.served, w.model))
	file := config.Agent{API: string(w.api), URL: provider.URL, Model: w.model, Provider: config.Provider{Kind: w.kind, Credentials: w.credentials}}
	file.Provider.Region, file.Provider.Project = Region, Project
	if w.mapped {
		file.Provider.Models = map[string]string{w.model: w.served}
	}
	if w.kind == config.Gateway {
		file.URL, file.KeyEnv, file.Provider.HeadersEnv = file.URL+"/v1/", "ITS_KEY", map[string]string{TeamHeader: "TEAM"}
	}
	env := map[string]string{"ITS_KEY": Key, "TEAM": TeamToken, "AWS_BEARER_TOKEN_BEDROCK": Key, "AZURE_API_KEY": Key, "ANTHROPIC_API_KEY": "the-vendors"}
	maps.Copy(env, provider.Env)
	return provider, agent.Configured(w.agent, file, func(name string) string { return env[name] })
}

// work has the real program do a task.
func (w way) work(t *testing.T) {
	t.Parallel()
	model := NewModel(t, InOrder(Shell("echo primed > shed.txt; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline > seen.txt"), Say("Painted.")))
	provider, settings := w.open(t, model)
	settings.Command = Real(t, w.agent, model).Command
	k := newTask(t, settings)
	out := k.run(agent.Turn{Prompt: "Paint the shed."})
	equal(t, "file", k.file("shed.txt"), "primed")
	equal(t, "summary", out.Summary, "Painted.")
	same(t, provider.Refused(), nil)
	same(t, out.RefusedHosts, nil)
	equal(t, "tokens", out.Tokens, int64(len(model.Requests()))*TokensPerReply)
	equal(t, "the price is known", out.USDKnown, w.priced)
	equal(t, "there is a price", out.USD > 0, w.priced)
	if want := float64(len(model.Requests())) * (100*3 + 20*15) / 1e6; w.priced && w.agent == "claude" && math.Abs(out.USD-want) > want/10 {
		t.Errorf("it cost %v, and Sonnet's list price is %v", out.USD, want)
	}
	contains(t, k.file("seen.txt"), "HOME=")
	for _, secret := range Secrets() {
		equal(t, secret+" is visible", strings.Contains(k.file("seen.txt")+k.log.String(), secret), false)
	}
}

// The slow tests take the other ways.
func TestClaudeWorksThroughBedrock(t *testing.T) { ways[0].work(t) }

func TestEachProviderSaysWhetherItTakesTheKeyAndHasTheModel(t *testing.T) {
	for _, w := range ways {
		t.Run(w.String(), func(t *testing.T) {
			model := NewModel(t, InOrder())
			provider, settings := w.open(t, model)
			check(t, settings.CheckKey(t.Context()))
			if refused := provider.Refused(); len(refused) != 1 || !strings.HasSuffix(refused[0], "a prompt are required") {
				t.Errorf("the provider refused %q", refused)
			}

			other := settings
			other.Model = "acme.other"
			if err := other.CheckKey(t.Context()); !errors.Is(err, gateway.ErrNotServed) {
				t.Errorf("another model gave %v", err)
			}
			if w.kind == config.Vertex {
				return // It gets no token with a wrong key: see package credentials.
			}
			if w.credentials == "" {
				settings.Key = "revoked"
			} else {
				settings.Provider.Region = "us-east-1"
			}
			if err := settings.CheckKey(t.Context()); !errors.Is(err, gateway.ErrWrongKey) {
				t.Errorf("wrong credentials gave %v", err)
			}
			equal(t, "calls of the model", len(model.Requests()), 0)
		})
	}
}

func TestTheVendorsKeyGoesToNoOtherProvider(t *testing.T) {
	for _, kind := range config.ProviderKinds {
		settings := agent.Configured("claude", config.Agent{Provider: config.Provider{Kind: kind}}, func(name string) string {
			return map[string]string{"ANTHROPIC_API_KEY": Key, "ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}[name]
		})
		equal(t, "the key and the URL for "+string(kind), settings.Key+settings.URL, "")
	}
}

func TestAGuessedPriceKeepsNoBudget(t *testing.T) {
	t.Parallel()
	model := NewModel(t, func(Request) Step { return Shell("true") })
	k := newTask(t, Real(t, "claude", model))
	turn := agent.Turn{Prompt: "Paint the shed.", Model: "claude-novel-1", Allowance: workflow.Budget{USD: 5}}
	fails(t, k.try(t.Context(), turn).Err, `"claude-novel-1" has no known price`)
	equal(t, "the model worked", slices.ContainsFunc(model.Requests(), func(r Request) bool { return r.Model == turn.Model }), false)

	turn.Allowance.Tokens = 2 * TokensPerReply
	out := k.try(t.Context(), turn)
	stoppedByBudget(t, out)
	equal(t, "the price is known", out.USDKnown, false)
	contains(t, k.log.String(), "only the budget's tokens limit this turn")
}
