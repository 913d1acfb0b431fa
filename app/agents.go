package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"sluice/app/demo"
	"sluice/app/install"
	"sluice/config"
	"sluice/runner/agent"
	"sluice/runner/agent/gateway/credentials"
	"sluice/runner/agent/scripted"
)

const scriptedAgentUse = "scripted-agent"

// openAgents returns a function that finds this server's agents. The default one, and those that the
// operator has set up, must be able to run. Another is checked when a task asks for it.
func openAgents(settings config.Server, keyring *credentials.Keyring) (func(name string) (*agent.Agent, error), error) {
	find := agentFinder(settings, keyring)
	var missing error
	for _, name := range requiredAgents(settings) {
		_, err := find(name)
		missing = errors.Join(missing, err)
	}
	return find, missing
}

func requiredAgents(settings config.Server) []string {
	names := append(slices.Collect(maps.Keys(settings.Agents)), settings.Agent)
	slices.Sort(names)
	return slices.Compact(names)
}

func agentFinder(settings config.Server, keyring *credentials.Keyring) func(name string) (*agent.Agent, error) {
	return func(name string) (*agent.Agent, error) {
		own, err := agentSettings(settings, name)
		if err != nil {
			return nil, err
		}
		own.Keyring = keyring
		return agent.New(own)
	}
}

// agentSettings completes what the settings file says of an agent from the environment.
func agentSettings(settings config.Server, name string) (agent.Settings, error) {
	file := settings.Agents[name]
	s := agent.Configured(name, file, settings.Getenv)
	if file.KeyEnv != "" && s.Key == "" {
		return s, fmt.Errorf("agent %s has no key: set %s", name, file.KeyEnv)
	}
	switch builtIn, ok := install.Lookup(name); {
	case s.Command != nil:
	case ok:
		if s.Command = builtIn.Command(settings.AgentsDir); s.Command == nil {
			return s, fmt.Errorf("agent %s is not installed: run `sluice agents install %[1]s`", name)
		}
	case name == config.ScriptedAgent:
		self, err := os.Executable()
		s.Command, s.State = []string{self, scriptedAgentUse}, []string{scripted.State}
		return s, err
	}
	return s, nil
}

func agentsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "agents", Aliases: []string{"agent"}, Short: "List the agents, or install one", Args: cobra.NoArgs}
	list := &cobra.Command{Use: "list", Short: "List the agents, and what each lacks", Args: cobra.NoArgs}
	for _, c := range []*cobra.Command{cmd, list} {
		withSettings(c, func(settings config.Server, _ []string) error { return listAgents(settings, c.OutOrStdout()) })
	}
	get := &cobra.Command{
		Use:   "install NAME...",
		Short: "Install the tested version of a built-in agent",
		Long: fmt.Sprintf(`Install the tested version of %s, with npm, where sluice serve finds it.
It needs Node.js %d or later.`, strings.Join(install.Names(), ", "), install.OldestNode),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("name one of %s: sluice agents install NAME", strings.Join(install.Names(), ", "))
			}
			return nil
		},
	}
	withSettings(get, func(settings config.Server, names []string) (err error) {
		for _, name := range names {
			err = errors.Join(err, installAgent(get.Context(), settings, name, get.OutOrStdout()))
		}
		return err
	})
	cmd.AddCommand(list, get)
	return cmd
}

func listAgents(settings config.Server, out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "AGENT\tTESTED\tSTATE")
	for _, name := range settings.Operator().AgentNames() {
		version, state := "-", "ready"
		if builtIn, ok := install.Lookup(name); ok {
			version = builtIn.Version()
		}
		if found, err := agentFinder(settings, nil)(name); err != nil {
			state = strings.ReplaceAll(strings.TrimLeft(strings.TrimPrefix(err.Error(), "agent "+name), ": "), "\n", "; ")
		} else if provider := found.Provider(); provider != "" {
			state += ", through " + provider
		}
		if name == settings.Agent {
			name += " (default)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", name, version, state)
	}
	return table.Flush()
}

func installAgent(ctx context.Context, settings config.Server, name string, out io.Writer) error {
	builtIn, ok := install.Lookup(name)
	if !ok {
		return fmt.Errorf("there is no built-in agent %q: choose from %s", name, strings.Join(install.Names(), ", "))
	}
	if settings.AgentsDir == filepath.Join(settings.DataDir, "agents") {
		if err := settings.CheckDataDir(); err != nil { // The data folder must be made first, since it is closed to other users.
			return err
		}
	}
	if !builtIn.InstalledIn(settings.AgentsDir) {
		fmt.Fprintf(out, "Installing %s.\n", strings.Join(builtIn.Packages, " and "))
		if err := builtIn.Install(ctx, settings.AgentsDir); err != nil {
			return fmt.Errorf("cannot install %s, because %w", builtIn.Name, err)
		}
	}
	fmt.Fprintf(out, "%s %s is installed in %s.\n", builtIn.Name, builtIn.Version(), settings.AgentsDir)
	return nil
}

// scriptedAgentCommand is how the sandbox starts the demo's agent.
func scriptedAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use: scriptedAgentUse, Hidden: true, Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			scripted.Serve(os.Stdin, os.Stdout, demo.Play)
			syscall.Exit(0) // Unlike os.Exit, this skips the race detector's pause of a second.
		},
	}
}
