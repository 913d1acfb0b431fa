package facts

import (
	"context"
	"slices"
	"sync"
	"time"

	"sluice/gh"
	"sluice/lists"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/rules/commands"
	"sluice/workflow/state"
)

const (
	// mostThreads is how many threads are read before a decision that is about fewer. A command on
	// another task's pull request can reach it too, but each thread costs some of the GraphQL limit.
	mostThreads = 10
	// redeliverySlack is how much later than its next pass the redelivery may bring a failed webhook.
	redeliverySlack = time.Minute
)

// firstMissedInRun searches the comments, reviews, closings and buttons of the issue and its pull requests.
func (l *lookup) firstMissedInRun(ctx context.Context, hook Hook, run *state.Run) (*missed, error) {
	threads := l.threadsThatMatter(hook, run)
	var all []missed
	var lost []webhooks.Event
	var presses sync.WaitGroup
	presses.Go(func() {
		var err error
		// All installations share the log and its rate limit, so no decision depends on it.
		if all, lost, err = l.missedPresses(ctx, hook); err != nil && ctx.Err() == nil {
			l.Log.Warn("cannot look for missed presses of buttons now", "error", err)
		}
	})
	conversations, err := conversationsOf(ctx, l.client, threads)
	presses.Wait()
	if err != nil {
		return nil, err
	}
	l.listed = &conversations[0]
	for n, thread := range threads {
		if err := l.awaitLost(lost, thread.Number, conversations[n]); err != nil {
			return nil, err
		}
		if thread.Number == l.issue.Number {
			l.onIssue = conversations[n].Comments
		}
		there := hook.on(thread)
		all = append(all, l.missedIn(there, run, conversations[n])...)
		closesIt := thread == hook.thread() && (hook.Kind == webhooks.PullClosed || hook.Kind == webhooks.IssueClosed)
		if !conversations[n].Closed || closesIt || !l.believedOpen(there, run) {
			continue
		}
		if end, err := l.awaitEnd(l.endOf(ctx, there)); err != nil {
			return nil, err
		} else if end != nil && !end.Sender.Bot && !l.dealtWith(missed{Hook: *end}) {
			all = append(all, missed{Hook: *end})
		}
	}
	return l.firstBefore(ctx, hook, all)
}

// threadsThatMatter lists the webhook's thread, the issue, the delivery, the pull requests of the
// tasks that the act is about, and a few of the others.
func (l *lookup) threadsThatMatter(hook Hook, run *state.Run) []state.OpenThread {
	a := hook.act(l.issue)
	_, branches := commands.Branches(l.issue, a.Meaning(), a.Subject, a.Gesture)
	threads, others := []state.OpenThread{hook.thread()}, []state.OpenThread(nil)
	for _, open := range l.issue.OpenThreads() {
		switch t := run.Task(open.Subject.Task); {
		case open.Number == hook.Thread.Number:
		case t == nil || slices.Contains(branches, t.Workspace.Branch):
			threads = append(threads, open)
		default:
			others = append(others, open)
		}
	}
	return append(threads, lists.First(others, max(0, mostThreads-len(threads)))...)
}

func conversationsOf(ctx context.Context, client *gh.Client, threads []state.OpenThread) ([]gh.Conversation, error) {
	return client.Conversations(ctx, lists.Map(threads, func(t state.OpenThread) gh.Thread {
		return gh.Thread{Number: t.Number, IsPull: t.IsPull}
	}))
}

// missedIn lists a thread's comments and reviews that stand for a command and have not been handled.
func (l *lookup) missedIn(thread Hook, run *state.Run, conversation gh.Conversation) (all []missed) {
	mark, speaks := l.bookmarkOf(thread), act.Act{Subject: thread.Subject, Slug: thread.Slug}.Speaks
	own := thread.Subject.Run != "" // on another thread, what is older than the run may be from before Sluice had a say
	for _, comment := range conversation.Comments {
		if comment.ID > mark.ID && !comment.ByBot && (own || !comment.At.Before(run.Submission.At)) && speaks(comment.Body) {
			all = append(all, missed{thread.ofComment(comment), []string{comment.Node}})
		}
	}
	for _, review := range conversation.Reviews {
		m := missed{Hook: thread.ofReview(review)}
		for _, part := range append([]act.InlineComment{{Node: review.Node, Body: review.Body}}, conversation.Inline[review.Node]...) {
			if speaks(part.Body) {
				m.commandsIn = append(m.commandsIn, part.Node)
			}
		}
		verdict := act.Verdict(review.State)
		decides := verdict == act.Approves || verdict == act.RequestsChanges
		speaksInTime := m.commandsIn != nil && (decides || verdict == act.Comments) && (own || !review.At.Before(run.Submission.At))
		if !review.ByBot && (own && decides || speaksInTime) {
			all = append(all, m)
		}
	}
	return slices.DeleteFunc(all, l.dealtWith)
}

// failOverTime allows for how far Redis's replica was behind, and for the time that it took to take over.
const failOverTime = 5 * time.Minute

// missedPresses lists the presses of this issue's buttons that the redelivery has yet to bring.
// Only the App's log of deliveries has them. A press is in no list by which to tell that the lists lag, so
// before one it also returns the comments and reviews whose webhooks have just been lost.
func (l *lookup) missedPresses(ctx context.Context, hook Hook) (all []missed, lost []webhooks.Event, err error) {
	if l.Settings.Poll { // then the redelivery brings everything, in order
		return nil, nil, nil
	}
	since, search := l.GitHub.Now().Add(-l.Settings.SweepEvery-redeliverySlack), gh.Filtered
	if l.MayHaveFailedOver.After(since) {
		since, search = since.Add(-failOverTime), gh.WithStored
	}
	failed, err := l.GitHub.FailedDeliveries(ctx, since, search)
	for _, delivery := range slices.Backward(failed) {
		isPost := delivery.Event == "issue_comment" || delivery.Event == "pull_request_review"
		mayLag := isPost && delivery.Failed() && hook.Kind == webhooks.CheckButton && l.GitHub.Now().Sub(delivery.At) < gh.MaxLag
		if delivery.Action != "requested_action" && !mayLag || delivery.Repo != l.issue.Repo.ID ||
			delivery.GUID == hook.Delivery || slices.Contains(l.issue.Handled, workflow.ActID(workflow.ByButton, delivery.GUID)) {
			continue
		}
		payload, err := l.GitHub.Payload(ctx, delivery.ID)
		if err != nil {
			return nil, nil, err
		}
		if press, matters := webhooks.Reduce(delivery.Event, payload, l.GitHub.Bot); matters && isPost {
			lost = append(lost, press)
		} else if matters && press.Thread.Number == l.issue.Number {
			press.Delivery, press.At = delivery.GUID, delivery.At.Truncate(time.Second)
			all = append(all, missed{Hook: Hook{Event: press}})
		}
	}
	return slices.DeleteFunc(all, l.dealtWith), lost, err
}
