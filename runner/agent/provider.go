package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice/config"
	"sluice/runner/agent/gateway"
)

// Configured returns the settings of an agent, from its part of the server's file and from the environment.
func Configured(name string, file config.Agent, getenv func(string) string) Settings {
	s := Settings{
		Name: name, Command: file.Command, State: file.State, Env: file.Env,
		API: API(file.API), URL: file.URL, Model: file.Model, Provider: file.Provider, Getenv: getenv,
	}
	keyVar, urlVar := Variables(name, file)
	s.Key, s.URL = getenv(keyVar), cmp.Or(s.URL, getenv(urlVar))
	return s
}

// Variables names those that an agent's key and its model's URL are read from. Each is empty if there is none.
func Variables(name string, file config.Agent) (keyVar, urlVar string) {
	api := Settings{Name: name, API: API(file.API), Provider: file.Provider}.api()
	if file.Provider.Kind != config.Vendor {
		return cmp.Or(file.KeyEnv, gateway.KeyVar(file.Provider, api)), ""
	}
	if style, ok := api.Style(); ok && profiles[name].builtIn() {
		keyVar, urlVar = style.KeyVar, style.URLVar
	}
	return cmp.Or(file.KeyEnv, keyVar), urlVar
}

// api is the one that the operator has named, or else the agent's usual one for its provider.
func (s Settings) api() API {
	apis := profiles[s.Name].apis
	switch api := API(strings.ToLower(strings.TrimSpace(string(s.API)))); {
	case api != "" || len(apis) == 0:
		return api
	case s.Provider.Kind == config.Local && slices.Contains(apis, OpenAI):
		return OpenAI
	}
	return apis[0]
}

// speaksChat reports whether the agent is set to OpenAI's Chat Completions, which every local server has, and not to Responses.
func (s Settings) speaksChat() bool {
	return s.Provider.Kind == config.Local && s.api() == OpenAI && !profiles[s.Name].needsResponses
}

// OpenProvider checks what the settings say of the model. It returns nil for an agent that needs none from Sluice.
func (s Settings) OpenProvider() (*gateway.Provider, error) {
	api, apis := s.api(), profiles[s.Name].apis
	if api == "" && strings.TrimSpace(s.Key) == "" && s.URL == "" && s.Provider.Kind == config.Vendor {
		return nil, nil
	}
	if len(apis) == 0 {
		apis = everyAPI
	}
	if !slices.Contains(apis, api) {
		return nil, fmt.Errorf("its api is %q: set it to one of %v", api, apis)
	}
	return gateway.NewProvider(gateway.Settings{
		Provider: s.Provider, API: api, URL: s.URL, Key: s.Key, Model: s.sentName(s.Model), Getenv: s.Getenv, Keyring: s.Keyring,
	})
}

// CheckKey asks the agent's provider whether it takes the credentials: see [gateway.Provider.CheckKey].
func (s Settings) CheckKey(ctx context.Context) error {
	provider, err := s.OpenProvider()
	if provider == nil {
		return err
	}
	return provider.CheckKey(ctx, s.speaksChat())
}

// Provider names who serves the agent's model. It is empty for the vendor, and for an agent that needs no model.
func (a *Agent) Provider() string {
	if a.settings.Provider.Kind == config.Vendor {
		return ""
	}
	return a.provider.String()
}

// sentName is a model's name as the agent sends it. OpenCode's own provider may stand before a name, and is not sent.
// At a gateway, such a prefix is part of the name.
func (s Settings) sentName(model string) string {
	if s.Name != "opencode" || s.Provider.Kind != config.Vendor {
		return model
	}
	return strings.TrimPrefix(model, openCodeProviders[s.api()].name+"/")
}

// namedModels lists the models that the task or the operator has chosen.
func (r *run) namedModels() []string {
	models := slices.AppendSeq([]string{r.settings.sentName(r.turn.Model), r.settings.Model}, maps.Keys(r.settings.Provider.Models))
	for name, value := range r.settings.Env {
		if strings.HasSuffix(name, "MODEL") {
			models = append(models, value)
		}
	}
	return models
}

// sideModel takes the side requests for which an agent has a fixed model, which a provider may lack. Claude Code is
// told instead, so that it prices the model that it gets. Gemini CLI's requests are tuned to each model.
func (r *run) sideModel() string {
	if r.settings.Provider.Kind == config.Vendor || r.profile.reportsPrices || r.settings.Name == "gemini" {
		return ""
	}
	return r.turn.Model
}
