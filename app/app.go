// Package app is the sluice program: its commands, and the wiring of its parts.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"sluice/config"
	"sluice/runner/agent"
	"sluice/runner/lfs"
	"sluice/runner/sandbox"
)

// version is set by `make dist`.
var version string

// builtVersion returns the version that the Go toolchain derived from git.
func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

// Main runs the program and exits.
func Main() {
	// The same executable supervises each sandbox, relays agents' tool calls, and is git's LFS filter.
	sandbox.Main()
	agent.Main()
	lfs.Main()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "sluice:", err)
		}
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "sluice",
		Short:   "Have coding agents do a graph of tasks from a GitHub issue, under people's review",
		Version: cmp.Or(version, builtVersion()),

		SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(demoCommand(), setupCommand(), serveCommand(), doctorCommand(), statusCommand(), unhandledCommand(), agentsCommand(),
		initCommand(), validateCommand(), schemaCommand(), scriptedAgentCommand())
	return root
}

const configVariable = "SLUICE_CONFIG"

// configFlag adds --config, which every command that reads the server's settings has.
func configFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("config", os.Getenv(configVariable), "a YAML `file` of server settings (or "+configVariable+")")
}

// withSettings has a command run with the server's settings.
func withSettings(cmd *cobra.Command, run func(settings config.Server, args []string) error) {
	file := configFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := config.LoadServer(*file, os.Environ())
		if err != nil {
			return err
		}
		return run(settings, args)
	}
}
