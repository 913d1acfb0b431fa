package runner

import (
	"context"
	"fmt"
	"runtime/debug"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
)

// hopelessAfter is how often a letter is tried that fails in a way that time does not mend.
// Then it is dropped, so that it cannot block its issue for ever.
const hopelessAfter = 5

// serveThread takes a thread's letters in order, and commits the outcome of each by itself.
func (r *Runner) serveThread(ctx context.Context, lease *queue.Lease) error {
	issue, err := store.LoadIssue(lease.State)
	if err != nil {
		return err
	}
	for attempt := lease.Attempt; len(lease.Letters) > 0; attempt = 1 {
		change, hopeless, err := r.tryLetter(ctx, lease, issue)
		if err != nil && hopeless && attempt >= hopelessAfter {
			r.Log.Error("dropping an event that cannot be handled", "box", lease.Box, "error", err)
			return lease.Commit(ctx, queue.Change{Ack: 1}) // the next lease starts from the stored state
		} else if err != nil {
			return err
		}
		change.Ack = 1
		if err := lease.Commit(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) tryLetter(ctx context.Context, lease *queue.Lease, issue *workflow.Issue) (change queue.Change, hopeless bool, err error) {
	defer func() {
		if bug := recover(); bug != nil {
			hopeless, err = true, fmt.Errorf("panic: %v\n%s", bug, debug.Stack())
		}
	}()
	letter, err := store.Decode[store.Letter](lease.Letters[0])
	if err != nil {
		return change, true, err
	}
	if change, passed, err := r.passOn(ctx, lease, letter); passed || err != nil {
		return change, gh.Refused(err), err
	}
	events, err := r.eventsIn(ctx, issue, letter)
	if err != nil {
		return change, gh.Refused(err), err
	}
	if len(events) == 0 && !store.HasIssue(lease.State) {
		return change, false, nil // not one of Sluice's issues, so nothing of it is kept
	}
	poke := store.Poke{RepoID: issue.Repo.ID, Issue: issue.Number}
	for _, event := range events {
		for _, effect := range issue.Step(r.GitHub.Now(), event) {
			r.dispatch(&change, store.Home{Repo: issue.Repo, Issue: issue.Number}, effect)
		}
		if opened, ok := event.(workflow.PullOpened); ok {
			poke.Opened = opened.Number
		}
	}
	change.Set = store.Changed(issue, lease.State)
	if issue.Latest() != nil && (len(change.Set) > 0 || poke.Opened != 0) {
		change.Send = append(change.Send, poke.Letter())
	}
	return change, false, nil
}

// eventsIn turns a letter into the events that the rules take.
func (r *Runner) eventsIn(ctx context.Context, issue *workflow.Issue, letter store.Letter) ([]workflow.Event, error) {
	switch {
	case letter.Webhook != nil:
		return r.reading(issue, *letter.Webhook, letter.Subject).events(ctx)
	case letter.Look != nil:
		return look(ctx, r.GitHub.Repo(issue.Repo), issue.Run(letter.Look.Run), letter.Look.Branch)
	}
	return []workflow.Event{letter.Event.Value}, nil
}
