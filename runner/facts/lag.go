package facts

import (
	"context"
	"slices"
	"strings"
	"time"

	"sluice/gh"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/act"
)

// GitHub's lists can be seconds behind its webhooks. One that lacks the webhook's own act may lack
// earlier ones too, so the webhook waits until it is there, or until [gh.MaxLag] has passed.

// shows reports whether a thread's lists have come as far as the act. A review's inline comments
// are read by another request, which must have found all that these have.
func shows(listed gh.Conversation, f Facts) bool {
	switch f.Act.Gesture {
	case workflow.ByComment:
		return reaches(listed.Comments, f.Act.Number)
	case workflow.ByReview:
		if f.Kind == webhooks.ReviewCommented {
			return true // lacksInline has looked for its comment
		}
		at := slices.IndexFunc(listed.Reviews, func(r gh.Review) bool { return r.ID == f.Act.Number })
		return at >= 0 && len(listed.Inline[listed.Reviews[at].Node]) <= len(f.Act.Inline)
	default:
		return true
	}
}

func reaches(comments []gh.Comment, id int64) bool {
	return slices.ContainsFunc(comments, func(c gh.Comment) bool { return c.ID >= id })
}

// lacksInline reports whether a review must have more inline comments than were listed. Only an approval can be empty.
func lacksInline(f Facts) bool {
	if f.Kind == webhooks.ReviewCommented {
		return !slices.ContainsFunc(f.Act.Inline, func(c act.InlineComment) bool { return c.Node == f.Comment.NodeID })
	}
	return len(f.Act.Inline) == 0 && f.Act.Verdict != act.Approves && strings.TrimSpace(f.Act.Text) == ""
}

// commentsUpTo lists the issue's comments, once the list has come to the one with that id, if it is not zero.
func (l *lookup) commentsUpTo(ctx context.Context, id int64) ([]gh.Comment, error) {
	comments, err := l.client.Comments(ctx, l.issue.Number, time.Time{})
	if err == nil && id != 0 && !reaches(comments, id) {
		err = l.client.Behind("the command's comment", l.acted)
	}
	return comments, err
}

// awaitEnd takes what was found of the end of a thread that is known to be closed.
func (l *lookup) awaitEnd(end *Hook, err error) (*Hook, error) {
	if err == nil && end == nil {
		err = l.client.Behind("who closed a thread", l.acted)
	}
	return end, err
}

// awaitResult keeps a result of CI from the rules until GitHub lists it, since they go by the list.
// They read that only for a commit that has failed.
func (l *lookup) awaitResult(ctx context.Context, hook Hook) error {
	run, commit := l.issue.Run(hook.Subject.Run), workflow.Commit(hook.Branches.Commit)
	behind := l.client.Behind("a result of CI", hook.Result.At)
	if behind == nil || run == nil || run.Ended() || hook.Kind == webhooks.CIPassed && run.RedAt(commit) == nil {
		return nil
	}
	hasResult := l.client.HasCheckResult
	if hook.Result.Status != 0 {
		hasResult = l.client.HasStatus
	}
	if listed, err := hasResult(ctx, commit, max(hook.Result.Run, hook.Result.Status)); listed || gh.Refused(err) {
		return nil
	} else if err != nil {
		return err
	}
	return behind
}

// awaitLost fails while a thread's lists lack a comment or a review that came before the webhook's act.
func (l *lookup) awaitLost(lost []webhooks.Event, thread int, listed gh.Conversation) error {
	for _, e := range lost {
		lacking := e.Kind == webhooks.Commented && !reaches(listed.Comments, e.Comment.ID) ||
			e.Kind == webhooks.Reviewed && !slices.ContainsFunc(listed.Reviews, func(r gh.Review) bool { return r.ID == e.Review.ID })
		if err := l.client.Behind("an act whose webhook was lost", e.At); err != nil && lacking && e.Thread.Number == thread && (l.acted.IsZero() || !e.At.After(l.acted)) {
			return err
		}
	}
	return nil
}
