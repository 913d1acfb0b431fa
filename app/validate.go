package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"sluice/config"
	"sluice/gh/view"
	"sluice/workflow/effect"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a workflow without running it",
		Long: `Check a workflow without running it, and list every fault with its line.

FILE is an issue's body in Markdown, a workflow in bare YAML, a template, or a repository's sluice.yml.
A template that it uses is read from the checkout that holds FILE, or else from the one that you are in.
The report is the one that /validate gives, except that a baseRef is not looked up.
The exit status is 1 if there is a fault.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one file to check: sluice validate FILE")
			}
			return nil
		},
	}
	withSettings(cmd, func(settings config.Server, args []string) error {
		data, err := os.ReadFile(args[0])
		if err != nil {
			return err
		}
		result := config.ValidateFile(args[0], data, settings.Operator(), checkoutOf(args[0]))
		if result.Err != nil {
			return result.Err
		}
		if result.Plan == nil && len(result.Faults) == 0 {
			fmt.Fprintln(cmd.OutOrStdout(), "The settings are valid.")
			return nil
		}
		fmt.Fprint(cmd.OutOrStdout(), view.PlainReport(effect.Report{Faults: result.Faults, Plan: result.Plan, DryRun: true}))
		if len(result.Faults) > 0 {
			return errReported
		}
		return nil
	})
	return cmd
}

// checkoutOf finds the templates nearest to a file, or else to the working folder.
func checkoutOf(file string) config.Checkout {
	for _, start := range []string{filepath.Dir(file), "."} {
		for dir, err := filepath.Abs(start); err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, config.TemplateFolder)); err == nil {
				return config.Checkout(dir)
			}
		}
	}
	return "."
}
