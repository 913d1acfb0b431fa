package facts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"sluice/runner/store"
	"sluice/workflow"

	"golang.org/x/sync/errgroup"

	"sluice/gh"
	"sluice/webhooks"
	"sluice/workflow/act"
)

// inOrder finds the webhook's facts, unless an earlier act has not been handled: webhooks get lost
// and overtake one another. Then it finds that act's, and the webhook has to come again.
func (l *lookup) inOrder(ctx context.Context, hook Hook) (own []Facts, err error) {
	var earlier *missed
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		earlier, err = l.firstMissed(groupCtx, hook)
		return err
	})
	group.Go(func() (err error) {
		own, err = l.about(groupCtx, hook)
		return err
	})
	switch err := group.Wait(); {
	case err != nil:
		return nil, err
	case earlier != nil:
		return l.catchUp(ctx, *earlier)
	case len(own) == 0:
	case l.listed != nil && !shows(*l.listed, own[len(own)-1]):
		if err := l.client.Behind("what the webhook tells of", l.acted); err != nil && own[len(own)-1].Act.Writer {
			return nil, err // nobody else can make the issue wait, as by deleting a comment
		}
	case hook.Kind == webhooks.Commented:
		l.markRead(hook)
	}
	return own, nil
}

// missed is an act whose webhook has not come, with one that is made up for it.
type missed struct {
	Hook
	commandsIn []string // the nodes of its comments, or its review, that hold a command
}

// firstMissed finds the oldest act that came before the webhook's and has not been handled. A final
// decision can't be taken back, so before one it looks further than at its own thread's comments.
func (l *lookup) firstMissed(ctx context.Context, hook Hook) (*missed, error) {
	mark, run, own := l.bookmarkOf(hook), l.issue.Live(), hook.act(l.issue)
	switch {
	case run == nil, slices.Contains(l.issue.Handled, actName(hook.Event)):
		return nil, nil
	case hook.Kind == webhooks.Commented && (hook.Comment.ID <= mark.ID || !own.Speaks(own.Text)):
		return nil, nil
	case own.MayBeFinal(run.Decision != nil):
		return l.firstMissedInRun(ctx, hook, run)
	case hook.Kind != webhooks.Commented && hook.Kind != webhooks.Recheck:
		return nil, nil
	}
	comments, err := l.client.Comments(ctx, hook.Thread.Number, mark.At)
	if err != nil {
		return nil, err
	}
	if l.listed = (&gh.Conversation{Comments: comments}); hook.Thread.Number == l.issue.Number {
		l.onIssue = comments
	}
	first, err := l.firstBefore(ctx, hook, l.missedIn(hook, run, *l.listed))
	if err != nil || first == nil || !first.act(l.issue).MayBeFinal(run.Decision != nil) {
		return first, err
	}
	earlier, err := l.firstMissedInRun(ctx, first.Hook, run)
	return cmp.Or(earlier, first), err
}

// firstBefore picks the oldest of the acts that came before the webhook's and are worth a request.
func (l *lookup) firstBefore(ctx context.Context, hook Hook, all []missed) (first *missed, err error) {
	own := hook.act(l.issue)
	for _, m := range all {
		a := m.act(l.issue)
		if hook.Kind != webhooks.Recheck && !a.Precedes(own) || first != nil && !a.Precedes(first.act(l.issue)) {
			continue
		}
		if worth, _, err := l.worthAsking(ctx, a.By, a.At); err != nil {
			return nil, err
		} else if worth {
			first = &m
		}
	}
	return first, nil
}

// catchUp finds the facts of a missed act. A submission is passed over, since it needs the issue's
// body as it was then, and so are most edited acts. If their webhooks ever come, they count as written.
func (l *lookup) catchUp(ctx context.Context, m missed) ([]Facts, error) {
	l.found.Again = true
	if m.Kind == webhooks.Commented {
		l.markRead(m.Hook)
	} else {
		maps.Copy(l.found.Bookmarks, Passed(l.stored, m.Event))
	}
	a := m.act(l.issue)
	switch edited, err := l.edited(ctx, m); {
	case err != nil, act.ReadsIssue(a.Meaning().Name) && !a.OnPersonsPull(), edited && !a.MayObject():
		return nil, err
	case edited:
		err := l.authorize(ctx, &a.Origin)
		return []Facts{{Hook: m.Hook, Act: a, Edited: true}}, err
	}
	return l.about(ctx, m.Hook)
}

// edited reports whether an edit keeps the act from being obeyed.
func (l *lookup) edited(ctx context.Context, m missed) (bool, error) {
	for _, node := range m.commandsIn {
		edited, by, err := l.client.LastEdit(ctx, node)
		if err != nil || edited && !m.act(l.issue).SurvivesEditBy(by) {
			return edited, err
		}
	}
	return false, nil
}

// bookmark says how far a thread has been read for commands.
type bookmark struct {
	ID int64     `json:"id"` // of the last comment
	At time.Time `json:"at"`
	// Passed names the other acts that are not to be caught up on: they have been, or are set aside.
	Passed []string `json:"passed,omitzero"`
}

func bookmarkField(hook webhooks.Event) string { return fmt.Sprint("read/", hook.Thread.Number) }

func bookmarkIn(stored map[string][]byte, hook webhooks.Event) bookmark {
	mark, _ := store.Decode[bookmark](stored[bookmarkField(hook)]) // with none, the rules still drop repeats
	return mark
}

func (l *lookup) bookmarkOf(hook Hook) bookmark { return bookmarkIn(l.stored, hook.Event) }

// markRead moves the thread's bookmark on to the comment.
func (l *lookup) markRead(comment Hook) {
	if mark := l.bookmarkOf(comment); comment.Comment.ID > mark.ID {
		mark.ID, mark.At = comment.Comment.ID, comment.At
		l.found.Bookmarks[bookmarkField(comment.Event)] = store.Encode(mark)
	}
}

// Passed returns the field to store so that the webhook's act is never caught up on.
func Passed(stored map[string][]byte, hook webhooks.Event) map[string][]byte {
	mark := bookmarkIn(stored, hook)
	mark.Passed = append(mark.Passed, actName(hook))
	return map[string][]byte{bookmarkField(hook): store.Encode(mark)}
}

// dealtWith reports whether the act has been handled or passed over.
func (l *lookup) dealtWith(m missed) bool {
	name := actName(m.Event)
	return slices.Contains(l.issue.Handled, name) || slices.Contains(l.bookmarkOf(m.Hook).Passed, name)
}

// actName is the same for an act's webhook and for one that is made up for it.
func actName(hook webhooks.Event) string {
	switch review := max(hook.Review.ID, hook.Comment.ReviewID); {
	case review != 0:
		return workflow.ActID(workflow.ByReview, review)
	case hook.Comment.ID != 0:
		return workflow.ActID(workflow.ByComment, hook.Comment.ID)
	case hook.Kind == webhooks.CheckButton:
		return workflow.ActID(workflow.ByButton, hook.Delivery)
	}
	return fmt.Sprint(hook.Kind, "/", hook.At.Unix())
}
