package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/config"
	"sluice/runner/agent"
	"sluice/runner/agent/gateway"
	"sluice/textutil"
)

// modelAnswers say who serves the agent's model. They are empty for its vendor, or for what the settings say already.
type modelAnswers struct {
	Provider    config.ProviderKind     `json:"provider,omitempty"`
	API         string                  `json:"api,omitempty"`
	URL         string                  `json:"url,omitempty"`
	Region      string                  `json:"region,omitempty"`
	Project     string                  `json:"project,omitempty"`
	Model       string                  `json:"model,omitempty"`
	Credentials config.CredentialSource `json:"credentials,omitempty"`
	Headers     string                  `json:"headers,omitempty"` // a line for each, as NAME: VALUE
}

// gatewayKeyVar holds the key of a provider that has no usual variable for it.
const gatewayKeyVar = "MODEL_API_KEY"

// asks reports whether the page shows a field for a kind of provider. A browser also sends those that are hidden.
func asks(kind config.ProviderKind, field string) bool {
	switch field {
	case "headers":
		return kind == config.Gateway
	case "url", "model", "api":
		return kind != config.Vendor
	}
	return kind.Takes(field)
}

func readModelAnswers(form url.Values, agentName string) modelAnswers {
	kind := config.ProviderKind(form.Get("provider"))
	get := func(name string) string {
		if !asks(kind, name) {
			return ""
		}
		return strings.TrimFunc(form.Get(name), textutil.IsSpace)
	}
	m := modelAnswers{
		Provider: kind, URL: get("url"), Region: strings.ToLower(get("region")), Project: get("project"), Model: get("model"),
		Credentials: config.CredentialSource(get("credentials")), Headers: get("headers"),
	}
	if agentName == agentWithEveryAPI {
		m.API = get("api")
	}
	return m
}

// agentWithEveryAPI is the one built-in agent that has a choice of API.
const agentWithEveryAPI = "opencode"

var notInVariable = regexp.MustCompile(`\W`)

// model is an agent's way to its model as it would be stored.
type model struct {
	entry     config.Agent
	keyVar    string            // empty if it takes no key
	variables map[string]string // so that `sluice serve` also gets what only this shell's environment had
	settings  agent.Settings
}

// model combines the answers with the settings and the environment.
func (a answers) model(chosen choice) (model, error) {
	m := model{entry: chosen.own, variables: map[string]string{}}
	if a.Provider != config.Vendor {
		if err := a.describe(&m, chosen); err != nil {
			return m, err
		}
	}
	var urlVar string
	m.keyVar, urlVar = agent.Variables(chosen.Name, m.entry)
	for _, variable := range append(gateway.CloudVars(m.entry.Provider), m.keyVar, urlVar) {
		if value := chosen.getenv(variable); value != "" {
			m.variables[variable] = value
		}
	}
	if a.Key != "" && m.keyVar != "" {
		m.variables[m.keyVar] = a.Key
	}
	m.settings = agent.Configured(chosen.Name, m.entry, func(name string) string { return cmp.Or(m.variables[name], chosen.getenv(name)) })
	return m, nil
}

// describe makes an agent's entry in the settings from the answers.
func (a answers) describe(m *model, chosen choice) error {
	sources := []config.CredentialSource{"", config.FromKey, config.FromEnvironment, config.FromMachine}
	switch {
	case !slices.Contains(config.ProviderKinds, a.Provider) || !slices.Contains(sources, a.Credentials):
		return errors.New("choose one of the providers, and one of the sources of credentials")
	case chosen.described:
		return errors.New("--config describes it, and would win over these answers: set its `provider` there, and choose the first provider here")
	case len(a.Model) > 1000 || strings.ContainsFunc(a.Model+a.URL, textutil.IsSpace):
		return errors.New("the model's name or its address has a space in it, or is too long")
	}
	m.entry = config.Agent{API: a.API, URL: a.URL, Model: a.Model, Provider: config.Provider{
		Kind: a.Provider, Region: a.Region, Project: a.Project, Credentials: a.Credentials, HeadersEnv: map[string]string{},
	}}
	for line := range strings.Lines(textutil.Clean(a.Headers)) {
		name, value, _ := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		variable := "MODEL_HEADER_" + strings.ToUpper(notInVariable.ReplaceAllString(name, "_"))
		switch {
		case strings.TrimSpace(line) == "":
			continue
		case value == "" || strings.Trim(value, `"'`) != value || m.variables[variable] != "":
			return errors.New("write each header once, on a line of its own and without quotes, like X-Api-Token: 4f1c9a")
		}
		m.entry.Provider.HeadersEnv[name], m.variables[variable] = variable, value
	}
	keyless := a.Provider == config.Local || a.Headers != ""
	if !a.Provider.Takes("credentials") && (a.Key != "" || !keyless) {
		m.entry.KeyEnv = gatewayKeyVar
	}
	return nil
}

// keyFault says what is wrong with the key, as far as that shows without asking the model.
func (a answers) keyFault(m model) string {
	switch {
	case m.keyVar != "" && m.settings.Key == "":
		return fmt.Sprintf("The agent %s needs its model's API key (%s).", a.Agent, m.keyVar)
	case m.keyVar == "" && a.Key != "":
		return "This agent takes no key from Sluice with these answers: leave the key empty."
	case a.Key != "" && !modelKey.MatchString(a.Key):
		return "The key has a space or a quote in it: paste only the key."
	}
	return ""
}

// checkKey asks the model whether it takes the credentials. The limit leaves a cloud's SDK the time to say that it has none.
func (m model) checkKey(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return m.settings.CheckKey(ctx)
}

// sameServer reports whether secrets that were given with the other answers may be kept for these.
func (a answers) sameServer(other answers) bool {
	return a.Agent == other.Agent && a.Provider == other.Provider && a.Credentials == other.Credentials &&
		(a.Provider == config.Vendor || a.URL == other.URL)
}
