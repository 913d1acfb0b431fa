package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/gh"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/command"
)

// bookmark says how far a thread has been read for commands.
type bookmark struct {
	ID int64     `json:"id"` // of the last comment
	At time.Time `json:"at"`
	// Passed names the other acts that are not to be caught up on: they have been, or are set aside.
	Passed []string `json:"passed,omitzero"`
}

func bookmarkField(hook webhooks.Event) string { return fmt.Sprint("read/", hook.Thread.Number) }

func (h *handling) bookmarkOf(hook webhooks.Event) bookmark {
	mark, _ := store.Decode[bookmark](h.state[bookmarkField(hook)]) // with none, the rules still drop repeats
	return mark
}

func (h *handling) markRead(comment webhooks.Event) {
	mark := h.bookmarkOf(comment)
	mark.ID, mark.At = comment.Comment.ID, comment.At
	h.set(bookmarkField(comment), store.Encode(mark))
}

func (h *handling) markPassed(hook webhooks.Event) {
	mark := h.bookmarkOf(hook)
	mark.Passed = append(mark.Passed, actName(hook))
	h.set(bookmarkField(hook), store.Encode(mark))
}

// actName is the same for an act's webhook and for what Sluice makes up in its place.
func actName(hook webhooks.Event) string {
	if review := max(hook.Review.ID, hook.Comment.ReviewID); review != 0 {
		return fmt.Sprint(workflow.ByReview, "/", review)
	} else if hook.Comment.ID != 0 {
		return fmt.Sprint(workflow.ByComment, "/", hook.Comment.ID)
	} else if hook.Kind == webhooks.CheckButton {
		return pressName(hook.Delivery)
	}
	return fmt.Sprint(hook.Kind, "/", hook.At.Unix())
}

// inOrder reads the webhook, unless an earlier act has not been seen: webhooks get lost and overtake
// one another. Then that act is read in its place, and the webhook's turn comes again.
func (r *reading) inOrder(ctx context.Context) (events []workflow.Event, err error) {
	var earlier *missed
	r.issue.Index()
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		earlier, err = r.firstUnseen(groupCtx)
		return err
	})
	group.Go(func() (err error) {
		own := *r // the other reads the webhook meanwhile
		events, err = own.act(groupCtx)
		return err
	})
	switch err := group.Wait(); {
	case err != nil:
		return nil, err
	case earlier != nil:
		return earlier.catchUp(ctx)
	case r.hook.Kind == webhooks.Commented && len(events) > 0 && r.hook.Comment.ID > r.bookmarkOf(r.hook).ID:
		r.markRead(r.hook)
	}
	return events, nil
}

// missed is an act whose webhook has not come, with one that is made up in its place.
type missed struct {
	*reading
	commandsIn []string // the nodes of its comments, or its review, that hold a command
}

// firstUnseen finds the oldest act that came before the webhook's and has not been read. A final
// decision cannot be taken back, so before one it looks further than at its own thread's comments.
func (r *reading) firstUnseen(ctx context.Context) (*missed, error) {
	hook, mark, run := r.hook, r.bookmarkOf(r.hook), r.issue.Latest()
	switch {
	case run == nil || run.Ended(), slices.Contains(r.issue.Heard, actName(hook)):
		return nil, nil
	case hook.Kind == webhooks.Commented && (hook.Comment.ID <= mark.ID || !r.speaks(hook.Comment.Body)):
		return nil, nil
	case r.mayBeFinal():
		return r.firstUnseenInRun(ctx, run)
	case hook.Kind != webhooks.Commented && hook.Kind != webhooks.Recheck:
		return nil, nil
	}
	comments, err := r.client.Comments(ctx, hook.Thread.Number, mark.At)
	if err != nil {
		return nil, err
	}
	first, err := r.firstOf(ctx, r.unseenIn(run, gh.Talk{Comments: comments}))
	if err != nil || first == nil || !first.mayBeFinal() {
		return first, err
	}
	earlier, err := first.firstUnseenInRun(ctx, run)
	if earlier != nil {
		first = earlier
	}
	return first, err
}

// unseenIn lists the comments and reviews of this thread that stand for a command and have not been read.
func (r *reading) unseenIn(run *workflow.Run, talk gh.Talk) (unseen []*missed) {
	mark := r.bookmarkOf(r.hook)
	for _, comment := range talk.Comments {
		// What is older than the run may be from before Sluice had a say here.
		if comment.ID > mark.ID && !comment.ByBot && (r.hook.Thread.IsPull || !comment.At.Before(run.SubmittedAt)) && r.speaks(comment.Body) {
			unseen = append(unseen, &missed{r.with(r.hookOfComment(comment)), []string{comment.Node}})
		}
	}
	for _, review := range talk.Reviews {
		m := &missed{reading: r.with(r.hookOfReview(review))}
		for _, part := range append([]gh.InlineComment{{Node: review.Node, Body: review.Body}}, talk.Inline[review.Node]...) {
			if r.speaks(part.Body) {
				m.commandsIn = append(m.commandsIn, part.Node)
			}
		}
		state := m.hook.Review.State
		counts := state == webhooks.ReviewApproved || state == webhooks.ReviewChangesRequested || state == webhooks.ReviewComment && m.commandsIn != nil
		if counts && !review.ByBot {
			unseen = append(unseen, m)
		}
	}
	return slices.DeleteFunc(unseen, (*missed).dealtWith)
}

func (m *missed) dealtWith() bool {
	name := actName(m.hook)
	return slices.Contains(m.issue.Heard, name) || slices.Contains(m.bookmarkOf(m.hook).Passed, name)
}

// with is a reading of another webhook of the same thread.
func (r *reading) with(hook webhooks.Event) *reading {
	other := *r
	other.hook = hook
	return &other
}

// firstOf picks the oldest of the acts that came before the webhook's and are worth a request.
func (r *reading) firstOf(ctx context.Context, acts []*missed) (first *missed, err error) {
	for _, act := range acts {
		if r.hook.Kind != webhooks.Recheck && !act.precedes(r) || first != nil && !act.precedes(first.reading) {
			continue
		}
		if worth, _, err := r.worthAsking(ctx, act.hook.Sender.Login, act.hook.At); err != nil {
			return nil, err
		} else if worth {
			first = act
		}
	}
	return first, nil
}

// precedes orders two acts. GitHub's times are in whole seconds, and only ids of one kind can be
// compared. An accept is final, so where neither tells, what may be an objection goes before it.
func (r *reading) precedes(other *reading) bool {
	switch a, b := r.hook, other.hook; {
	case !a.At.Equal(b.At):
		return a.At.Before(b.At)
	case a.Kind == b.Kind && a.Kind != webhooks.CheckButton:
		return max(a.Comment.ID, a.Review.ID) < max(b.Comment.ID, b.Review.ID)
	case b.Kind == webhooks.IssueClosed && r.merges(): // which is what closes the issue
		return true
	}
	return other.meaning().Name == command.Accept && r.meaning().Name != command.Accept && !r.merges()
}

// speaks reports whether a comment has a command of Sluice's, or an attempt at one.
func (r *reading) speaks(body string) bool {
	c, problem := command.Parse(body, r.place())
	return c != nil || problem != nil
}

// catchUp reads the act. A submission is passed over, since it needs the issue's body as it was
// then, and so are most edited acts. If their webhooks ever come, they count as written.
func (m *missed) catchUp(ctx context.Context) ([]workflow.Event, error) {
	m.again = true
	if m.hook.Kind == webhooks.Commented {
		m.markRead(m.hook)
	} else {
		m.markPassed(m.hook)
	}
	switch edited, err := m.edited(ctx); {
	case err != nil, readsIssue(m.meaning().Name):
		return nil, err
	case edited:
		return m.unheard(ctx)
	}
	return m.act(ctx)
}

// edited reports whether an edit keeps the act from being obeyed. Edits run nothing, but an
// objection must not be lost for a mended typo, so its author's own don't count.
func (m *missed) edited(ctx context.Context) (bool, error) {
	for _, node := range m.commandsIn {
		edited, by, err := m.client.LastEdit(ctx, node)
		if err != nil || edited && (by != m.hook.Sender.Login || !m.mayObject()) {
			return edited, err
		}
	}
	return false, nil
}

// mayObject reports whether an accept could go against the act. A review can object in any of its comments.
func (m *missed) mayObject() bool {
	name := m.meaning().Name
	return slices.Contains(objections, name) || name == command.Stop || name == command.Pause || name == "" && m.hook.Kind == webhooks.Reviewed
}

// unheard tells the rules of an objection whose words may be somebody else's.
func (m *missed) unheard(ctx context.Context) ([]workflow.Event, error) {
	if !m.mayObject() {
		return nil, nil
	}
	o := m.origin(workflow.ByComment, fmt.Sprint(m.hook.Comment.ID))
	if m.hook.Kind == webhooks.Reviewed {
		o = m.origin(workflow.ByReview, fmt.Sprint(m.hook.Review.ID))
	}
	err := m.authorize(ctx, &o)
	return []workflow.Event{workflow.Unheard{Origin: o}}, err
}
