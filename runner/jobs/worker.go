// Package jobs carries out the jobs of job.Kinds, with one function for each (kinds.go).
// Any job can be run again after a crash: a push is recorded before it is made, and a later
// attempt repeats that push instead of the work.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/agent"
	"sluice/runner/repo"
	"sluice/runner/sandbox"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/ruleset"
)

// giveUpAfter is how many attempts may fail before a person is told, by a hold.
const giveUpAfter = 12

// spaceWait is the time between tries while the disk is full.
const spaceWait = 2 * time.Second

// Worker does jobs. It is safe for concurrent use.
type Worker struct {
	Settings config.Server
	GitHub   *gh.App
	Repos    *repo.Store
	Sandbox  *sandbox.Runtime
	// Agent returns the agent of that name, or says what this server lacks to run it.
	Agent   func(name string) (*agent.Agent, error)
	Secrets Secrets
	// Tokens, if set, lists the secrets that come and go, such as a cloud's tokens for a model.
	Tokens func() []string
	Queue  *queue.Queue
	Blobs  *queue.Blobs
	Logs   *queue.Logs
	Log    *slog.Logger
}

// attempt is one attempt at one job.
type attempt struct {
	*Worker
	queued *queue.Job
	home   store.Home
	mirror *repo.Mirror
	author repo.Identity // of its commits

	ticket      job.Ticket
	ahead       *ahead // nil unless it works ahead of a gate
	integration string // the run's branch
	rules       ruleset.Rules
	signsOff    bool
	// signed holds what GitHub has made of its commits, so that a push that it repeats has the same ids.
	signed map[workflow.Commit]workflow.Commit
}

// Do carries out a job and sends its outcome to its issue.
func (w *Worker) Do(ctx context.Context, queued *queue.Job) error {
	body, err := store.Decode[store.Job](queued.Body)
	if err != nil {
		return err
	}
	a := &attempt{Worker: w, queued: queued, integration: body.Run.Integration, rules: body.Run.Rules, signsOff: body.Run.SignOff}
	if a.home, err = body.Current(ctx, w.Queue, queued.Attempt); err != nil {
		return err
	}
	request := body.Effect.Value.(job.Request)
	a.ticket, a.signed = request.JobTicket(), map[workflow.Commit]workflow.Commit{}
	outcome, err := a.run(ctx, request)
	if ctx.Err() != nil && outcome == nil {
		return context.Cause(ctx)
	}
	if repo.OutOfSpace(err) {
		w.Repos.FreeSpace()
		return queue.RetryAfter(err, spaceWait)
	}
	if err != nil {
		if queued.Attempt < giveUpAfter || errors.Is(err, gh.ErrWait) {
			return err
		}
		if wait := a.waitInForce(ctx); wait != nil {
			return errors.Join(err, wait)
		}
		w.Log.Error("giving a job up", "job", queued.ID, "error", err)
		outcome = a.failed(request, unavailable(err))
	}
	if outcome == nil {
		return nil
	}
	if hold := outcome.JobResult().Failure; hold != nil { // it may quote any error
		hold.Cause, hold.Output = a.Secrets.redactText(hold.Cause), a.Secrets.redactText(hold.Output)
	}
	if err := queued.Finish(ctx, a.home.Message(outcome)); err != nil || !job.KindOf(request).NeedsWorker() {
		return err
	}
	a.leaveMonthlyBudget(context.WithoutCancel(ctx))
	return nil
}

// waitInForce returns GitHub's order to wait, if there is one. Git's failures do not tell of a suspension in that form.
func (a *attempt) waitInForce(ctx context.Context) error {
	if err := a.GitHub.Repo(a.home.Repo).Reach(ctx); errors.Is(err, gh.ErrWait) {
		return err
	}
	return nil
}

func (a *attempt) openMirror(ctx context.Context) (*repo.Mirror, error) {
	client := a.GitHub.Repo(a.home.Repo)
	return a.Repos.Mirror(ctx, a.home.Repo.ID, repo.Remote{URL: client.CloneURL(), Token: client.Token})
}

// reconnect follows a repository that has been transferred since the attempt began.
func (a *attempt) reconnect(ctx context.Context) error {
	issue, err := store.ReadIssue(ctx, a.Queue, a.home.Repo.ID, a.home.Issue)
	if err != nil || issue.Repo == a.home.Repo {
		return err
	}
	a.home.Repo = issue.Repo
	mirror, err := a.openMirror(ctx)
	if err == nil {
		a.mirror.Release()
		a.mirror = mirror
	}
	return err
}

func (a *attempt) run(ctx context.Context, request job.Request) (outcome job.Outcome, err error) {
	do := functions[job.KindOf(request)]
	if _, onlyBlobs := request.(job.DeleteBlobs); onlyBlobs { // it needs no repository
		return do(a, ctx, request)
	}
	a.author.Name = a.GitHub.Bot
	if a.author.Email, err = a.GitHub.Repo(a.home.Repo).BotEmail(ctx); err != nil {
		return nil, err
	}
	if a.mirror, err = a.openMirror(ctx); err != nil {
		return nil, err
	}
	defer func() { a.mirror.Release() }() // reconnect may replace it
	if outcome, err = a.repeatPush(ctx); outcome != nil || err != nil {
		return outcome, err
	}
	outcome, err = do(a, ctx, request)
	if hold := refusal(err); hold != nil {
		return a.failed(request, hold), nil
	} else if err != nil {
		a.mirror.Recheck(ctx)
		return nil, err
	}
	return outcome, nil
}

// failed is the outcome of a job whose push was refused, or that keeps failing, so that nothing
// waits for it in silence. What its attempts have used counts all the same.
func (a *attempt) failed(request job.Request, hold *workflow.Hold) job.Failed {
	failed := request.JobTicket().Fail(hold)
	failed.Cost = a.recordedCost()
	return failed
}

// onceThereIsSpace tries again for as long as the disk is full, for work that exists only on this replica.
func (a *attempt) onceThereIsSpace(ctx context.Context, try func() error) error {
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = try(); !repo.OutOfSpace(err) {
			return none, backoff.Permanent(err)
		}
		a.Repos.FreeSpace()
		return none, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(spaceWait)), backoff.WithMaxElapsedTime(0))
	return err
}
