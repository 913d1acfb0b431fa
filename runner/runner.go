// Package runner serves the queue: it hands each mailbox and each job to its handler.
//
// Each issue has a mailbox, on which one replica at a time has the lease. thread.go takes a message
// from there through three steps: package facts fetches, package translate makes events, and the
// rules step. The new state is committed with its effects, which packages jobs and display carry out.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"sluice/workflow"
	"sluice/workflow/job"

	"golang.org/x/sync/errgroup"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/board"
	"sluice/runner/configcheck"
	"sluice/runner/display"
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

	cache  store.IssueCache
	latest atomic.Pointer[start]
}

// Run works until ctx ends.
func (r *Runner) Run(ctx context.Context) error {
	history, _ := r.Queue.History(ctx) // If Redis is away, the first lease makes a later start.
	r.startOf(history)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.Queue.Serve(ctx, mailboxWorkers, r.serve) })
	group.Go(func() error {
		return r.Queue.Share(ctx, store.AgentLane, store.AheadLane, r.Settings.Workers, waitingPerWorker*r.Settings.Workers, r.doJob)
	})
	group.Go(func() error { return r.Queue.Work(ctx, store.GitLane, gitWorkers, r.doJob) })
	group.Go(func() error { return r.Queue.Work(ctx, store.ReplyLane, replyWorkers, r.Display.Reply) })
	if err := board.AskToFill(ctx, r.Queue); err != nil && ctx.Err() == nil {
		r.Log.Warn("the board may lack older runs until the next start", "error", err)
	}
	r.Recovery.Tick(ctx)
	return group.Wait()
}

func (r *Runner) serve(ctx context.Context, lease *queue.Lease) error {
	switch mailbox := string(lease.Mailbox); {
	case strings.HasPrefix(mailbox, store.Threads):
		return r.serveThread(ctx, lease)
	case strings.HasPrefix(mailbox, store.Displays):
		return r.Display.Update(ctx, lease)
	case strings.HasPrefix(mailbox, store.Unhandleds):
		return r.serveUnhandled(ctx, lease)
	case strings.HasPrefix(mailbox, store.Queues):
		return serveQueue(ctx, lease)
	case strings.HasPrefix(mailbox, store.Recovery):
		return r.Recovery.Serve(ctx, lease)
	case strings.HasPrefix(mailbox, configcheck.Mailboxes):
		return r.Checker.Serve(ctx, lease)
	case lease.Mailbox == board.FillMailbox:
		return board.Fill(ctx, r.Queue, lease)
	default:
		return fmt.Errorf("unknown mailbox %q", mailbox)
	}
}

// doJob sees to it that a job's issue hears of its end, whatever becomes of the job.
func (r *Runner) doJob(ctx context.Context, queued *queue.Job) error {
	err := withDecoded(queued.Body, func(body store.Job) error {
		if stopped, err := r.stopIfOutdated(ctx, queued, body); stopped || err != nil {
			return err
		}
		return r.Jobs.Do(ctx, queued)
	})
	if ctx.Err() != nil || err != nil && !hopeless(err, queued.Attempt) {
		return err
	}
	if err != nil {
		r.Log.Error("giving a job up", "job", queued.ID, "error", err)
	}
	home, ticket := store.Awaiting(queued.Body)
	if ticket.Job == 0 {
		return nil
	}
	cause := "A step came to no outcome, because of " + reasonFor(cmp.Or(err, errBug)) + "."
	if err := queued.Finish(ctx, jobFailure(home, ticket, cause)); !errors.Is(err, queue.ErrFenced) {
		return err
	}
	return nil // it has finished with its own outcome, as a job does
}

func jobFailure(home store.Home, ticket job.Ticket, cause string) queue.Message {
	return home.Message(ticket.Fail(&workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: cause}))
}
