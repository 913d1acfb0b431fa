package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"sluice/runner/agent"
	"sluice/runner/repo"
	"sluice/runner/sandbox"
	"sluice/runner/store"
	"sluice/runner/tasklog"
	"sluice/workflow"
	"sluice/workflow/job"
)

var (
	errStopped  = errors.New("stopped")
	errTimedOut = errors.New("out of time")
)

// maxUnread is how many instructions can wait for an agent. More stay with the task, for its next turn.
const maxUnread = 64

// execution is a job that runs programs for a task. It has the task's log, and hears what people
// say meanwhile.
type execution struct {
	*attempt
	env job.Environment
	log *redactor
	// Secrets are all that it must not show: the server's, and those that GitHub has found in the task's work.
	Secrets Secrets
	// running ends when a person, or a shutdown, stops the work. The job itself goes on, to keep what was done.
	running context.Context
	stop    context.CancelCauseFunc
	told    chan agent.Message
	answers chan workflow.Instruction
	// withinBudget ends when other tasks have used up a budget that this one shares.
	withinBudget context.Context
	exhaust      context.CancelFunc
	spent        workflow.Cost // by its agents' finished turns, and by attempts that died

	folder *repo.Checkout // the only one that it uses, if there is no sandbox

	image        *sandbox.Image // nil without one, and before the first workspace
	releaseImage func()

	timeout *time.Timer // of the program that is running
	due     time.Time
}

// startExecution needs a call of end before the job finishes, so that the log is whole by then.
func (a *attempt) startExecution(ctx context.Context, ticket job.Ticket, env job.Environment, title string) (exec *execution, end func()) {
	log := a.Logs.Append(ctx, store.LogName(a.home.Repo.ID, ticket.Subject))
	exec = a.newExecution(ctx, env, a.secretsOf(ctx, ticket.Subject), log)
	fmt.Fprint(exec.log, tasklog.RoundTitle(title+", "+a.GitHub.Now().Format(time.DateTime+" UTC")))
	go func() {
		for body := range a.queued.Signals(exec.running) {
			signal, err := store.Decode[job.Signal](body)
			switch instruction := signal.Instruction; {
			case err != nil:
				a.Log.Error("unreadable signal", "job", a.queued.ID, "error", err)
			case signal.Exhausted:
				exec.exhaust()
			case signal.Adopted:
				a.ahead.adopted.Store(true)
				a.queued.KeepWorker()
			case instruction == nil:
				exec.stop(errStopped)
			case instruction.Form != nil:
				offer(exec.answers, *instruction)
			default:
				offer(exec.told, agent.Message{ID: instruction.ID, Text: instruction.Text})
			}
		}
	}()
	return exec, func() {
		exec.release()
		if err := errors.Join(exec.log.flush(), log.Close()); err != nil {
			a.Log.Error("storing a log", "job", a.queued.ID, "error", err)
		}
	}
}

// newExecution needs a call of release.
func (a *attempt) newExecution(ctx context.Context, env job.Environment, secrets Secrets, log io.Writer) *execution {
	running, stop := context.WithCancelCause(ctx)
	withinBudget, exhaust := context.WithCancel(context.Background())
	return &execution{
		attempt: a, env: env, log: secrets.redacting(log), Secrets: secrets, running: running, stop: stop, withinBudget: withinBudget, exhaust: exhaust,
		told: make(chan agent.Message, maxUnread), answers: make(chan workflow.Instruction, maxUnread),
	}
}

func (e *execution) release() {
	if e.folder != nil {
		e.folder.Release()
	}
	if e.image != nil {
		e.releaseImage()
	}
	e.stop(nil)
	e.exhaust()
}

func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

func (e *execution) logf(format string, args ...any) {
	fmt.Fprint(e.log, tasklog.Note(fmt.Sprintf(format, args...)))
}

// logFailure writes the place at which the log's page opens.
func (e *execution) logFailure(cause string) {
	fmt.Fprintln(e.log, tasklog.Heading(tasklog.Failure)+tasklog.Text(cause))
}

func (e *execution) stopped() bool { return errors.Is(context.Cause(e.running), errStopped) }

// limited returns the context for one program, which has the task's timeout.
func (e *execution) limited() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(e.running)
	timeout := time.AfterFunc(e.env.Timeout, func() { cancel(errTimedOut) })
	e.timeout, e.due = timeout, time.Now().Add(e.env.Timeout)
	return ctx, func() {
		timeout.Stop()
		cancel(nil)
	}
}

// stopClock keeps the time that a program waits for a person from counting against its timeout.
func (e *execution) stopClock() (restart func()) {
	left := time.Until(e.due)
	e.timeout.Stop()
	return func() {
		e.due = time.Now().Add(left)
		e.timeout.Reset(left)
	}
}

// failure says why a program did not end well. One that a person stopped did not fail.
func (e *execution) failure(limited context.Context, what string, reason workflow.HoldReason, err error) *workflow.Hold {
	hold := &workflow.Hold{Reason: reason, Cause: sentence("%s failed: %v", what, err)}
	var unfit sandbox.ImageError
	switch {
	case err == nil:
		return nil
	case e.stopped():
		e.logf("Stopped.")
		return nil
	case serviceDown(err):
		hold = e.serviceHold(err)
	case errors.As(err, &unfit):
		hold = imageHold(unfit)
	case errors.Is(err, agent.ErrBudget):
		hold = outOfBudget()
	case errors.Is(context.Cause(limited), errTimedOut):
		hold = &workflow.Hold{Reason: workflow.Timeout, Cause: sentence("%s was stopped at its `timeout` of %s", what, e.env.Timeout)}
	}
	e.logFailure(hold.Cause)
	return hold
}

// With no sandbox, programs see their workspace's real path, and what setup makes may hold it, as a
// Python environment does. So a job then keeps to one checkout, and each checkout has products of its own.

// checkout returns a checkout of the view, and what releases it.
func (e *execution) checkout(ctx context.Context, view repo.View) (c *repo.Checkout, release func(), err error) {
	switch {
	case !e.Settings.Sandbox.Off:
		c, err = e.mirror.Checkout(ctx, view)
		return c, func() { c.Release() }, err
	case e.folder == nil:
		e.folder, err = e.mirror.Checkout(ctx, view)
	default:
		err = e.folder.Reset(ctx, view)
	}
	return e.folder, func() {}, err
}
