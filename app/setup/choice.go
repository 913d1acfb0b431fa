package setup

import (
	"cmp"
	"strings"

	"sluice/config"
	"sluice/runner/agent"
)

// choice is an agent that may be the default.
type choice struct {
	Name   string
	KeyVar string // for its vendor, or as the settings say; empty if it takes no key

	own       config.Agent
	described bool // The settings have an entry for it.
	getenv    func(string) string
}

// choices lists the agents. stored holds the variables of a secrets.env that is there already.
func choices(settings config.Server, stored map[string]string) (all []choice) {
	get := func(name string) string { return cmp.Or(strings.TrimSpace(settings.Getenv(name)), stored[name]) }
	for _, name := range (config.Defaults{Agents: settings.Agents}).AgentNames() {
		c := choice{Name: name, getenv: get}
		c.own, c.described = settings.Agents[name]
		c.KeyVar, _ = agent.Variables(name, c.own)
		all = append(all, c)
	}
	return all
}
