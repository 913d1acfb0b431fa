package app

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"sluice/config"
	"sluice/gh/view"
	"sluice/workflow"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a workflow without running it",
		Long: `Check a workflow without running it, and list every fault with its line.

FILE is an issue's body in Markdown, a workflow in bare YAML, or a repository's sluice.yml.
The report is the one that /validate gives, except that a baseRef is not looked up.
The exit status is 1 if there is a fault.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one file to check: sluice validate FILE")
			}
			return nil
		},
	}
	file := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := config.LoadServer(*file, os.Environ())
		if err != nil {
			return err
		}
		data, err := os.ReadFile(args[0])
		if err != nil {
			return err
		}
		result := config.ValidateFile(args[0], data, settings.Operator())
		if result.Plan == nil && len(result.Faults) == 0 {
			fmt.Fprintln(cmd.OutOrStdout(), "The settings are valid.")
			return nil
		}
		fmt.Fprint(cmd.OutOrStdout(), view.PlainReport(workflow.Report{Faults: result.Faults, Plan: result.Plan, DryRun: true}))
		if len(result.Faults) > 0 {
			return errReported
		}
		return nil
	}
	return cmd
}
