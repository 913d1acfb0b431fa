package recovery

import (
	"cmp"
	"context"
	"strings"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/event"
	"sluice/workflow/state"
)

// AfterSuspension stands for the delivery of a recheck that is about checks, not about a thread.
// A check that ends changes no thread, so nothing else would show it.
const AfterSuspension = "after-suspension"

// reconcileAll has each repository reconciled in its own mailbox, so that one which fails or is
// limited holds up no other.
func (r *Recovery) reconcileAll(ctx context.Context, afterSuspension bool) ([]queue.Message, error) {
	issues, err := store.Issues(ctx, r.Queue, 0)
	var messages []queue.Message
	for repoID, numbers := range issues {
		newest, err := store.ReadIssue(ctx, r.Queue, repoID, numbers[len(numbers)-1])
		if err != nil {
			return nil, err
		}
		hook := store.Hook(webhooks.Reconcile, newest.Repo)
		messages = append(messages, store.Message{Webhook: &hook}.To(repoID, 0))
		if afterSuspension {
			rechecks, err := r.finishedDeliveries(ctx, repoID)
			if err != nil {
				return nil, err
			}
			messages = append(messages, rechecks...)
		}
	}
	return messages, err
}

// finishedDeliveries has the checks of the deliveries that wait to be merged read again.
// The other workflows get no message, since one can cost requests.
func (r *Recovery) finishedDeliveries(ctx context.Context, repoID int64) (messages []queue.Message, err error) {
	issues, err := store.LiveIssues(ctx, r.Queue, repoID)
	for _, issue := range issues {
		if run := issue.Live(); run != nil && run.Awaits() != "" {
			hook := store.Hook(webhooks.Recheck, issue.Repo)
			hook.Delivery, hook.Thread.Number = AfterSuspension, issue.Number
			messages = append(messages, store.Message{Webhook: &hook}.To(repoID, issue.Number))
		}
	}
	return messages, err
}

// Reconcile has the threads that changed since the last time looked at again. state is that of
// the repository's mailbox. While nothing changes it costs one request, however many workflows wait.
func (r *Recovery) Reconcile(ctx context.Context, repo workflow.Repo, state map[string][]byte) (queue.Change, error) {
	client, now := r.GitHub.Repo(repo), progress{At: r.GitHub.Now()}
	last, err := r.progressIn(state, now.At)
	if err != nil {
		return queue.Change{}, err
	}
	since := cmp.Or(last.At, now.At.Add(-firstLook)).Add(-overlap)
	threads, err := client.ThreadsChanged(ctx, since)
	if gh.Refused(err) {
		r.Log.Warn("cannot reconcile a repository", "repo", repo.ID, "error", err)
		return queue.Change{}, nil
	} else if err != nil {
		return queue.Change{}, err
	}
	change := queue.Change{Set: map[string][]byte{progressField: store.Encode(now)}}
	for _, thread := range threads {
		if thread.IsPull && thread.By != r.GitHub.Bot {
			if stored, err := r.Queue.State(ctx, webhooks.Mailbox(repo.ID, thread.Number)); err != nil {
				return queue.Change{}, err
			} else if !store.HasIssue(stored) { // nobody has mentioned Sluice there
				continue
			}
		}
		hook := store.Hook(webhooks.Recheck, repo)
		hook.At, hook.Thread = since, webhooks.Thread{
			Number: thread.Number, IsPull: thread.IsPull, Title: thread.Title, Body: thread.Body, Author: thread.By,
			Labels: thread.Labels, Assignees: thread.Assignees, Open: thread.Open,
		}
		change.Send = append(change.Send, store.Message{Webhook: &hook}.To(repo.ID, thread.Number))
	}
	if len(change.Send) == 0 {
		return change, nil
	}
	strays, err := leftoverBranches(ctx, client, repo)
	change.Send = append(change.Send, strays...)
	return change, err
}

// leftoverBranches tells each issue which of its runs' branches there are, so that it can clear away
// those that have come back or were never deleted.
func leftoverBranches(ctx context.Context, client *gh.Client, repo workflow.Repo) ([]queue.Message, error) {
	branches, err := client.BranchesUnder(ctx, "sluice/")
	ofRun := map[string][]string{}
	for _, branch := range branches {
		run, name, _ := strings.Cut(strings.TrimPrefix(branch, "sluice/"), "/")
		if name != "integration" && !strings.HasPrefix(name, "snapshots/") { // those are there to stay
			ofRun[run] = append(ofRun[run], branch)
		}
	}
	var messages []queue.Message
	for run, branches := range ofRun {
		if issue := state.IssueOfRun(run); issue > 0 {
			messages = append(messages, store.Home{Repo: repo, Issue: issue}.Message(event.BranchesFound{Run: run, Branches: branches}))
		}
	}
	return messages, err
}
