package display

import (
	"context"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/workflow/state"
)

// showReview posts a reviewing agent's review once. A review can't be deleted, so a try whose answer was lost
// is repeated only when GitHub's list has had time to show it.
func (p *pass) showReview(ctx context.Context, run *state.Run, want view.Review) error {
	field := fieldOf(run.Name, "review", want.Key)
	last := p.recall(field)
	if last.ID != 0 {
		return nil
	}
	if last.Tried {
		id, err := p.client.FindReview(ctx, want.Pull, field)
		if err != nil {
			return err
		} else if id != 0 {
			return p.remember(ctx, field, written{ID: id})
		}
		if waited, err := p.waitedFor(ctx, field+"/unseen"); err != nil || waited < gh.MaxLag {
			p.later(max(unseenPause, min(waited, gh.MaxLag-waited)))
			return err
		}
		if err := p.remember(ctx, field+"/unseen", written{}); err != nil {
			return err
		}
	}
	if err := p.beforeWriting(ctx, field); err != nil {
		return err
	}
	id, err := p.client.PostReview(ctx, field, want)
	switch {
	case gh.Refused(err) && run.Ended(): // as on a locked pull request, which must not keep the run from being archived
		return nil
	case err != nil:
		return err
	}
	return p.remember(ctx, field, written{ID: id})
}
