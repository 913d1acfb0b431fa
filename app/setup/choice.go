package setup

import (
	"cmp"
	"context"
	"strings"
	"time"

	"sluice/config"
	"sluice/runner/agent"
)

// choice is an agent that may be the default.
type choice struct {
	Name           string
	KeyVar, URLVar string // empty if it takes no key, or has no such variable

	key, url string // what those variables hold already
	api      agent.API
	ownURL   string // from the settings, which win over url
}

// choices lists the agents. stored holds the variables of a secrets.env that is there already.
func choices(settings config.Server, stored map[string]string) (all []choice) {
	get := func(name string) string { return cmp.Or(strings.TrimSpace(settings.Getenv(name)), stored[name]) }
	for _, name := range (config.Defaults{Agents: settings.Agents}).AgentNames() {
		known, _ := agent.Lookup(name)
		own := settings.Agents[name]
		c := choice{Name: name, KeyVar: cmp.Or(own.KeyEnv, known.KeyVar), URLVar: known.URLVar, api: cmp.Or(agent.API(own.API), known.API), ownURL: own.URL}
		c.key, c.url = get(c.KeyVar), get(c.URLVar)
		all = append(all, c)
	}
	return all
}

// checkKey asks the agent's model whether it takes the key that was typed, or else the one that is set.
func (c choice) checkKey(ctx context.Context, typed string) error {
	style, ok := c.api.Style()
	if !ok || c.KeyVar == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return style.CheckKey(ctx, cmp.Or(c.ownURL, c.url, style.DefaultURL), cmp.Or(typed, c.key))
}

// variables are those to store, so that `sluice serve` also gets what only this shell's environment had.
func (c choice) variables(typedKey string) map[string]string {
	variables := map[string]string{}
	if c.KeyVar != "" {
		variables[c.KeyVar] = cmp.Or(typedKey, c.key)
	}
	if c.url != "" {
		variables[c.URLVar] = c.url
	}
	return variables
}
