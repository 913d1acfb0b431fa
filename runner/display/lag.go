package display

import (
	"context"
	"fmt"
	"time"

	"sluice/gh/view"
	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/state"
)

const (
	// unseenPause is the least wait before asking again for a pull request whose branch GitHub has yet to see.
	unseenPause = 500 * time.Millisecond
	// mergePause is the wait for GitHub to notice that a pull request's commits are in its base.
	mergePause = 5 * time.Second
	// mergePatience is how long that may take in all. Sometimes GitHub never notices.
	mergePatience = 3 * mergePause
)

// waitedFor returns how long ago it was first called for the field.
func (p *pass) waitedFor(ctx context.Context, field string) (time.Duration, error) {
	if since := p.recall(field).At; !since.IsZero() {
		return p.GitHub.Now().Sub(since), nil
	}
	return 0, p.remember(ctx, field, written{At: p.GitHub.Now()})
}

func unmarkedField(run *state.Run, pull view.Pull) string {
	return fieldOf(run.Name, "unmarked", fmt.Sprint(pull.Number))
}

// awaitMerge asks about a pull request whose commits are in its base. One that stays open counts as merged all the same.
func (p *pass) awaitMerge(ctx context.Context, run *state.Run, want view.Pull) error {
	field, isDelivery := unmarkedField(run, want), want.Want != view.Merged
	waited, err := p.waitedFor(ctx, field)
	if err != nil || isDelivery && waited < mergePatience { // its webhook is worth waiting for, since that says who merged
		p.later(mergePatience - waited)
		return err
	}
	pull, err := p.client.Pull(ctx, want.Number)
	switch {
	case err != nil, isDelivery && (pull.State() != workflow.PullOpen || pull.Head.Commit != run.Integration.Head.Commit):
		return err
	case pull.State() != workflow.PullOpen:
		return p.Queue.Post(ctx, p.ended(want, pull.State()))
	case waited < mergePatience:
		p.later(mergePause)
		return nil
	}
	// The state must hear of the merge before it hears of the closing.
	last := p.recall(field)
	last.Unmarked = true
	return p.remember(ctx, field, last, p.ended(want, workflow.PullMerged))
}

// closeUnmarked closes a pull request that has counted as merged without GitHub's word, and says why.
func (p *pass) closeUnmarked(ctx context.Context, run *state.Run, want view.Pull) error {
	field := unmarkedField(run, want)
	if !p.recall(field).Unmarked {
		return nil
	}
	pull, err := p.client.ClosePull(ctx, want.Number)
	if err == nil && pull.State() != workflow.PullMerged {
		err = p.sayOnce(ctx, field+"/said", effect.Reply{Thread: want.Number, Text: fmt.Sprintf(
			"This pull request's commits are in `%s`, but GitHub has not marked it as merged. Sluice counts it as merged, and has closed it.", want.Base)})
	}
	if err != nil {
		return err
	}
	return p.remember(ctx, field, written{})
}
