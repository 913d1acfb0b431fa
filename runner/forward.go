package runner

import (
	"context"

	"sluice/gh/view"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
)

const ownerField = "owner"

// passOn handles the letters that belong to another thread: what happens on one of Sluice's
// pull requests goes to its issue, and a deployment to the issues whose commit it is.
func (r *Runner) passOn(ctx context.Context, lease *queue.Lease, letter store.Letter) (change queue.Change, passed bool, err error) {
	hook := letter.Webhook
	switch {
	case letter.Owner != nil:
		return queue.Change{Set: map[string][]byte{ownerField: store.Encode(letter.Owner)}}, true, nil
	case hook == nil || letter.Subject.Run != "":
		return change, false, nil
	case hook.Kind == webhooks.Deployed:
		change.Send, err = r.routeDeployment(ctx, hook)
		return change, true, err
	case !hook.Thread.IsPull || hook.Thread.Author != r.GitHub.Bot:
		return change, false, nil
	}
	// The stored owner outlasts a person's edit of the body; the marker is there before it.
	owner, err := store.Decode[store.Owner](lease.State[ownerField])
	if owner.Issue == 0 {
		owner.Issue, owner.Subject, _ = view.ParseMarker(hook.Thread.Body)
	}
	if owner.Issue != 0 {
		change.Send = []queue.Letter{forwarded(hook, owner)}
	}
	return change, true, err
}

func forwarded(hook *webhooks.Event, owner store.Owner) queue.Letter {
	return store.Letter{Webhook: hook, Subject: owner.Subject}.To(hook.Repo.ID, owner.Issue)
}

func (r *Runner) routeDeployment(ctx context.Context, hook *webhooks.Event) ([]queue.Letter, error) {
	pulls, err := r.GitHub.Repo(repoOf(*hook)).PullsWith(ctx, workflow.Commit(hook.Deployment.Commit))
	var letters []queue.Letter
	for _, pull := range pulls {
		if issue, subject, ok := view.ParseMarker(pull.Body); ok && pull.User.Login == r.GitHub.Bot {
			letters = append(letters, forwarded(hook, store.Owner{Issue: issue, Subject: subject}))
		}
	}
	return letters, err
}
