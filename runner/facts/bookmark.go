package facts

import (
	"fmt"
	"slices"
	"time"

	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
)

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

// actName is the same for an act's webhook and for one that is made up in its place.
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
