package display

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/workflow/effect"
	"sluice/workflow/state"
)

// The least time between two edits of the status comment that change no phase. It is the one
// thing that can be written less often, so it is what gives way to GitHub's limit on writes.
const (
	statusPause        = 2 * time.Second
	limitedStatusPause = 15 * time.Second
)

// gatePause is how long the label and the status comment may lag while people go from gate to gate.
const gatePause = 5 * time.Second

// post creates a comment exactly once, however often it is tried, and returns its id.
func (p *pass) post(ctx context.Context, field, key string, thread int, body string) (int64, error) {
	triedBefore := p.recall(field).Tried
	if err := p.beforeWriting(ctx, field); err != nil {
		return 0, err
	}
	return p.client.Post(ctx, thread, key, body, triedBefore)
}

func (p *pass) edit(ctx context.Context, field, key string, id int64, body string) error {
	if err := p.beforeWriting(ctx, field); err != nil {
		return err
	}
	return p.client.Edit(ctx, id, key, body)
}

// sayOnce posts a reply, unless it has been posted.
func (p *pass) sayOnce(ctx context.Context, field string, reply effect.Reply) error {
	if p.recall(field).ID != 0 {
		return nil
	}
	id, err := p.post(ctx, field, field, reply.Thread, view.Reply(reply))
	if err != nil {
		return err
	}
	return p.remember(ctx, field, written{ID: id})
}

func (p *pass) showNotice(ctx context.Context, run *state.Run, want view.Notice) (err error) {
	field := fieldOf(run.Name, "notice", want.Key)
	last := p.recall(field)
	now := written{ID: last.ID}
	if want.Form { // Ticks are people's own edits. To write them back could undo the next one.
		now.Hash = hash(strings.ReplaceAll(want.Body, "[x]", "[ ]"))
	}
	if want.Form && want.Create {
		now.Thread = cmp.Or(last.Thread, want.Thread)
	}
	if want.Reminder != "" {
		now.At = cmp.Or(last.At, time.Now())
	}
	switch {
	case last.ID != 0 && want.Reminder != "":
		return p.remindOf(ctx, field, want, last.At)
	case last.ID != 0 && (last.Hash == now.Hash || !want.Form):
		return nil // a notice is a message; only a form is kept up to date
	case last.ID != 0:
		if err = p.edit(ctx, field, field, last.ID, want.Body); gh.Gone(err) && want.Create {
			now.ID, err = p.post(ctx, field, field, want.Thread, want.Body)
		} else if gh.Gone(err) {
			err = nil
		}
	case !want.Create && !last.Tried || want.NeedsPull != "":
		return nil
	default:
		if err = p.requestReviews(ctx, want); err == nil {
			now.ID, err = p.post(ctx, field, field, want.Thread, want.Body)
			p.later(want.RemindAfter)
		}
	}
	if err != nil {
		return err
	}
	return p.remember(ctx, field, now)
}

// remindOf posts a notice's reminder once that is due.
func (p *pass) remindOf(ctx context.Context, field string, notice view.Notice, posted time.Time) error {
	field += "/reminder"
	if wait := time.Until(posted.Add(notice.RemindAfter)); wait > 0 || p.recall(field).ID != 0 {
		p.later(wait)
		return nil
	}
	id, err := p.post(ctx, field, field, notice.Thread, notice.Reminder)
	if err != nil {
		return err
	}
	return p.remember(ctx, field, written{ID: id})
}

// requestReviews passes over a refusal: somebody who cannot be asked is still mentioned.
func (p *pass) requestReviews(ctx context.Context, notice view.Notice) error {
	if len(notice.Reviewers) == 0 || notice.Thread == p.issue.Number {
		return nil
	}
	if err := p.client.RequestReviews(ctx, notice.Thread, notice.Reviewers); !gh.Refused(err) {
		return err
	}
	return nil
}

// betweenGates reports whether the run has only just gone back to work. If it soon needs a person
// again, saying so twice would take five requests.
func (p *pass) betweenGates(ctx context.Context) bool {
	const field = "resumed"
	last, status := p.recall(field), p.recall("status")
	now := written{}
	if status.Name == view.LabelName(state.PhaseNeedsYou) && status.Posts == p.issue.StatusPosts &&
		p.view.Label().Name == view.LabelName(state.PhaseWorking) {
		now.At = cmp.Or(last.At, time.Now())
	}
	if now.At != last.At {
		p.try(p.remember(ctx, field, now))
	}
	wait := min(gatePause, time.Until(now.At.Add(gatePause)))
	p.later(wait)
	return wait > 0
}

// showStatus edits the one status comment, or replaces it if it is gone or was asked for afresh.
func (p *pass) showStatus(ctx context.Context) error {
	const field = "status"
	body, last := p.view.Status(), p.recall(field)
	if body == "" {
		return nil
	}
	now := written{ID: last.ID, Thread: p.issue.Number, Hash: hash(body), At: time.Now(), Name: p.view.Label().Name, Posts: p.issue.StatusPosts}
	key := fmt.Sprint(field, "/", now.Posts)
	if last.ID != 0 && last.Posts == now.Posts && !last.Tried {
		if last.Hash == now.Hash {
			return nil
		}
		pause := statusPause
		if p.client.HasRateLimits() {
			pause = limitedStatusPause
		} else if now.Name == view.LabelName(state.PhaseNeedsYou) {
			pause = gatePause
		}
		if wait := pause - now.At.Sub(last.At); wait > 0 && last.Name == now.Name {
			p.later(min(wait, pause))
			return nil
		}
		if err := p.edit(ctx, field, key, last.ID, body); err == nil {
			return p.remember(ctx, field, now)
		} else if !gh.Gone(err) {
			return err
		}
	}
	var err error
	if now.ID, err = p.post(ctx, field, key, p.issue.Number, body); err != nil {
		return err
	}
	if last.ID != 0 && last.ID != now.ID {
		if err := p.client.DeleteComment(ctx, last.ID); err != nil {
			return err
		}
	}
	return p.remember(ctx, field, now)
}

// showLabel takes the old label off first, so that the issue never has two.
func (p *pass) showLabel(ctx context.Context) error {
	const field = "label"
	last, want := p.recall(field), p.view.Label()
	if last.Name == want.Name && !last.Tried || p.issue.IsPull { // a person's pull request keeps its own labels
		return nil
	}
	if err := p.beforeWriting(ctx, field); err != nil {
		return err
	}
	if last.Name != "" && last.Name != want.Name {
		if err := p.client.RemoveLabel(ctx, p.issue.Number, last.Name); err != nil {
			return err
		}
	}
	if want.Name != "" {
		if err := p.client.SetLabel(ctx, p.issue.Number, want); err != nil {
			return err
		}
	}
	return p.remember(ctx, field, written{Name: want.Name})
}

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
