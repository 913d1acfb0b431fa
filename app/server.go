package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/app/doctor"
	"sluice/app/web"
	"sluice/config"
	"sluice/gh"
	"sluice/migrate"
	"sluice/queue"
	"sluice/runner"
	"sluice/runner/agent/gateway/credentials"
	"sluice/runner/configcheck"
	"sluice/runner/display"
	"sluice/runner/jobs"
	"sluice/runner/metrics"
	"sluice/runner/recovery"
	"sluice/runner/repo"
	"sluice/runner/sandbox"
)

// server is one replica of the App. Call open, then run, and close in any case.
type server struct {
	settings config.Server
	host     Host
	listener net.Listener // nil without the web role

	operator net.Listener // nil unless metrics have an address of their own
	log      *slog.Logger
	github   *gh.App
	site     *web.Site
	runner   *runner.Runner // nil without the worker role
	closers  []io.Closer
}

// open checks everything that the server needs, so that what is missing stops it now and
// not in the middle of somebody's task.
func (s *server) open(ctx context.Context) (err error) {
	settings := s.settings
	s.log = newLog(settings, cmp.Or[io.Writer](s.host.Log, os.Stderr))
	for _, variable := range settings.Overridden {
		s.log.Warn(variable)
	}
	if settings.MetricsListen != "" {
		if s.operator, err = net.Listen("tcp", settings.MetricsListen); err != nil {
			return fmt.Errorf("%w; set SLUICE_METRICS_LISTEN to a free address", err)
		}
	}
	if err := settings.CheckDataDir(); err != nil {
		return err
	}
	var worker *jobs.Worker
	if settings.Worker {
		if worker, err = s.openWorker(ctx); err != nil {
			return err
		}
	} else if settings.RedisURL == "" {
		s.log.Warn("no worker can reach this private Redis, so events will only be stored: unset SLUICE_ROLES, or set REDIS_URL to the workers' Redis")
	}
	if s.github, err = s.connect(ctx); err != nil {
		return err
	}
	q, err := migrate.Open(ctx, queueOptions(settings, s.log))
	if err != nil {
		return err
	}
	s.closers = append(s.closers, q)
	folder := url.URL{Scheme: "file", Path: filepath.Join(settings.DataDir, "blobs")}
	blobs, err := queue.OpenBlobs(ctx, cmp.Or(settings.BlobURL, folder.String()), settings.Getenv)
	if err != nil {
		return fmt.Errorf("%w; check SLUICE_BLOB_URL", err)
	}
	s.closers = append(s.closers, blobs)
	logs := queue.NewLogs(q, blobs)
	counters := metrics.New(q, s.github, settings.Workers)
	s.site = &web.Site{
		URL: settings.PublicURL, GitHubURL: settings.GitHubURL, Secret: settings.WebhookSecret, Bot: s.github.Bot,
		Queue: q, Blobs: blobs, Logs: logs, Metrics: counters, Logger: s.log,
		Budgets: web.Budgets{Server: settings.MonthlyBudget, OfRepo: settings.RepoBudget},
	}
	if settings.SignsIn() {
		s.site.SignIn = s.github.SignIn(settings.ClientID, settings.ClientSecret, settings.PublicURL+web.CallbackPath)
	}
	if s.listener != nil {
		s.site.Listen = s.listener.Addr().String()
	}
	if worker != nil {
		worker.GitHub, worker.Queue, worker.Blobs, worker.Logs = s.github, q, blobs, logs
		s.runner = &runner.Runner{
			Settings: settings, Queue: q, GitHub: s.github, Jobs: worker, Metrics: counters, Log: s.log,
			Recovery: &recovery.Recovery{Settings: settings, GitHub: s.github, Queue: q, Metrics: counters, Log: s.log},
			Checker:  &configcheck.Checker{GitHub: s.github, Operator: settings.Operator(), Log: s.log},
			Display:  &display.Display{GitHub: s.github, Queue: q, Logs: logs, Links: s.site, Log: s.log},
		}
	}
	return nil
}

func (s *server) openWorker(ctx context.Context) (*jobs.Worker, error) {
	if _, err := doctor.CheckGit(ctx); err != nil {
		return nil, err
	}
	keyring := new(credentials.Keyring)
	agents, err := openAgents(s.settings, keyring)
	if err != nil {
		return nil, err
	}
	worker, err := newWorker(ctx, s.settings, s.settings.DataDir, s.host.Program)
	if err != nil {
		return nil, err
	}
	if s.settings.Sandbox.Off {
		s.log.Warn("the sandbox is off: agents and commands can do whatever this user can")
	}
	s.closers = append(s.closers, worker.Repos)
	worker.Agent, worker.Tokens, worker.Log = agents, keyring.Secrets, s.log
	return worker, nil
}

// newWorker gives a worker its sandbox, and its git cache under dir. The caller must close that cache.
func newWorker(ctx context.Context, settings config.Server, dir, program string) (*jobs.Worker, error) {
	var repos *repo.Store
	options := sandboxOptions(settings)
	options.Dir, options.Program = dir, program
	options.FreeSpace = func() { repos.FreeSpace() } // not before the first task
	box, err := sandbox.New(ctx, options)
	if err != nil {
		return nil, err
	}
	repos, err = repo.Open(filepath.Join(dir, "git"), repo.Options{Size: settings.CacheSize, Owner: box.Owner, Program: program})
	if err != nil {
		return nil, err
	}
	return &jobs.Worker{Settings: settings, Repos: repos, Sandbox: box, Secrets: secretsOf(settings)}, nil
}

func queueOptions(settings config.Server, log *slog.Logger) queue.Options {
	return queue.Options{URL: settings.RedisURL, MayLose: settings.RedisMayLose, Dir: filepath.Join(settings.DataDir, "redis"), Log: log}
}

func githubOptions(settings config.Server) gh.Options {
	return gh.Options{
		AppID: settings.AppID, PrivateKey: settings.PrivateKey,
		WebURL: settings.GitHubURL, APIURL: settings.APIURL, GraphQLURL: settings.GraphQLURL,
	}
}

func sandboxOptions(settings config.Server) sandbox.Options {
	limits := settings.Sandbox
	return sandbox.Options{
		Off: limits.Off, Tools: limits.Tools, PrivateHosts: limits.PrivateHosts, Memory: limits.Memory, Processes: limits.Processes,
		Disk: limits.Disk, Reserve: limits.Reserve, Dir: settings.DataDir, Copies: limits.Copies,
		Hide: append(slices.Clip(settings.Files), settings.DataDir),
	}
}

// catchUpTime is how long new webhooks wait at start-up for the missed ones to go first.
// GitHub gives up on one after 10 seconds.
const catchUpTime = 5 * time.Second

// run serves until ctx ends, and then lets what is under way finish. It calls ready when it has caught up.
func (s *server) run(ctx context.Context, ready func() error) error {
	group, ctx := errgroup.WithContext(ctx)
	behind, caughtUp := context.WithTimeout(ctx, catchUpTime)
	defer caughtUp()
	if s.runner != nil {
		group.Go(func() error { return s.runner.Run(ctx) })
	}
	group.Go(func() error {
		defer caughtUp()
		if s.runner != nil {
			s.runner.Recovery.CatchUp(ctx)
		}
		return nil
	})
	if s.listener != nil {
		group.Go(func() error {
			<-behind.Done()
			return web.Serve(ctx, s.listener, s.site.Handler())
		})
	}
	group.Go(func() error {
		if <-behind.Done(); ctx.Err() != nil {
			return nil
		}
		return ready()
	})
	if s.operator != nil {
		group.Go(func() error { return web.Serve(ctx, s.operator, s.site.Operations()) })
	}
	return group.Wait()
}

func newLog(settings config.Server, out io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: settings.LogLevel}
	if settings.LogJSON {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

func (s *server) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}
