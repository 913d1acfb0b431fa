package setup

import (
	"fmt"
	"net/url"
	"testing"

	"sluice/config"
	"sluice/rig/expect"
	"sluice/runner/agent/agenttest"
)

// answer checks a form as the page does. Each form here has the address of a provider on loopback.
func answer(t *testing.T, form url.Values, env map[string]string) (*page, model) {
	chosen := choice{Name: form.Get("agent"), getenv: func(name string) string { return env[name] }}
	p := &page{choices: []choice{chosen}, draft: &draft{Answers: readAnswers(form)}, out: t.Output()}
	m, err := p.draft.Answers.model(chosen)
	if err != nil {
		p.faults = []string{err.Error()}
	} else {
		p.tryKey(t.Context(), m)
	}
	return p, m
}

func TestEachProviderIsTriedAndKeepsOnlyItsOwnAnswers(t *testing.T) {
	const name = "acme.large"
	for _, c := range []struct {
		kind        config.ProviderKind
		credentials string
		variables   int
		want        config.Provider
	}{
		{config.Gateway, "machine", 2, config.Provider{HeadersEnv: map[string]string{agenttest.TeamHeader: "MODEL_HEADER_X_TEAM_TOKEN"}}},
		{config.Bedrock, "key", 1, config.Provider{Region: agenttest.Region, Credentials: config.FromKey}},
		{config.Bedrock, "environment", 3, config.Provider{Region: agenttest.Region, Credentials: config.FromEnvironment}},
		{config.Vertex, "environment", 1, config.Provider{Region: agenttest.Region, Project: agenttest.Project, Credentials: config.FromEnvironment}},
		{config.Azure, "key", 1, config.Provider{Credentials: config.FromKey}},
		{config.Local, "key", 0, config.Provider{}},
	} {
		provider := agenttest.NewProvider(t, c.kind, agenttest.NewModel(t, agenttest.InOrder()), name)
		form := url.Values{
			"agent": {"claude"}, "provider": {string(c.kind)}, "credentials": {c.credentials}, "url": {" " + provider.URL + "/ "}, "model": {name + "\u00a0"},
			"region": {"EU-West-1"}, "project": {agenttest.Project}, "api": {"gemini"}, "headers": {"\r\n" + agenttest.TeamHeader + " :  " + agenttest.TeamToken + "\r\n"},
		}
		if c.kind != config.Local {
			form.Set("key", agenttest.Key)
		}
		p, m := answer(t, form, provider.Env)
		c.want.Kind = c.kind
		expect.Equal(t, "the faults", p.faults, nil)
		expect.Has(t, "what the provider said", fmt.Sprint(provider.Refused()), "a prompt are required")
		expect.Equal(t, "the settings", fmt.Sprint(m.entry.Provider), fmt.Sprint(c.want))
		expect.Equal(t, fmt.Sprint("the number of ", m.variables), len(m.variables), c.variables)

		form.Set("model", "acme.other")
		p, _ = answer(t, form, provider.Env)
		expect.Has(t, "the faults for another model", fmt.Sprint(p.faults), "the model's name", "404")
	}
}

func TestAWrongHeaderIsNotShownAgain(t *testing.T) {
	provider := agenttest.NewProvider(t, config.Gateway, agenttest.NewModel(t, agenttest.InOrder()))
	for headers, want := range map[string]string{
		"hunter2-token": "write each header", `X-A: "hunter2"`: "without quotes", "X-A: hunter2\nx-a: 1": "once", "X-A: hunter2": "the key is refused",
	} {
		p, _ := answer(t, url.Values{"agent": {"codex"}, "provider": {"gateway"}, "url": {provider.URL}, "headers": {headers}}, nil)
		expect.Has(t, "the faults", fmt.Sprint(p.faults), want)
		expect.Lacks(t, "the page", fmt.Sprint(p.faults, p.questions()), "hunter2")
	}
}

func TestASecretIsKeptOnlyForTheSameServer(t *testing.T) {
	at := func(address string) answers {
		return answers{Agent: "claude", modelAnswers: modelAnswers{Provider: config.Gateway, URL: address}}
	}
	first := at("https://a.example")
	expect.Equal(t, "for the same, another and the vendor",
		[]bool{first.sameServer(first), first.sameServer(at("https://b.example")), first.sameServer(answers{Agent: "claude"})}, []bool{true, false, false})
}
