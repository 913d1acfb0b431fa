package app

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"sluice/app/demo"
	"sluice/config"
	"sluice/runner/agent"
	"sluice/runner/agent/scripted"
)

const scriptedAgentUse = "scripted-agent"

// openAgents returns the look-up of this server's agents. The default one, and those that the
// operator has set up, must be able to run. Another is checked when a task asks for it.
func openAgents(settings config.Server) (func(name string) (*agent.Agent, error), error) {
	find := func(name string) (*agent.Agent, error) {
		own, err := agentSettings(name, settings.Agents[name])
		if err != nil {
			return nil, err
		}
		return agent.New(own)
	}
	names := append(slices.Collect(maps.Keys(settings.Agents)), settings.Agent)
	slices.Sort(names)
	var missing error
	for _, name := range slices.Compact(names) {
		_, err := find(name)
		missing = errors.Join(missing, err)
	}
	return find, missing
}

// agentSettings completes what the settings file says of an agent from the environment.
func agentSettings(name string, file config.Agent) (agent.Settings, error) {
	s := agent.Settings{
		Name: name, Command: file.Command, State: file.State, Env: file.Env, API: agent.API(file.API), URL: file.URL, Model: file.Model,
	}
	for _, known := range agent.Builtin() {
		if known.Name == name {
			s.Key, s.URL = os.Getenv(known.KeyVar), cmp.Or(s.URL, os.Getenv(known.URLVar))
		}
	}
	if file.KeyEnv != "" {
		if s.Key = os.Getenv(file.KeyEnv); s.Key == "" {
			return s, fmt.Errorf("agent %s has no key: set %s", name, file.KeyEnv)
		}
	}
	if name == config.ScriptedAgent && s.Command == nil {
		self, err := os.Executable()
		s.Command, s.State = []string{self, scriptedAgentUse}, []string{scripted.State}
		return s, err
	}
	return s, nil
}

// scriptedAgentCommand is how the sandbox starts the demo's agent.
func scriptedAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use: scriptedAgentUse, Hidden: true, Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { scripted.Serve(os.Stdin, os.Stdout, demo.Play) },
	}
}
