package app

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice/app/doctor"
	"sluice/app/doctor/live"
	"sluice/app/setup"
	"sluice/app/starter"
	"sluice/config"
)

func setupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Register the GitHub App, in your browser",
		Long: `Register a GitHub App of your own, for your account or an organisation, and install it.

It prints a link to a page that asks a few questions and leads to GitHub. The App's credentials go
into the data folder (SLUICE_DATA_DIR), where sluice serve finds them. No public address is needed.
If it is stopped, run it again: it goes on from where it was.`,
		Args: cobra.NoArgs,
	}
	file := configFlag(cmd)
	github := cmd.Flags().String("github-url", os.Getenv("SLUICE_GITHUB_URL"),
		"the `address` of a GitHub Enterprise Server or a ghe.com site (or SLUICE_GITHUB_URL)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		load := func() (config.Server, error) {
			return config.LoadServer(*file, append(os.Environ(), "SLUICE_GITHUB_URL="+*github))
		}
		return setup.Setup{Load: load, GitHub: githubOptions, Out: cmd.OutOrStdout()}.Run(cmd.Context())
	}
	return cmd
}

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the App, this machine and the agents",
		Long: `Check the App's key, permissions, events, installations and latest delivery, and the server, Redis, git,
the sandbox and each agent that is set up. Give it the settings that sluice serve has; that may be running.

Each agent gets one short prompt, which its model's vendor charges for.
The exit status is 1 if there is a fault.

With --live it asks first, pushes and opens pull requests in a scratch repository, cleans up, and prints
a table for a bug report. That uses no model. The exit status is 1 if GitHub differs or a try fails.`,
		Args: cobra.NoArgs,
	}
	scratch := cmd.Flags().String("live", "", "instead, try what Sluice assumes about GitHub on the scratch repository `OWNER/REPO`")
	agreed := cmd.Flags().BoolP("yes", "y", false, "with --live, don't ask first")
	withSettings(cmd, func(settings config.Server, _ []string) error {
		if cmd.Flags().Changed("live") {
			if err := settings.CheckApp(); err != nil {
				return err
			}
			return live.Doctor{
				GitHub: githubOptions(settings), Repo: *scratch, Version: cmd.Root().Version, Agreed: *agreed, Patience: live.Usual,
				In: cmd.InOrStdin(), Talk: cmd.ErrOrStderr(), Table: cmd.OutOrStdout(),
			}.Run(cmd.Context())
		} else if *agreed {
			return errors.New("--yes goes only with --live")
		}
		d := doctor.Doctor{
			Settings: settings, GitHub: githubOptions(settings), Queue: queueOptions(settings, nil), Sandbox: sandboxOptions(settings),
			Agents: requiredAgents(settings), Agent: agentFinder(settings, nil), Out: cmd.OutOrStdout(),
		}
		if d.Run(cmd.Context()) > 0 {
			return errReported
		}
		return nil
	})
	return cmd
}

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [CHECKOUT]",
		Short: "Give a repository an issue form, a settings file and a template",
		Long:  "Write an issue form, a commented .github/sluice.yml, an example template and their schemas into a\ncheckout. The settings get a setup and a verify that suit the project's files. No file is overwritten.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return starter.Write(append(args, ".")[0], cmd.OutOrStdout())
		},
	}
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       fmt.Sprintf("schema [%s]", strings.Join(config.SchemaNames(), "|")),
		Short:     "Print the JSON Schema of a workflow, a template or .github/sluice.yml, for editors",
		ValidArgs: config.SchemaNames(),
		Args:      cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, "workflow")[0]
			if !slices.Contains(cmd.ValidArgs, name) {
				return fmt.Errorf("there is no schema %q: choose from %s", name, strings.Join(cmd.ValidArgs, ", "))
			}
			text, err := config.Schema(name)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
}
