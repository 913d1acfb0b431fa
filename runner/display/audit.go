package display

import (
	"context"
	"maps"
	"time"

	"sluice/gh/view"
)

// audit puts a thread's comments right. Of twins, which a replica that was given up for dead can
// leave, one stays. A status comment or an open form that is gone is marked to be written again.
func (p *pass) audit(ctx context.Context, thread int) error {
	if thread == 0 {
		return nil
	}
	comments, err := p.client.Comments(ctx, thread, time.Time{})
	if err != nil {
		return err
	}
	there, known := map[int64]bool{}, map[int64]bool{}
	for _, comment := range comments {
		there[comment.ID] = true
	}
	for field := range maps.Clone(p.lease.State) {
		last := p.recall(field)
		known[last.ID] = true
		if last.Thread == thread && !there[last.ID] {
			if err := p.invalidate(ctx, field); err != nil {
				return err
			}
		}
	}
	kept := map[string]int64{}
	for _, comment := range comments {
		key, marked := view.MarkedKey(comment.Body)
		if !marked || comment.By != p.GitHub.Bot {
			continue
		}
		twin := kept[key]
		if twin == 0 || known[comment.ID] {
			kept[key] = comment.ID
		} else {
			twin = comment.ID
		}
		if twin != 0 {
			if err := p.client.DeleteComment(ctx, twin); err != nil {
				return err
			}
		}
	}
	return nil
}
