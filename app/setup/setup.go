// Package setup registers the App through GitHub's manifest flow, in the operator's browser.
// It can be stopped at any point, and goes on from there when it is run again.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"

	"sluice/app/web"
	"sluice/config"
	"sluice/gh"
)

// Setup leads the operator from nothing to an installed App.
type Setup struct {
	// Load reads the settings, as `sluice serve` would.
	Load   func() (config.Server, error)
	GitHub func(config.Server) gh.Options
	Out    io.Writer
}

// Run does the steps that are not done yet.
func (s Setup) Run(ctx context.Context) error {
	settings, err := s.Load()
	if err != nil {
		return err
	}
	lock, err := lockFolder(settings)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(settings.StoredFile()); err == nil {
		return s.resume(ctx, settings)
	}
	if settings.AppID != 0 || len(settings.PrivateKey) > 0 || settings.WebhookSecret != "" || settings.ClientID != "" || settings.ClientSecret != "" {
		return errors.New("the settings name an App already, and would win over a new one: unset SLUICE_APP_ID, its key, " +
			"SLUICE_WEBHOOK_SECRET, SLUICE_CLIENT_ID and SLUICE_CLIENT_SECRET")
	}
	page, err := newPage(settings, s.Out)
	if err != nil {
		return err
	}
	if app := page.draft.received(settings); app != nil {
		if err := page.store(app); err != nil {
			return fmt.Errorf("the App %s can't be stored: %w", app.App.Page, err)
		}
		return s.finishNew(ctx, page.draft, app)
	}
	return s.register(ctx, page)
}

// lockFolder keeps a second set-up from storing its App over this one's.
func lockFolder(settings config.Server) (*os.File, error) {
	if err := settings.CheckDataDir(); err != nil {
		return nil, err
	}
	folder, err := os.Open(settings.DataDir)
	if err != nil {
		return nil, err
	}
	// Some file systems can't lock a folder, which is no reason to stop.
	if errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil, errors.Join(fmt.Errorf("another `sluice setup` is running for %s: use its link, or stop it first", settings.DataDir), folder.Close())
	}
	return folder, nil
}

func (s Setup) resume(ctx context.Context, settings config.Server) error {
	if err := settings.CheckApp(); err != nil {
		return fmt.Errorf("%s is there already, but is no whole App: mend it, or set SLUICE_DATA_DIR to a new folder\n%w", settings.StoredFile(), err)
	}
	_ = os.Remove(draftFile(settings)) // It is there only after a crash.
	fmt.Fprintf(s.Out, "%s holds an App already, so set-up goes on with that. For another App, set SLUICE_DATA_DIR to a new folder.\n", settings.StoredFile())
	return s.finish(ctx, settings)
}

// register serves the page until set-up is over, so that the browser's Back button still leads somewhere.
func (s Setup) register(ctx context.Context, page *page) error {
	listener, err := net.Listen("tcp", page.settings.Listen)
	if err != nil {
		return fmt.Errorf("%w; set SLUICE_LISTEN to a free address", err)
	}
	s.invite(page, listener.Addr())
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	failed := make(chan error, 1)
	var server sync.WaitGroup
	server.Go(func() { failed <- web.Serve(serving, listener, page.handler()) })
	defer server.Wait() // The browser must get its last response.
	defer stop()

	select {
	case app := <-page.done:
		return s.finishNew(ctx, page.draft, app)
	case err := <-failed:
		return err
	case <-ctx.Done():
		stop()
		server.Wait()
		return page.stopped()
	}
}

func (s Setup) invite(page *page, address net.Addr) {
	if reminder := page.draft.reminder(); reminder != "" {
		fmt.Fprintf(s.Out, "An earlier set-up did not finish. %s\n\n", reminder)
	}
	host, port, _ := net.SplitHostPort(address.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	fmt.Fprintf(s.Out, "Open this link to register the App on %s. It works in the first browser that opens it.\n\n  http://%s%s\n\n",
		page.settings.GitHubURL, net.JoinHostPort(host, port), page.path)
	fmt.Fprintf(s.Out, "From another machine, first run there: ssh -L %s:localhost:%[1]s THIS-HOST\n\n", port)
}

// finishNew goes on with an App that has just been stored.
func (s Setup) finishNew(ctx context.Context, d *draft, app *attempt) error {
	settings, err := s.Load()
	if err != nil {
		return fmt.Errorf("the App %s is stored, but the settings can't be read now: mend them, and run `sluice setup` again\n%w", app.App.Page, err)
	}
	fmt.Fprintf(s.Out, "The App is registered. Its credentials and settings are in %s, for this user alone.\n", settings.DataDir)
	if strays := d.strays(app); strays != "" {
		fmt.Fprintf(s.Out, "Sluice uses only %s. If you also created %s, delete that.\n", app.App.Page, strays)
	}
	for _, answer := range app.Answers.overridden(settings) {
		fmt.Fprintf(s.Out, "Note: %s, which wins over your answer.\n", answer)
	}
	return s.finish(ctx, settings)
}
