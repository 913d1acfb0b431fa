package display

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/event"
	"sluice/workflow/pullbody"
	"sluice/workflow/state"
)

func (p *pass) showPull(ctx context.Context, run *state.Run, want view.Pull, opened map[int]bool) error {
	field := fieldOf(run.Name, "pull", want.Key)
	last, content := p.recall(field), contentOf(want.Title, want.Body)
	if !last.Known && last.ID != 0 && (opened[int(last.ID)] || want.Number == int(last.ID)) {
		last.Known = true
		if err := p.remember(ctx, field, last); err != nil {
			return err
		}
	}
	switch {
	case want.Number == 0 && (last.ID == 0 || last.Known): // never opened, or closed without the right
		return p.openPull(ctx, run, field, want, content)
	case want.Number == 0:
		return nil // the state has yet to hear of it
	}
	now := last
	if last.Hash != content {
		pull, err := p.writeText(ctx, run, field, want)
		if err != nil {
			return err
		}
		now = p.recall(field)
		now.Hash, now.Node, now.Draft = content, pull.Node, pull.Draft
	}
	if now.ID != int64(want.Number) || now.Tried {
		now.ID, now.Tried = int64(want.Number), false
		if err := p.remember(ctx, field, now); err != nil {
			return err
		}
	}
	switch {
	case run.PullOf(want.Subject).State != workflow.PullOpen:
		return p.closeUnmarked(ctx, run, want)
	case want.Want == view.Open && run.ReachedTarget():
		return p.awaitMerge(ctx, run, want)
	case want.Want == view.Open && (now.Draft && !want.Draft || !now.Draft && want.BackToDraft):
		if err := p.client.SetDraft(ctx, now.Node, want.Draft); err != nil {
			return err
		}
		now.Draft = want.Draft
		return p.remember(ctx, field, now)
	}
	return p.endPull(ctx, run, want)
}

func (p *pass) openPull(ctx context.Context, run *state.Run, field string, want view.Pull, content string) error {
	pull, err := p.findOrOpen(ctx, field, want)
	if errors.Is(err, gh.ErrUnseen) {
		waited, err := p.waitedFor(ctx, field+"/unseen")
		if err != nil || waited < gh.MaxLag {
			p.later(max(unseenPause, waited/2))
			return err
		} else if !run.Ended() && want.Want != view.Closed {
			p.later(waited)
		}
	} else if !p.recall(field+"/unseen").At.IsZero() && err == nil {
		p.try(p.remember(ctx, field+"/unseen", written{}))
	}
	switch {
	case err == nil && pull.Number == 0, errors.Is(err, gh.ErrUnseen) && !gh.Refused(err):
		return nil
	case gh.Refused(err):
		return errors.Join(err, p.sayOnce(ctx, field+"/refused", effect.Reply{Thread: p.issue.Number, Text: fmt.Sprintf(
			"GitHub refuses to open a pull request from `%s` into `%s`: %s. The work is safe on that branch, and Sluice keeps trying.",
			want.Head, want.Base, gh.Reason(err))}))
	case err != nil:
		return err
	}
	now := written{ID: int64(pull.Number), Hash: content, Node: pull.Node, Draft: pull.Draft, Text: p.recall(field).Text}
	now.Text.add(want.Title, want.Body)
	if pull.Body != pullbody.Close(want.Body) { // an earlier try opened it, and people may have edited it since
		now.Hash, now.Text.Edited = "", true
	}
	return p.remember(ctx, field, now,
		store.Message{Owner: &store.Owner{Issue: p.issue.Number, Subject: want.Subject}}.To(p.home.Repo.ID, pull.Number),
		p.home.Message(event.PullOpened{Subject: want.Subject, Number: pull.Number, Head: pull.Head.Commit}))
}

// findOrOpen opens no pull request that is already unwanted. But an earlier try may have, unseen.
func (p *pass) findOrOpen(ctx context.Context, field string, want view.Pull) (gh.Pull, error) {
	switch {
	case want.Want == view.Closed && p.recall(field).Tried:
		return p.client.FindPull(ctx, want)
	case want.Want == view.Closed:
		return gh.Pull{}, nil
	}
	if err := p.beforeWriting(ctx, field); err != nil {
		return gh.Pull{}, err
	}
	want.Body = pullbody.Close(want.Body)
	return p.client.OpenPull(ctx, want)
}

// endPull closes a pull request that is no longer wanted. At the end of a run it also asks about
// an accepted one, in case the webhook that said it was merged never came.
func (p *pass) endPull(ctx context.Context, run *state.Run, want view.Pull) error {
	t := run.Task(want.Subject.Task)
	stillPushing := func(u *state.Task) bool {
		return u.Job() != nil && u.Job().Interruptible() && (t == nil || u == t)
	}
	if want.Want == view.Merged && run.Ended() && t.Merged.IntoBase {
		return p.awaitMerge(ctx, run, want)
	} else if want.Want != view.Closed || slices.ContainsFunc(run.Tasks, stillPushing) {
		return nil
	}
	pull, err := p.client.ClosePull(ctx, want.Number)
	if err != nil {
		return err
	}
	if pull.State() == workflow.PullOpen {
		p.later(max(mergePause, p.GitHub.Now().Sub(run.EndedAt)))
		return nil
	}
	return p.Queue.Post(ctx, p.ended(want, pull.State()))
}

func (p *pass) ended(pull view.Pull, how workflow.PullState) queue.Message {
	return p.home.Message(event.PullEnded{Subject: pull.Subject, Pull: workflow.Pull{Number: pull.Number, State: how}})
}
