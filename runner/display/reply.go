package display

import (
	"context"
	"fmt"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow/command"
	"sluice/workflow/effect"
	"sluice/workflow/state"
)

const (
	// logInReply is the most that /logs reads of a log's end.
	logInReply = 60 << 10
	// refusedAfter gives news of a transferred repository some seconds to arrive.
	refusedAfter = 6
)

// Reply does a job that answers a person: a reaction or a comment.
func (d *Display) Reply(ctx context.Context, queued *queue.Job) error {
	job, err := store.Decode[store.Job](queued.Body)
	if err != nil {
		return err
	}
	if job.Home, err = job.Current(ctx, d.Queue, queued.Attempt); err != nil {
		return err
	}
	client := d.GitHub.Repo(job.Repo)
	switch e := job.Effect.Value.(type) {
	case effect.React:
		err = client.ThumbsUp(ctx, e.Node)
	case effect.ThreadReply:
		v := d.view(&state.Issue{Repo: job.Repo, Number: job.Issue})
		err = client.ReplyInThread(ctx, e.Thread, "reply/"+queued.ID, v.ThreadReply(e), queued.Attempt > 1)
	case effect.Dismiss:
		err = dismiss(ctx, client, e, queued.Attempt > 1)
	default:
		var thread int
		var body string
		if thread, body, err = d.write(ctx, job); err == nil {
			_, err = client.Post(ctx, thread, keyOf(job, queued), body, queued.Attempt > 1)
		}
	}
	if gh.Refused(err) && queued.Attempt >= refusedAfter { // the comment was deleted, say, or the thread is locked
		d.Log.Warn("GitHub refused a reply", "repo", job.Repo.ID, "issue", job.Issue, "error", err)
		return nil
	}
	return err
}

func keyOf(job store.Job, queued *queue.Job) string {
	if plan, ok := job.Effect.Value.(effect.PlanNotice); ok {
		return view.PlanKey(plan.Draft.Number)
	}
	return "reply/" + queued.ID
}

func (d *Display) write(ctx context.Context, job store.Job) (thread int, body string, err error) {
	issue, err := store.ReadIssue(ctx, d.Queue, job.Repo.ID, job.Issue)
	if err != nil {
		return 0, "", err
	}
	switch v := d.view(issue); e := job.Effect.Value.(type) {
	case effect.Reply:
		return e.Thread, view.Reply(e), nil
	case effect.Report:
		return job.Issue, view.Report(e), nil
	case effect.SnapshotNotice:
		return e.Thread, v.SnapshotNotice(e), nil
	case effect.AgentReply:
		return e.Thread, v.AgentReply(e), nil
	case effect.PlanNotice:
		return job.Issue, v.Plan(e), nil
	case effect.ShowHelp:
		return e.Thread, command.HelpText(), nil
	case effect.ShowLogs:
		tail, err := d.Logs.Tail(ctx, store.LogName(job.Repo.ID, e.Subject), logInReply)
		return e.Thread, v.Logs(e.Subject, string(tail), e.Lines), err
	case effect.ShowInbox:
		body, err := d.inbox(ctx, job.Repo.ID)
		return e.Thread, body, err
	}
	return 0, "", fmt.Errorf("%T is not a reply", job.Effect.Value)
}

func (d *Display) inbox(ctx context.Context, repoID int64) (string, error) {
	issues, err := store.LiveIssues(ctx, d.Queue, repoID)
	views := make([]view.View, len(issues))
	for n, issue := range issues {
		views[n] = d.view(issue)
	}
	return view.Inbox(views), err
}
