package runner

import (
	"bytes"
	"context"

	"sluice/gh"
	"sluice/runner/facts"
	"sluice/runner/store"
	"sluice/webhooks"
)

// movedField holds, in a repository's mailbox, the last webhook that told of a change to it.
const movedField = "moved"

// followMove returns the message with the repository's new address, if it has failed because of a
// transfer. The old installation's tokens then open nothing, and the news of it waits behind that very message.
func (h *handling) followMove(ctx context.Context, message store.Message) (store.Message, error) {
	hook, repo := message.Webhook, h.issue.Repo
	if hook != nil {
		repo = store.RepoOf(*hook)
	}
	if hook != nil && hook.Kind == webhooks.RepoChanged && hook.Thread.Number == 0 {
		h.set(movedField, store.Encode(hook))
		return message, nil
	}
	if !h.retried || repo.ID == 0 {
		return message, nil
	}
	moved, err := store.ReadField[webhooks.Event](ctx, h.Queue, webhooks.Mailbox(repo.ID, 0), movedField)
	if err != nil || moved.Installation == 0 || moved.Installation == repo.Installation {
		return message, err
	}
	if err := h.GitHub.Repo(repo).Reach(ctx); !gh.Refused(err) {
		return message, err // it is the news that is old
	}
	h.followRepo(moved)
	if hook != nil {
		message.Webhook = new(*hook)
		message.Webhook.Repo, message.Webhook.Installation = moved.Repo, moved.Installation
	}
	return message, nil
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
	case hook.Kind == webhooks.Recheck || bytes.Equal(h.stored[leftField], store.Encode(hook.Installation)):
		return
	}
	h.issue.Repo = store.RepoOf(hook)
}

// followNames brings the issue's names up to date, since any of them can change at any time.
func (h *handling) followNames(hook facts.Hook) {
	h.followRepo(hook.Event)
	if hook.Subject.Run == "" && hook.Thread.Title != "" {
		h.issue.Title, h.issue.Assignees, h.issue.IsPull = hook.Thread.Title, hook.Thread.Assignees, hook.Thread.IsPull
	}
}
