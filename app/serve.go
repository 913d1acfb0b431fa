package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/spf13/cobra"

	"sluice/app/web"
	"sluice/config"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `Run the GitHub App: take its webhooks at /webhooks and do the work.

After sluice setup it needs no settings. For an App that you registered by hand, set:
  SLUICE_APP_ID             the App's id
  SLUICE_PRIVATE_KEY_FILE   its private key (or SLUICE_PRIVATE_KEY, the key itself)
  SLUICE_WEBHOOK_SECRET     its webhook secret
  SLUICE_CLIENT_ID          its client id, and
  SLUICE_CLIENT_SECRET      a client secret, with which people sign in
  ANTHROPIC_API_KEY         the model's key, for the default agent claude

These are the most used of the others; docs/settings.md has them all:
  SLUICE_LISTEN             where to listen (127.0.0.1:3000)
  SLUICE_PUBLIC_URL         how people reach it, for the board and logs
  SLUICE_INTAKE             poll, if GitHub can't reach it
  SLUICE_DATA_DIR           where state is kept
  SLUICE_AGENT              the default agent: claude, codex, gemini, opencode or one of your own
  REDIS_URL                 a Redis server; without it, Sluice starts its own`,
		Args: cobra.NoArgs,
	}
	withSettings(cmd, func(settings config.Server, _ []string) error { return Serve(cmd.Context(), settings, Host{}) })
	return cmd
}

// Host is what a server takes from the process that it runs in. The zero value suits the sluice program.
type Host struct {
	// Log gets the server's log. The default is the standard error.
	Log io.Writer
	// Program supervises each sandbox, relays agents' tool calls, and is git's LFS filter.
	// The default is the process's own executable.
	Program string
}

// Serve runs one replica of the App until ctx ends.
func Serve(ctx context.Context, settings config.Server, host Host) (err error) {
	if err := settings.CheckApp(); err != nil {
		return err
	}
	s := &server{settings: settings, host: host}
	if settings.Web {
		if s.listener, err = net.Listen("tcp", settings.Listen); err != nil {
			return fmt.Errorf("%w; if that is another Sluice for the same App, stop it first, and otherwise set SLUICE_LISTEN to a free address", err)
		}
	}
	if err = s.open(ctx); err == nil {
		err = s.run(ctx, func() error {
			s.announceBoard()
			s.log.Info("Sluice is ready", "app", s.github.Bot, "listen", settings.Listen, "data", settings.DataDir)
			return nil
		})
	} else if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		err = nil // It was told to stop while it waited.
	}
	return errors.Join(err, s.close())
}

// announceBoard says where the board is, or that nobody can open it.
func (s *server) announceBoard() {
	switch {
	case s.listener == nil:
	case s.settings.SignsIn() || web.Local(s.site.Listen, s.site.URL):
		s.log.Info("open " + s.site.BoardLink() + " for the board")
	default:
		s.log.Warn("nobody can open the board or a log until SLUICE_CLIENT_ID and SLUICE_CLIENT_SECRET are set: `sluice doctor` says how")
	}
}
