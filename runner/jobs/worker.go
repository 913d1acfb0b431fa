// Package jobs carries out the effects that need git or the sandbox. Each job ends in one event.
// Any job can be run again after a crash: a push is recorded before it is made, and a later
// attempt repeats that push instead of the work.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"time"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/agent"
	"sluice/runner/repo"
	"sluice/runner/sandbox"
	"sluice/runner/store"
	"sluice/workflow"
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
	Queue   *queue.Queue
	Blobs   *queue.Blobs
	Logs    *queue.Logs
	Log     *slog.Logger
}

// job is one attempt at one effect.
type job struct {
	*Worker
	queued *queue.Job
	home   store.Home
	mirror *repo.Mirror
}

// Do carries out a job and sends its outcome to its issue.
func (w *Worker) Do(ctx context.Context, queued *queue.Job) error {
	body, err := store.Decode[store.Job](queued.Body)
	if err != nil {
		return err
	}
	j := &job{Worker: w, queued: queued}
	if j.home, err = body.Current(ctx, w.Queue, queued.Attempt); err != nil {
		return err
	}
	outcome, err := j.attempt(ctx, body.Effect.Value)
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
		if wait := j.waitInForce(ctx); wait != nil {
			return errors.Join(err, wait)
		}
		w.Log.Error("giving a job up", "job", queued.ID, "error", err)
		outcome = j.held(body.Effect.Value, unavailable(err))
	}
	if outcome == nil {
		return nil
	}
	return queued.Finish(ctx, j.tell(outcome))
}

// waitInForce returns GitHub's order to wait, if there is one. Git's failures do not tell of a suspension in that form.
func (j *job) waitInForce(ctx context.Context) error {
	if err := j.GitHub.Repo(j.home.Repo).Reach(ctx); errors.Is(err, gh.ErrWait) {
		return err
	}
	return nil
}

// tell addresses an event to the issue. Its holds are redacted here, since they may quote any error.
func (j *job) tell(event workflow.Event) queue.Message {
	for _, field := range reflect.ValueOf(event).Fields() {
		if hold, ok := reflect.TypeAssert[*workflow.Hold](field); ok && hold != nil {
			hold.Cause, hold.Output = j.Secrets.redactText(hold.Cause), j.Secrets.redactText(hold.Output)
		}
	}
	return j.home.Tell(event)
}

func (j *job) openMirror(ctx context.Context) (*repo.Mirror, error) {
	client := j.GitHub.Repo(j.home.Repo)
	return j.Repos.Mirror(ctx, j.home.Repo.ID, repo.Remote{URL: client.CloneURL(), Token: client.Token})
}

// reconnect follows a repository that has been transferred since the attempt began.
func (j *job) reconnect(ctx context.Context) error {
	issue, err := store.ReadIssue(ctx, j.Queue, j.home.Repo.ID, j.home.Issue)
	if err != nil || issue.Repo == j.home.Repo {
		return err
	}
	j.home.Repo = issue.Repo
	mirror, err := j.openMirror(ctx)
	if err == nil {
		j.mirror.Release()
		j.mirror = mirror
	}
	return err
}

func (j *job) attempt(ctx context.Context, effect workflow.Effect) (outcome workflow.Event, err error) {
	if e, ok := effect.(workflow.Forget); ok { // it needs no repository
		return nil, j.forget(ctx, e)
	}
	if j.mirror, err = j.openMirror(ctx); err != nil {
		return nil, err
	}
	defer func() { j.mirror.Release() }() // reconnect may replace it
	if outcome, err = j.repeatPush(ctx); outcome != nil || err != nil {
		return outcome, err
	}
	outcome, err = j.carryOut(ctx, effect)
	if hold := refusal(err); hold != nil {
		return j.held(effect, hold), nil
	} else if err != nil {
		j.mirror.Recheck(ctx)
	}
	return outcome, err
}

func (j *job) carryOut(ctx context.Context, effect workflow.Effect) (workflow.Event, error) {
	switch e := effect.(type) {
	case workflow.Begin:
		return j.begin(ctx, e)
	case workflow.Prepare:
		return j.prepare(ctx, e)
	case workflow.Work:
		return j.work(ctx, e)
	case workflow.Tidy:
		return j.tidy(ctx, e)
	case workflow.Measure:
		return j.measure(ctx, e)
	case workflow.Land:
		return j.land(ctx, e)
	case workflow.Resolve:
		return j.resolve(ctx, e)
	case workflow.Consult:
		return j.consult(ctx, e)
	case workflow.Study:
		return j.study(ctx, e)
	case workflow.Probe:
		return j.probe(ctx, e)
	case workflow.Verify:
		return j.verify(ctx, e)
	case workflow.ReadCI:
		return j.readCI(ctx, e)
	case workflow.ReadReviews:
		return j.readReviews(ctx, e)
	case workflow.Refresh:
		return j.refresh(ctx, e)
	case workflow.Sweep:
		return j.sweep(ctx, e)
	}
	return nil, fmt.Errorf("%T is not a job", effect)
}

// held is the outcome of a job whose push was refused, or that keeps failing, so that nothing
// waits for it in silence. What its attempts have used counts all the same.
func (j *job) held(effect workflow.Effect, hold *workflow.Hold) workflow.Event {
	cost := j.recordedCost()
	switch e := effect.(type) {
	case workflow.Begin:
		return workflow.Begun{Ticket: e.Ticket, Hold: hold}
	case workflow.Prepare:
		return workflow.Prepared{Ticket: e.Ticket, Hold: hold}
	case workflow.Work:
		return workflow.Worked{Ticket: e.Ticket, Failure: hold, Cost: cost}
	case workflow.Tidy:
		return workflow.Tidied{Ticket: e.Ticket, Hold: hold}
	case workflow.Land:
		return workflow.Landed{Ticket: e.Ticket, Hold: hold}
	case workflow.Resolve:
		return workflow.Resolved{Ticket: e.Ticket, Hold: hold, Cost: cost}
	case workflow.Consult:
		return workflow.Consulted{Ticket: e.Ticket, Failure: hold, Cost: cost}
	case workflow.Study:
		return workflow.Studied{Ticket: e.Ticket, Failure: hold, Cost: cost}
	case workflow.Probe:
		return workflow.Probed{Ticket: e.Ticket, Hold: hold}
	case workflow.Verify:
		return workflow.Verified{Ticket: e.Ticket, Failure: hold}
	case workflow.ReadCI:
		return workflow.CIRead{Ticket: e.Ticket, Failures: []workflow.CIFailure{{Name: "CI", Output: "Its output could not be read. " + j.Secrets.redactText(hold.Cause)}}}
	case workflow.ReadReviews:
		return workflow.ReviewsRead{Ticket: e.Ticket, Hold: hold}
	case workflow.Refresh:
		return workflow.Refreshed{Ticket: e.Ticket, Hold: hold, Cost: cost}
	case workflow.Sweep:
		return workflow.Swept{Ticket: e.Ticket}
	}
	return nil
}

func unavailable(err error) *workflow.Hold {
	return &workflow.Hold{Reason: workflow.EnvironmentUnavailable, Cause: sentence("Sluice's server could not do its part: %v", err)}
}

// sentence makes a hold's cause: one line that ends in a full stop.
func sentence(format string, args ...any) string {
	return strings.TrimRight(strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "), ".") + "."
}
