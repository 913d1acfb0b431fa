package runner

import (
	"bytes"
	"context"

	"sluice/gh"
	"sluice/runner/facts"
	"sluice/runner/store"
	"sluice/webhooks"
)

// movedField holds, in a repository's box, the last webhook that told of a change to it.
const movedField = "moved"

// followMove readdresses a letter that has failed because of a transfer. The old installation's
// tokens then open nothing, and the news of it waits in the issue's box behind that very letter.
func (h *handling) followMove(ctx context.Context, letter store.Message) error {
	hook, repo := letter.Webhook, h.issue.Repo
	if hook != nil {
		repo = store.RepoOf(*hook)
	}
	if hook != nil && hook.Kind == webhooks.RepoChanged && hook.Thread.Number == 0 {
		h.set(movedField, store.Encode(hook))
		return nil
	}
	if !h.retried || repo.ID == 0 {
		return nil
	}
	state, err := h.Queue.State(ctx, webhooks.Mailbox(repo.ID, 0))
	if err != nil {
		return err
	}
	moved, err := store.Decode[webhooks.Event](state[movedField])
	if err != nil || moved.Installation == 0 || moved.Installation == repo.Installation {
		return err
	}
	if err := h.GitHub.Repo(repo).Reach(ctx); !gh.Refused(err) {
		return err // it is the news that is old
	}
	h.followRepo(moved)
	if hook != nil {
		hook.Repo, hook.Installation = moved.Repo, moved.Installation
	}
	return nil
}

// followRepo takes the repository's names from a webhook. A late one may name an installation
// that the repository has left, and a reconcile only repeats what some issue knew.
func (h *handling) followRepo(hook webhooks.Event) {
	const leftField = "left"
	known := h.issue.Repo
	switch {
	case known.ID == 0:
	case hook.Kind == webhooks.RepoChanged && hook.Installation != known.Installation:
		h.set(leftField, store.Encode(known.Installation))
	case hook.Kind == webhooks.Recheck || bytes.Equal(h.state[leftField], store.Encode(hook.Installation)):
		return
	}
	h.issue.Repo = store.RepoOf(hook)
}

// followNames brings the issue's names up to date, since any of them can change at any time.
func (h *handling) followNames(hook facts.Hook) {
	h.followRepo(hook.Event)
	if hook.Subject.Run == "" && hook.Thread.Title != "" {
		h.issue.Title, h.issue.Assignees = hook.Thread.Title, hook.Thread.Assignees
	}
}
