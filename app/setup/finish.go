package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/app/install"
	"sluice/config"
	"sluice/gh"
	"sluice/gh/view"
)

const (
	maxLinks    = 20 // An installation with more repositories than this gets no list of them.
	maxRefusals = 5  // GitHub may take a moment to know a new App everywhere.
)

var errNotInstalled = errors.New("the App is not installed yet")

func installPage(appPage string) string { return appPage + "/installations/new" }

func missingAgent(settings config.Server, name string) (install.Agent, bool) {
	agent, builtIn := install.Lookup(name)
	return agent, builtIn && settings.Agents[name].Command == nil && agent.Command(settings.AgentsDir) == nil
}

// finish installs the agent, and waits for the App to be installed. Each step is safe to repeat.
func (s Setup) finish(ctx context.Context, settings config.Server) error {
	for _, variable := range settings.Overridden {
		fmt.Fprintf(s.Out, "Note: %s.\n", variable)
	}
	noAgent := s.installAgent(ctx, settings)
	err := s.listRepositories(ctx, s.GitHub(settings))
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(s.Out, "Set-up was stopped. Run `sluice setup` again to go on from here.")
	case err != nil:
		return errors.Join(fmt.Errorf("the App is stored, but %s failed to tell of its installation (%s): run `sluice doctor`",
			settings.APIURL, gh.Reason(err)), noAgent)
	}
	if noAgent == nil {
		fmt.Fprintln(s.Out, "Start Sluice, with the same --config and SLUICE_ variables if you gave any:\n\n  sluice serve")
	}
	return noAgent
}

func (s Setup) installAgent(ctx context.Context, settings config.Server) error {
	agent, missing := missingAgent(settings, settings.Agent)
	if !missing {
		return nil
	}
	fmt.Fprintf(s.Out, "Installing the agent %s %s.\n", agent.Name, agent.Version())
	if err := agent.Install(ctx, settings.AgentsDir); err != nil {
		return fmt.Errorf("the App is set up, but its agent is missing until `sluice setup` or `sluice agents install %s` succeeds: %w",
			agent.Name, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// awaitInstallation polls until the App is installed, also through an outage. It says once for each cause why it waits.
func (s Setup) awaitInstallation(ctx context.Context, options gh.Options) (github *gh.App, on gh.Installed, err error) {
	refusals, told := 0, ""
	tell := func(text string) {
		if text != told {
			told = text
			fmt.Fprintln(s.Out, text)
		}
	}
	var app gh.Grant
	on, err = backoff.Retry(ctx, func() (none gh.Installed, err error) {
		if github == nil {
			github, err = gh.Connect(ctx, options)
		}
		if err == nil && app.Page == "" {
			app, err = github.Registration(ctx)
		}
		var accounts []gh.Installed
		if err == nil {
			accounts, err = github.Accounts(ctx)
		}
		switch {
		case len(accounts) > 0:
			return accounts[0], nil
		case err == nil:
			refusals = 0
			tell("Waiting for the App to be installed, on the repositories that it may work in. Ctrl-C stops the wait, and loses nothing.\n\n  " +
				installPage(app.Page))
			return none, errNotInstalled
		case gh.Unavailable(err):
			tell("Waiting for GitHub, which does not answer at " + options.APIURL + ". Ctrl-C stops the wait, and loses nothing.")
		default:
			if refusals++; refusals == maxRefusals {
				return none, backoff.Permanent(err)
			}
		}
		return none, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(2*time.Second)), backoff.WithMaxElapsedTime(0))
	return github, on, err
}

// listRepositories waits for the first installation, and links to a new issue in each of its repositories.
func (s Setup) listRepositories(ctx context.Context, options gh.Options) error {
	github, on, err := s.awaitInstallation(ctx, options)
	if err != nil {
		return err
	}
	repos, total, err := github.SomeRepos(ctx, on.ID, maxLinks)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.Out, "\nThe App is installed on %s. Once Sluice runs, open an issue that says what you want done, and\n", on.Account.Login)
	if total > maxLinks {
		fmt.Fprint(s.Out, "comment `/submit` on it. The label `sluice` does the same, and the server makes it in each repository.\n\n")
		return nil
	}
	fmt.Fprint(s.Out, "give it the label `sluice`:\n\n")
	for _, repo := range repos {
		client := github.Repo(repo)
		_ = client.DefineLabel(ctx, view.SubmitLabel) // The link then works at once. If this fails, the server makes the label.
		fmt.Fprintf(s.Out, "  %s/issues/new?labels=%s\n", client.WebURL(), view.SubmitLabel.Name)
	}
	fmt.Fprintln(s.Out)
	return nil
}
