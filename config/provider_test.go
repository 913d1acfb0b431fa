package config

import (
	"strings"
	"testing"
)

func TestAProviderIsStoredAndReadBack(t *testing.T) {
	entry := Agent{API: "openai", URL: "https://models.example.com/v1", KeyEnv: "KEY", Model: "acme/large", Meters: Meters{Tokens: true},
		Provider: Provider{Kind: Gateway, HeadersEnv: map[string]string{"X-Team": "TEAM"}}}
	const token = `a "b" #c=d`
	data, _ := storedIn(t, Setup{AppID: 7, Agent: "opencode", Model: &entry, Variables: map[string]string{"TEAM": token}})
	s := mustLoad(t, "agents: {claude: {provider: Vertex, region: EU, project: acme, credentials: Machine, models: {a: b}}}", data)
	equal(t, entry, s.Agents["opencode"])
	equal(t, token, s.Getenv("TEAM"))
	equal(t, Provider{Kind: Vertex, Region: "eu", Project: "acme", Credentials: FromMachine, Models: map[string]string{"a": "b"}}, s.Agents["claude"].Provider)
}

func TestAProvidersWrongFieldsAreNamed(t *testing.T) {
	for fields, want := range map[string]string{
		"provider: bedrok":                     "`bedrock`",
		"region: eu-west-1":                    "without `provider`",
		"provider: azure, project: acme":       "with `provider: azure`",
		"provider: local, credentials: key":    "with `provider: local`",
		"provider: azure, credentials: role":   "`machine`",
		"headers: {X-Team: }":                  "needs a value",
		"headersEnv: {X-Team: Bearer hunter2}": "variable",
	} {
		_, err := LoadServer(writeFile(t, "server.yml", "agents: {claude: {"+fields+"}}"), nil)
		mentions(t, err, want)
	}
}

func TestOnlyAKnownPriceKeepsABudgetInDollars(t *testing.T) {
	for _, c := range []struct {
		kind        ProviderKind
		own, chosen string
		priced      bool
	}{
		{Vendor, "", "", true},
		{Vendor, "", "Opus[1m]", true},
		{Vendor, "", "claude-sonnet-4-20250514", true},
		{Vendor, "", "claude-sonnet-9", false},
		{Bedrock, "eu.anthropic.claude-haiku-4-5-20251001-v1:0", "", true},
		{Bedrock, "arn:aws:bedrock:eu-west-1:1:application-inference-profile/a1", "", false},
		{Vertex, "claude-sonnet-4-5@20250929", "", true},
		{Azure, "shop-large", "", false},
		{Azure, "shop-large", "claude-sonnet-4-6", true},
		{Gateway, "claude-sonnet-4-6", "acme/large", false},
		{Local, "claude-sonnet-4-6", "", false},
	} {
		task := "prompt: a, budget: {usd: 5}"
		if c.chosen != "" {
			task += `, model: "` + c.chosen + `"`
		}
		submission := issue(fenced(oneTask(task)))
		submission.Operator.Agents = map[string]Agent{"claude": {Model: c.own, Provider: Provider{Kind: c.kind}}}
		faults := ReadWorkflow(submission).Faults
		if c.priced != (len(faults) == 0) || !c.priced && !strings.Contains(faults[0].Message, "knows no price") {
			t.Errorf("%+v gives %+v", c, faults)
		}
	}
}
