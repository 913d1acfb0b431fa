package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/runner/agent"
	"sluice/runner/repo"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
)

var (
	errStopped  = errors.New("stopped")
	errTimedOut = errors.New("out of time")
)

// maxUnread is how many notes can wait for an agent. More stay with the task, for its next turn.
const maxUnread = 64

// execution is a job that runs programs for a task. It has the task's log, and hears what people
// say meanwhile.
type execution struct {
	*attempt
	ticket job.Ticket
	env    job.Environment
	log    *redactor
	// running ends when a person, or a shutdown, stops the work. The job itself goes on, to keep what was done.
	running context.Context
	stop    context.CancelCauseFunc
	told    chan agent.Message
	answers chan workflow.Instruction
	// withinBudget ends when other tasks have used up a budget that this one shares.
	withinBudget context.Context
	spent        workflow.Cost // by its agents' finished turns, and by attempts that died

	folder *repo.Checkout // the only one that it uses, if there is no sandbox

	timeout *time.Timer // of the program that is running
	due     time.Time
}

// startExecution needs a call of end before the job finishes, so that the log is whole by then.
func (j *attempt) startExecution(ctx context.Context, ticket job.Ticket, site job.Environment, title string) (s *execution, end func()) {
	running, stop := context.WithCancelCause(ctx)
	solvent, exhaust := context.WithCancel(context.Background())
	log := j.Logs.Append(ctx, store.LogName(j.home.Repo.ID, ticket.Subject))
	s = &execution{
		attempt: j, ticket: ticket, env: site, log: j.Secrets.redacting(log), running: running, stop: stop, withinBudget: solvent,
		told: make(chan agent.Message, maxUnread), answers: make(chan workflow.Instruction, maxUnread),
	}
	s.logf("=== %s, %s", title, j.GitHub.Now().Format(time.DateTime+" UTC"))
	go func() {
		for body := range j.queued.Signals(running) {
			signal, err := store.Decode[job.Signal](body)
			switch note := signal.Instruction; {
			case err != nil:
				j.Log.Error("unreadable signal", "job", j.queued.ID, "error", err)
			case signal.Exhausted:
				exhaust()
			case note == nil:
				stop(errStopped)
			case note.Form != nil:
				offer(s.answers, *note)
			default:
				offer(s.told, agent.Message{ID: note.ID, Text: note.Text})
			}
		}
	}()
	return s, func() {
		s.releaseFolder()
		stop(nil)
		exhaust()
		if err := errors.Join(s.log.flush(), log.Close()); err != nil {
			j.Log.Error("storing a log", "job", j.queued.ID, "error", err)
		}
	}
}

func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

func (s *execution) logf(format string, args ...any) { fmt.Fprintf(s.log, "\n"+format+"\n", args...) }

func (s *execution) stopped() bool { return errors.Is(context.Cause(s.running), errStopped) }

// limited returns the context for one program, which has the task's timeout.
func (s *execution) limited() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(s.running)
	timeout := time.AfterFunc(s.env.Timeout, func() { cancel(errTimedOut) })
	s.timeout, s.due = timeout, time.Now().Add(s.env.Timeout)
	return ctx, func() {
		timeout.Stop()
		cancel(nil)
	}
}

// stopClock keeps the time that a program waits for a person from counting against its timeout.
func (s *execution) stopClock() (restart func()) {
	left := time.Until(s.due)
	s.timeout.Stop()
	return func() {
		s.due = time.Now().Add(left)
		s.timeout.Reset(left)
	}
}

// failure says why a program did not end well. One that a person stopped did not fail.
func (s *execution) failure(limited context.Context, what string, reason workflow.HoldReason, err error) *workflow.Hold {
	hold := &workflow.Hold{Reason: reason, Cause: sentence("%s failed: %v", what, err)}
	switch {
	case err == nil:
		return nil
	case s.stopped():
		s.logf("Stopped.")
		return nil
	case errors.Is(err, agent.ErrBudget):
		hold = outOfBudget()
	case errors.Is(context.Cause(limited), errTimedOut):
		hold = &workflow.Hold{Reason: workflow.Timeout, Cause: sentence("%s was stopped at its `timeout` of %s", what, s.env.Timeout)}
	}
	s.logf("%s", hold.Cause)
	return hold
}
