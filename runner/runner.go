// Package runner takes events from the queue, steps the workflow, and has its effects carried out.
//
// Each issue has a box, which one worker at a time holds. The worker looks up on GitHub what
// the rules need, calls the pure core, and commits the new state with its effects in one step.
// Package jobs does the effects on git and in the sandbox, package display those that people see,
// and package recovery finds the events that no webhook brought.
package runner

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/configcheck"
	"sluice/runner/display"
	"sluice/runner/facts"
	"sluice/runner/jobs"
	"sluice/runner/metrics"
	"sluice/runner/recovery"
	"sluice/runner/store"
)

// These workers mostly wait for GitHub, so there can be many. The operator sets the agents'.
const (
	mailboxWorkers = 32
	gitWorkers     = 8
	replyWorkers   = 16
)

// waitingPerWorker bounds the agents that wait for a person, since each still has its processes.
const waitingPerWorker = 4

// Runner is one replica's workers.
type Runner struct {
	Settings config.Server
	Queue    *queue.Queue
	GitHub   *gh.App
	Jobs     *jobs.Worker
	Display  *display.Display
	Checker  *configcheck.Checker
	Recovery *recovery.Recovery
	Metrics  *metrics.Metrics
	Log      *slog.Logger

	facts    *facts.Fetcher
	cache    store.IssueCache
	started  time.Time
	compared sync.Map // the boxes whose runs have been compared with GitHub since then
}

// Run works until ctx ends.
func (r *Runner) Run(ctx context.Context) error {
	r.started, r.facts = r.GitHub.Now(), &facts.Fetcher{Settings: r.Settings, GitHub: r.GitHub, Log: r.Log}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.Queue.Serve(ctx, mailboxWorkers, r.serve) })
	group.Go(func() error {
		return r.Queue.Share(ctx, store.AgentLane, r.Settings.Workers, waitingPerWorker*r.Settings.Workers, r.doJob)
	})
	group.Go(func() error { return r.Queue.Work(ctx, store.GitLane, gitWorkers, r.doJob) })
	group.Go(func() error { return r.Queue.Work(ctx, store.ReplyLane, replyWorkers, r.Display.Reply) })
	r.Recovery.Tick(ctx)
	return group.Wait()
}

func (r *Runner) serve(ctx context.Context, lease *queue.Lease) error {
	switch box := string(lease.Mailbox); {
	case strings.HasPrefix(box, store.Threads):
		return r.serveThread(ctx, lease)
	case strings.HasPrefix(box, store.Displays):
		return r.Display.Update(ctx, lease)
	case strings.HasPrefix(box, store.Unhandleds):
		return r.serveUnhandled(ctx, lease)
	case strings.HasPrefix(box, store.Queues):
		return serveQueue(ctx, lease)
	case strings.HasPrefix(box, store.Recovery):
		return r.Recovery.Serve(ctx, lease)
	case strings.HasPrefix(box, configcheck.Mailboxes):
		return r.Checker.Serve(ctx, lease)
	default:
		return fmt.Errorf("unknown box %q", box)
	}
}
