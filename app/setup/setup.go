// Package setup registers the App through GitHub's manifest flow, in the operator's browser.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/app/install"
	"sluice/app/web"
	"sluice/config"
	"sluice/gh"
	"sluice/gh/view"
)

const (
	maxLabelled = 20 // An installation with more repositories than this gets no labels.
	maxFailures = 5  // The wait for the installation ends after this many failures in a row.
)

// registered is an App that GitHub has made, with the answers that it was made from.
type registered struct {
	gh.Credentials
	answers answers
}

func (r registered) installPage() string { return r.Page + "/installations/new" }

// Run leads the operator from nothing to an installed App. github has the addresses, and no App yet.
func Run(ctx context.Context, settings config.Server, github gh.Options, out io.Writer) error {
	if err := checkNoApp(settings); err != nil {
		return err
	}
	app, err := register(ctx, settings, out)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "The App is registered. Its credentials and settings are in %s, for this user alone.\n", settings.DataDir)
	fmt.Fprintf(out, "Install it on the repositories that it may work in:\n\n  %s\n\n", app.installPage())

	var noAgent error
	if agent, missing := missingAgent(settings, app.answers.Agent); missing {
		fmt.Fprintf(out, "Meanwhile, installing the agent %s %s.\n", agent.Name, agent.Version())
		if err := agent.Install(ctx, settings.AgentsDir); err != nil {
			noAgent = fmt.Errorf("the App is set up, but its agent is missing until `sluice agents install %s` succeeds: %w", agent.Name, err)
		}
	}
	fmt.Fprintln(out, "Waiting for the App to be installed. Ctrl-C stops the wait, and loses nothing.")
	github.AppID, github.PrivateKey = app.ID, []byte(app.PrivateKey)
	if err := labelRepositories(ctx, github, out); err != nil && ctx.Err() == nil {
		return errors.Join(fmt.Errorf("the App is set up, but GitHub failed to tell of its installation (%w): run `sluice doctor`", err), noAgent)
	}
	if noAgent == nil {
		fmt.Fprintln(out, "Start Sluice, with the same --config and SLUICE_ variables if you gave any:\n\n  sluice serve")
	}
	return noAgent
}

// checkNoApp makes sure that the credentials can be stored and will be used, since GitHub gives them only once.
func checkNoApp(settings config.Server) error {
	if _, err := os.Stat(settings.StoredFile()); err == nil {
		return fmt.Errorf("%s holds an App already: run `sluice serve`, or set SLUICE_DATA_DIR to a new folder for another App", settings.StoredFile())
	}
	if settings.AppID != 0 || len(settings.PrivateKey) > 0 || settings.WebhookSecret != "" {
		return errors.New("the settings name an App already, and would win over a new one: unset SLUICE_APP_ID, its key and SLUICE_WEBHOOK_SECRET")
	}
	return settings.CheckDataDir()
}

func missingAgent(settings config.Server, name string) (install.Agent, bool) {
	agent, builtIn := install.Lookup(name)
	return agent, builtIn && settings.Agents[name].Command == nil && agent.Command(settings.AgentsDir) == nil
}

// register serves the page until an App is stored.
func register(ctx context.Context, settings config.Server, out io.Writer) (registered, error) {
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return registered{}, fmt.Errorf("%w; set SLUICE_LISTEN to a free address", err)
	}
	page := newPage(settings)
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	failed := make(chan error, 1)
	var server sync.WaitGroup
	server.Go(func() { failed <- web.Serve(serving, listener, page.handler()) })
	defer server.Wait() // The browser must get its last response.
	defer stop()

	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	fmt.Fprintf(out, "Open this link to register the App on %s. It works in the first browser that opens it.\n\n  http://%s%s\n\n",
		settings.GitHubURL, net.JoinHostPort(host, port), page.path)
	fmt.Fprintf(out, "From another machine, first run there: ssh -L %s:localhost:%[1]s THIS-HOST\n\n", port)
	select {
	case app := <-page.done:
		return app, nil
	case err := <-failed:
		return registered{}, err
	case <-ctx.Done():
		return registered{}, errors.New("set-up was stopped before an App was stored: if GitHub has made one, delete it there")
	}
}

// awaitInstallation polls until the App is installed. It tolerates a few failures, since GitHub may take a moment
// to know a new App everywhere.
func awaitInstallation(ctx context.Context, options gh.Options) (github *gh.App, on gh.Installed, err error) {
	failures := 0
	on, err = backoff.Retry(ctx, func() (none gh.Installed, err error) {
		if github == nil {
			github, err = gh.Connect(ctx, options)
		}
		var accounts []gh.Installed
		if err == nil {
			accounts, err = github.Accounts(ctx)
		}
		if len(accounts) > 0 {
			return accounts[0], nil
		} else if err == nil {
			failures = 0
			return none, errors.New("the App is not installed yet")
		} else if failures++; failures == maxFailures {
			return none, backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(2*time.Second)), backoff.WithMaxElapsedTime(0))
	return github, on, err
}

// labelRepositories waits for the first installation, and gives its repositories the label that submits an issue.
func labelRepositories(ctx context.Context, options gh.Options, out io.Writer) error {
	github, on, err := awaitInstallation(ctx, options)
	if err != nil {
		return err
	}
	repos, total, err := github.SomeRepos(ctx, on.ID, maxLabelled)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nThe App is installed on %s. Once Sluice runs, open an issue that says what you want done, and\n", on.Account.Login)
	if total > maxLabelled {
		fmt.Fprint(out, "comment `/submit` on it. A label called `sluice` does the same, in a repository where you create it.\n\n")
		return nil
	}
	fmt.Fprint(out, "give it the label `sluice`:\n\n")
	for _, repo := range repos {
		client := github.Repo(repo)
		if err := client.DefineLabel(ctx, view.SubmitLabel); err != nil {
			fmt.Fprintf(out, "  %s could not be given the label (%s): comment `/submit` there\n", client.WebURL(), gh.Reason(err))
			continue
		}
		fmt.Fprintf(out, "  %s/issues/new?labels=%s\n", client.WebURL(), view.SubmitLabel.Name)
	}
	fmt.Fprintln(out)
	return nil
}
