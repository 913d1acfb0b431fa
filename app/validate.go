package app

import (
	"errors"
	"fmt"
	"io/fs"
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
		Short: "Check a workflow or a repository's settings",
		Long: `Check a workflow without running it, and list every fault with its line.

FILE is an issue's body in Markdown, a workflow in bare YAML, a template, or a repository's sluice.yml.
A template that it uses is read from the checkout that holds FILE, or else from the one that you are in.
The report is the one that /validate gives, except that a baseRef is not looked up.

With --run, FILE is a repository's sluice.yml, by default that of the checkout that you are in. Its setup,
services and verify then run in the sandbox as they do for a task, on a copy of the checkout with your
uncommitted changes. That uses no model and no GitHub App.

The exit status is 1 if there is a fault, or if what it runs fails.`,
	}
	run := cmd.Flags().Bool("run", false, "also try the settings' setup, services and verify in the sandbox")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 || len(args) == 0 && !*run {
			return errors.New("name one file to check: sluice validate FILE")
		}
		return nil
	}
	withSettings(cmd, func(settings config.Server, args []string) error {
		file := append(args, filepath.Join(nearest(".git", "."), config.SettingsFile))[0]
		data, err := os.ReadFile(file)
		if len(args) == 0 && errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no %s here: run this in a checkout, after `sluice init`", config.SettingsFile)
		} else if err != nil {
			return err
		}
		isSettings := config.IsSettings(file, data)
		if *run && !isSettings {
			return fmt.Errorf("--run tries a repository's settings, and %s holds none: leave the file out, or --run", file)
		}
		result := config.ValidateFile(file, data, settings.Operator(), config.Checkout(nearest(config.TemplateFolder, filepath.Dir(file), ".")))
		switch out := cmd.OutOrStdout(); {
		case result.Err != nil:
			return result.Err
		case isSettings:
			fmt.Fprint(out, view.PlainSettingsReport(result.Faults))
		default:
			fmt.Fprint(out, view.PlainReport(effect.Report{Faults: result.Faults, Plan: result.Plan, DryRun: true}))
		}
		if len(result.Faults) > 0 {
			return errReported
		} else if *run {
			return trySettings(cmd.Context(), settings, file, data, cmd.OutOrStdout())
		}
		return nil
	})
	return cmd
}

// nearest returns the folder that has an entry, at or above one of the starts. It is the working folder if none has.
func nearest(entry string, starts ...string) string {
	for _, start := range starts {
		for dir, err := filepath.Abs(start); err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, entry)); err == nil {
				return dir
			}
		}
	}
	return "."
}
