// Package display keeps GitHub showing the state of each issue, and posts Sluice's replies.
//
// What GitHub shows is a projection: render the state, compare it with what was last written,
// and write the difference. No work waits for it, and changes that come quickly are written once.
package display

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/state"
)

const (
	// refusalPause is the wait before trying again what GitHub has refused.
	refusalPause = time.Minute
	// pausePerTask spaces the passes, each of which renders every task.
	pausePerTask = 4 * time.Millisecond
)

// Links makes the signed addresses of Sluice's own pages.
type Links interface {
	Log(repoID int64, issue int, subject workflow.Subject) string
	Bundle(name string) string
	Attachment(repoID int64, subject workflow.Subject, a workflow.Attachment) string
}

// Display writes to GitHub. It is safe for concurrent use.
type Display struct {
	GitHub *gh.App
	Queue  *queue.Queue
	Logs   *queue.Logs
	Links  Links
	Log    *slog.Logger
}

func (d *Display) view(issue *state.Issue) view.View {
	return view.View{
		Issue: issue, Web: d.GitHub.Repo(issue.Repo).WebURL(), BundleURL: d.Links.Bundle,
		LogURL: func(subject workflow.Subject) string { return d.Links.Log(issue.Repo.ID, issue.Number, subject) },
		AttachmentURL: func(subject workflow.Subject, a workflow.Attachment) string {
			return d.Links.Attachment(issue.Repo.ID, subject, a)
		},
	}
}

// pass brings GitHub up to date with one state of an issue.
type pass struct {
	*Display
	*memory
	view   view.View
	issue  *state.Issue
	home   store.Home
	client *gh.Client

	again  time.Duration // if set, something is left for a pass that much later
	failed error         // GitHub or the network failed, so the queue must try again
}

// Update serves a display's mailbox: however many messages wait, it makes one pass.
func (d *Display) Update(ctx context.Context, lease *queue.Lease) error {
	messages, err := store.DecodeAll[message](lease.Messages)
	if err != nil {
		return err
	}
	issue, err := store.ReadIssue(ctx, d.Queue, messages[0].RepoID, messages[0].Issue)
	if err != nil {
		return err
	}
	p := &pass{
		Display: d, memory: &memory{lease, map[string]bool{}}, view: d.view(issue), issue: issue,
		home: store.Home{Repo: issue.Repo, Issue: issue.Number}, client: d.GitHub.Repo(issue.Repo),
	}
	if err := p.show(ctx, messages); err != nil {
		if lost := p.repeatIfLeaseLost(ctx); lost != nil {
			d.Log.Error("something outdated may be shown until its next change", "repo", p.home.Repo.ID, "issue", p.home.Issue, "error", lost)
		}
		return err
	}
	pauseAfterPass(ctx, issue)
	return nil
}

func (p *pass) show(ctx context.Context, messages []message) error {
	opened, audits := map[int]bool{}, map[int]bool{}
	for _, m := range messages {
		opened[m.Opened], audits[m.Audit] = true, true
		if m.Edit != nil {
			p.try(p.onEdit(ctx, *m.Edit))
		}
		for _, field := range m.Unsure {
			p.try(p.invalidate(ctx, field))
		}
	}
	for thread := range audits {
		p.try(p.audit(ctx, thread))
	}
	change := queue.Change{Ack: len(messages)}
	for _, run := range p.issue.Runs {
		if run.Archived {
			change.Delete = append(change.Delete, p.fieldsOf(run)...)
		} else if p.showRun(ctx, run, opened) && run.Cleanup.Done && !run.ReadsReviews() {
			change.Send = append(change.Send, p.home.Message(event.Shown{Run: run.Name}))
		}
	}
	if !p.betweenGates(ctx) {
		p.try(p.showStatus(ctx))
		p.try(p.showLabel(ctx))
	}
	if p.failed != nil {
		return p.failed
	}
	if p.again > 0 {
		p.remind(&change)
	}
	return p.lease.Commit(ctx, change)
}

func (p *pass) redraw() store.Redraw {
	return store.Redraw{RepoID: p.home.Repo.ID, Issue: p.home.Issue}
}

// pauseAfterPass lets messages gather. Without it a run would cost the square of its size.
func pauseAfterPass(ctx context.Context, issue *state.Issue) {
	if run := issue.Latest(); run != nil {
		select {
		case <-time.After(pausePerTask * time.Duration(len(run.Tasks))):
		case <-ctx.Done():
		}
	}
}

// showRun reports whether GitHub now shows all of the run. A person who is called must find
// the card and the check ready, so those come first.
func (p *pass) showRun(ctx context.Context, run *state.Run, opened map[int]bool) bool {
	waiting := p.again
	p.again = 0
	for _, pull := range p.view.Pulls(run) {
		p.try(p.showPull(ctx, run, pull, opened))
	}
	for _, check := range p.view.Checks(run) {
		p.try(p.showCheck(ctx, run, check))
	}
	for _, review := range p.view.Reviews(run) {
		p.try(p.showReview(ctx, run, review))
	}
	for _, notice := range p.view.Notices(run) {
		if p.failed == nil {
			p.try(p.showNotice(ctx, run, notice))
		}
	}
	whole := p.again == 0 && p.failed == nil
	p.later(waiting)
	return whole
}

// try records a write's error. One that fails does not keep the others from being made.
func (p *pass) try(err error) {
	switch {
	case err == nil:
	case gh.Gone(err):
		p.Log.Warn("something that Sluice wrote is gone", "repo", p.home.Repo.ID, "issue", p.home.Issue, "error", err)
	case gh.Refused(err):
		p.Log.Error("GitHub refused a write", "repo", p.home.Repo.ID, "issue", p.home.Issue, "error", err)
		p.later(refusalPause)
	default:
		p.failed = errors.Join(p.failed, err)
	}
}

func (p *pass) later(wait time.Duration) {
	if wait > 0 && (p.again == 0 || wait < p.again) {
		p.again = wait
	}
}

// remind sets a timer for the next pass, unless one is due by then anyway.
func (p *pass) remind(change *queue.Change) {
	const field = "reminder"
	now := time.Now()
	if due := p.recall(field).At; due.After(now) && !due.After(now.Add(p.again+time.Second/10)) {
		return
	}
	change.Send = append(change.Send, store.After(p.again, p.redraw().Message()))
	change.Set = map[string][]byte{field: store.Encode(written{At: now.Add(p.again - time.Second/20)})}
}
