package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/queue"
	"sluice/runner/facts"
	"sluice/runner/store"
	"sluice/workflow/effect"
	"sluice/workflow/job"
)

const (
	// hopelessAfter is how often a message or a job is tried, over about 2.5 minutes, that fails in
	// a way that time seldom mends.
	hopelessAfter = 12

	// A notice that cannot be posted is tried again after as long as it has waited, within these bounds.
	firstNoticePause, lastNoticePause = time.Second, 10 * time.Minute
)

// errBug marks a panic, and what is stored in a form that this version cannot read.
var errBug = errors.New("an error in Sluice")

func hopeless(err error, attempt int) bool {
	return attempt >= hopelessAfter && (errors.Is(err, errBug) || gh.Refused(err) && !errors.Is(err, gh.ErrWait))
}

// withDecoded hands a message or a job to its handler.
func withDecoded[T any](body []byte, handle func(T) error) (err error) {
	defer func() {
		if bug := recover(); bug != nil {
			err = fmt.Errorf("%w: panic: %v\n%s", errBug, bug, debug.Stack())
		}
	}()
	value, err := store.Decode[T](body)
	if err != nil {
		return fmt.Errorf("%w: %w", errBug, err)
	}
	return handle(value)
}

// reasonFor is as much of a failure as belongs on GitHub.
func reasonFor(err error) string {
	if errors.Is(err, errBug) {
		return errBug.Error()
	}
	return "GitHub's refusal (" + gh.Reason(err) + ")"
}

// setAside takes the first message out of its mailbox, and has whoever waits for it told.
func (r *Runner) setAside(ctx context.Context, lease *queue.Lease, cause error) error {
	issue, err := r.loadIssue(lease) // the failed try may have changed it
	if err != nil {
		return err
	}
	h, body := r.handling(issue, lease), lease.Messages[0]
	summary, _, _ := strings.Cut(cause.Error(), "\n")
	u := store.Unhandled{
		ID: strings.ToLower(rand.Text()[:8]), At: r.GitHub.Now(), From: lease.Mailbox, Body: body, Cause: summary,
		Repo: issue.Repo, Thread: issue.Number, What: store.KindOf(body),
	}
	message, _ := store.Decode[store.Message](body) // that may be what failed
	_, lost := message.Event.Value.(job.Failed)
	failed := fmt.Sprintf("because of %s. It is set aside as `%s`", reasonFor(cause), u.ID)
	if ticket, ends := store.JobEndedBy(body); ends {
		h.send(jobFailure(h.home(), ticket, "Sluice could not take in the outcome of a step, "+failed+"."))
	} else if hook := message.Webhook; hook != nil {
		u.Repo, u.Thread = store.RepoOf(*hook), hook.Thread.Number
		if !hook.Sender.Bot && hook.Sender.Login != "" && u.Thread != 0 {
			u.By = hook.Sender.Login
			u.Notice = "Sluice could not handle what you did here, " + failed + ", and has had no effect. Do it again, or ask the server's operator to replay it."
			h.change.Set = facts.Passed(h.stored, *hook) // or else each later command would catch up on it, and fail too
		}
	} else if run := issue.Latest(); lost && run != nil {
		u.By, u.Notice = run.Submission.By, "Sluice could not record the end of a step, "+failed+". The step waits until the server's operator replays it."
	}
	h.send(store.UnhandledMessage{Keep: &u}.To(u.ID))
	h.change.Ack = 1
	r.Log.Error("setting an event aside; sluice unhandled lists and replays it", "id", u.ID, "mailbox", lease.Mailbox, "error", cause)
	return lease.Commit(ctx, h.change)
}

// serveUnhandled keeps what was set aside until the operator replays or drops it.
func (r *Runner) serveUnhandled(ctx context.Context, lease *queue.Lease) error {
	u, stateErr := store.Decode[store.Unhandled](lease.State[store.UnhandledField])
	message, err := store.Decode[store.UnhandledMessage](lease.Messages[0])
	if err := errors.Join(stateErr, err); err != nil {
		return err
	}
	change, timer := queue.Change{Ack: 1}, store.UnhandledMessage{}.To(strings.TrimPrefix(string(lease.Mailbox), store.Unhandleds))
	keep := func(u store.Unhandled) { change.Set = map[string][]byte{store.UnhandledField: store.Encode(u)} }
	switch {
	case message.Keep != nil:
		keep(*message.Keep)
		change.Send = []queue.Message{timer}
	case u.ID == "": // it has been replayed or dropped
	case message.Replay:
		change.Delete, change.Send = []string{store.UnhandledField}, []queue.Message{{To: u.From, Body: u.Body}}
	case message.Drop:
		change.Delete = []string{store.UnhandledField}
	case u.Notice == "":
	case r.tellAuthor(ctx, u):
		u.Notice = ""
		keep(u)
	default:
		change.Send = []queue.Message{store.After(min(max(firstNoticePause, r.GitHub.Now().Sub(u.At)), lastNoticePause), timer)}
	}
	return lease.Commit(ctx, change)
}

// tellAuthor posts the notice itself, since a reply job gives up when GitHub refuses it.
func (r *Runner) tellAuthor(ctx context.Context, u store.Unhandled) (told bool) {
	reply := view.Reply(effect.Reply{Thread: u.Thread, To: u.By, Text: u.Notice})
	_, err := r.GitHub.Repo(u.Repo).Post(ctx, u.Thread, store.Unhandleds+u.ID, reply, true)
	if err != nil {
		r.Log.Warn("cannot yet tell its author of what was set aside", "id", u.ID, "error", err)
	}
	return err == nil
}
