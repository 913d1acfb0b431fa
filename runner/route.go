package runner

import (
	"context"
	"errors"

	"sluice/gh/view"
	"sluice/runner/configcheck"
	"sluice/runner/recovery"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
)

// route handles the messages that are not an issue's own. What happens on one of Sluice's pull
// requests goes to its issue, and what happens to a repository to the issues that it concerns.
func (h *handling) route(ctx context.Context, message store.Message) (routed bool, err error) {
	hook := message.Webhook
	if hook != nil && hook.Proposes() && message.Subject.Run == "" {
		h.send(configcheck.Proposal{
			Repo: store.RepoOf(*hook), Pull: hook.Thread.Number, Fork: hook.Pull.Fork,
			Foreign: hook.Thread.Author != h.GitHub.Bot,
		}.Message())
		if hook.Kind == webhooks.PullProposed {
			return true, nil
		}
	}
	switch {
	case message.Owner != nil:
		h.set(store.OwnerField, store.Encode(message.Owner))
		return true, nil
	case message.Watch != nil:
		h.keepWatch(*message.Watch)
		return true, nil
	case hook == nil || message.Subject.Run != "":
		return false, nil
	case hook.Kind == webhooks.PullQueued:
		h.send(configcheck.Proposal{Repo: store.RepoOf(*hook), Pull: hook.Thread.Number, Group: workflow.Commit(hook.Pull.MergeCommit)}.Message())
		return true, nil
	case hook.Thread.Number == 0:
		return true, h.onRepository(ctx, *hook)
	case !hook.Thread.IsPull || hook.Thread.Author != h.GitHub.Bot:
		return false, nil
	}
	// The stored owner outlasts a person's edit of the body; the marker is there before it.
	owner, err := store.Decode[store.Owner](h.stored[store.OwnerField])
	if owner.Issue == 0 {
		owner.Issue, owner.Subject, _ = view.ParseMarker(hook.Thread.Body)
	}
	if owner.Issue != 0 {
		h.forward(*hook, owner)
	}
	return true, err
}

func (h *handling) forward(hook webhooks.Event, to store.Owner) {
	h.send(store.Message{Webhook: &hook, Subject: to.Subject}.To(hook.Repo.ID, to.Issue))
}

func (h *handling) onRepository(ctx context.Context, hook webhooks.Event) (err error) {
	switch repo := store.RepoOf(hook); hook.Kind {
	case webhooks.Unsuspended: // GitHub has kept no webhooks of that time
		h.send(recovery.ReconcileNow())
		h.send(recovery.LabelNow())
	case webhooks.ReposAdded:
		h.send(recovery.LabelNow())
	case webhooks.Reconcile:
		if h.change, err = h.Recovery.Reconcile(ctx, repo, h.stored); err != nil {
			return err
		}
		if len(h.change.Set) > 0 { // or else the repository can't be read
			err = h.recheckTargets(ctx, repo)
		}
		return errors.Join(err, h.unblockQueues(ctx, repo))
	case webhooks.RepoChanged:
		issues, err := store.Issues(ctx, h.Queue, repo.ID)
		for _, number := range issues[repo.ID] {
			hook.Thread.Number = number
			h.forward(hook, store.Owner{Issue: number})
		}
		return err
	case webhooks.Deployed:
		pulls, err := h.GitHub.Repo(repo).PullsWith(ctx, workflow.Commit(hook.Deployment.Commit))
		for _, pull := range pulls {
			if issue, subject, ok := view.ParseMarker(pull.Body); ok && pull.User.Login == h.GitHub.Bot {
				h.forward(hook, store.Owner{Issue: issue, Subject: subject})
			}
		}
		return err
	case webhooks.SuiteRerun:
		return h.rerunFailedCheck(ctx, hook)
	case webhooks.BranchPushed, webhooks.CIFailed, webhooks.CIPassed:
		return h.forwardToWatchers(hook)
	default:
	}
	return nil
}

// rerunFailedCheck takes "Re-run all checks" as a re-run of the one that has failed, since only a hold can be tried again.
func (h *handling) rerunFailedCheck(ctx context.Context, hook webhooks.Event) error {
	runs, err := h.GitHub.Repo(store.RepoOf(hook)).OwnChecks(ctx, workflow.Commit(hook.Check.Commit))
	hook.Kind = webhooks.CheckRerun
	for _, run := range runs {
		check := webhooks.Check{ID: run.GetID(), ExternalID: run.GetExternalID(), Commit: run.GetHeadSHA()}
		if run.GetConclusion() == string(view.Failure) && hook.SetCheck(run.GetName(), check) {
			h.forward(hook, store.Owner{Issue: hook.Thread.Number})
			break
		}
	}
	return err
}
