package facts

import (
	"context"
	"slices"

	"sluice/gh"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/state"
)

// issueState reads how the issue stands now, since the webhooks of closing and reopening can come in
// the wrong order.
func (l *lookup) issueState(ctx context.Context, f Facts) (_ []Facts, err error) {
	if run := l.issue.Latest(); len(l.issue.Faults) == 0 && (run == nil || run.Decision != nil) {
		return nil, nil
	}
	if f.Open, err = l.client.IsOpen(ctx, l.issue.Number); err != nil || f.Kind != webhooks.IssueClosed || f.Act.ByBot || f.Thread.IsPull {
		return []Facts{f}, err
	}
	if f.ClosedByCode, err = l.client.ClosedByCode(ctx, l.issue.Number, l.acted); err == nil {
		err = l.authorize(ctx, &f.Act.Origin)
	}
	return []Facts{f}, err
}

func (l *lookup) pullEnd(ctx context.Context, f Facts) (_ []Facts, err error) {
	run := l.issue.Run(f.Subject.Run)
	if run != nil && f.At.Before(l.issue.Outdated.At) && run.PullOf(f.Subject).Number != f.Thread.Number {
		return nil, nil // it was opened in the time that the state has lost, and says nothing of the work that is remembered
	}
	if f.BySluice = f.Act.By == l.GitHub.Bot; f.BySluice {
		return []Facts{f}, nil
	}
	// Only a writer can merge, and the head of a merged pull request is final. So the usual end of a run needs no request.
	if f.Pull.Merged && run != nil && !f.Act.ByBot && f.Act.By == f.Sender.Login && run.KnownHead(f.Pull.HeadRef) == f.Act.Commit {
		f.Act.Writer = true
		err = l.findTeam(ctx, &f.Act.Origin)
		return []Facts{f}, err
	}
	f.Pushes, err = l.pushToPull(ctx, f.Hook) // the webhook of a last push may be behind this one
	if err == nil {
		err = l.authorize(ctx, &f.Act.Origin)
	}
	if err == nil && run != nil && !run.Ended() && f.Subject.Task == 0 && !f.Pull.Merged {
		var tip workflow.Commit
		tip, err = l.client.Head(ctx, run.Workspace.Base)
		f.BaseGone = tip == ""
	}
	return []Facts{f}, err
}

// deliveryEnd finds out whether the last run's delivery has just been merged or closed, also after
// it was reopened. People submit right after that, and their comment can overtake the news.
func (l *lookup) deliveryEnd(ctx context.Context, hook Hook) ([]Facts, error) {
	run := l.issue.Latest()
	if run == nil || run.Workspace.Pull.Number == 0 || run.Workspace.Pull.State == workflow.PullMerged {
		return nil, nil
	}
	pull, err := l.client.Pull(ctx, run.Workspace.Pull.Number)
	if err != nil || pull.State() == workflow.PullOpen || pull.State() == run.Workspace.Pull.State {
		return nil, err
	}
	delivery := hook.on(state.OpenThread{Number: pull.Number, Subject: run.Subject(nil), IsPull: true})
	end, err := l.awaitEnd(l.endOfPull(ctx, delivery, pull))
	if end == nil {
		return nil, err
	}
	return l.about(ctx, *end)
}

// endOf makes up the webhook of the thread's closing or merge, if GitHub lists that yet.
func (l *lookup) endOf(ctx context.Context, thread Hook) (*Hook, error) {
	if thread.Subject.Run == "" {
		return l.lastEvent(ctx, thread, webhooks.IssueClosed, func(e gh.IssueEvent) bool { return e.What == "closed" })
	}
	pull, err := l.client.Pull(ctx, thread.Thread.Number)
	if err != nil {
		return nil, err
	}
	return l.endOfPull(ctx, thread, pull)
}

func (l *lookup) endOfPull(ctx context.Context, thread Hook, pull gh.Pull) (*Hook, error) {
	return l.lastEvent(ctx, thread.withPull(pull), webhooks.PullClosed, func(e gh.IssueEvent) bool { return e.What == string(pull.State()) })
}

// lastEvent makes up the webhook of the thread's newest event that is wanted, if there is one.
func (l *lookup) lastEvent(ctx context.Context, thread Hook, kind webhooks.Kind, wanted func(gh.IssueEvent) bool) (*Hook, error) {
	listed, err := l.client.IssueEvents(ctx, thread.Thread.Number)
	if at := slices.IndexFunc(listed, wanted); at >= 0 {
		return new(thread.madeUp(kind, listed[at])), err
	}
	return nil, err
}

// believedOpen reports whether it would be news, and decide something, if the thread were closed.
func (l *lookup) believedOpen(thread Hook, run *state.Run) bool {
	if thread.Subject.Run == "" {
		return run.Decision == nil && run.Halt != state.HaltClosed
	}
	return slices.Contains(l.issue.OpenThreads(), thread.thread())
}
