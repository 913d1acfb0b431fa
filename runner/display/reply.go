package display

import (
	"context"
	"errors"
	"fmt"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/lists"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/workflow"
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
	client, key, triedBefore := d.GitHub.Repo(job.Repo), "reply/"+queued.ID, queued.Attempt > 1
	if plan, ok := job.Effect.Value.(effect.PlanNotice); ok {
		key = view.PlanKey(plan.Draft.Number)
	}
	switch e := job.Effect.Value.(type) {
	case effect.React:
		err = client.ThumbsUp(ctx, e.Node)
	case effect.ThreadReply:
		v := d.view(&state.Issue{Repo: job.Repo, Number: job.Issue})
		err = client.ReplyInThread(ctx, e.Thread, key, v.ThreadReply(e), triedBefore)
	case effect.Dismiss:
		err = dismiss(ctx, client, e, triedBefore)
	default:
		var thread int
		var body string
		if thread, body, err = d.write(ctx, job); err == nil {
			err = post(ctx, client, workflow.ReviewThread{Pull: thread, Comment: under(e)}, key, body, triedBefore)
		}
	}
	if gh.Refused(err) && queued.Attempt >= refusedAfter { // the comment was deleted, say, or the thread is locked
		d.Log.Warn("GitHub refused a reply", "repo", job.Repo.ID, "issue", job.Issue, "error", err)
		return nil
	}
	return err
}

// under returns the review thread that a reply belongs in, or zero.
func under(e workflow.Effect) int64 {
	switch e := e.(type) {
	case effect.Reply:
		return e.Under
	case effect.AgentReply:
		return e.Under
	case effect.MentionReply:
		return e.To.Under
	}
	return 0
}

// post answers in a review thread or, if there is none or it has been deleted, in the conversation.
func post(ctx context.Context, client *gh.Client, to workflow.ReviewThread, key, body string, triedBefore bool) error {
	if to.Comment != 0 {
		if err := client.ReplyInThread(ctx, to, key, body, triedBefore); !gh.Refused(err) {
			return err
		}
	}
	_, err := client.Post(ctx, to.Pull, key, body, triedBefore)
	return err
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
	case effect.MentionReply:
		return e.To.Thread, v.MentionReply(e), nil
	case effect.PlanNotice:
		return job.Issue, v.Plan(e), nil
	case effect.ShowHelp:
		return e.Thread, command.HelpText(), nil
	case effect.ShowLogs:
		tail, err := d.Logs.Tail(ctx, store.LogName(job.Repo.ID, e.Subject), logInReply)
		return e.Thread, v.Logs(e.Subject, string(tail), e.Lines), err
	case effect.ShowInbox:
		issues, err := store.LiveIssues(ctx, d.Queue, job.Repo.ID)
		return e.Thread, view.Inbox(lists.Map(issues, d.view)), err
	}
	return 0, "", fmt.Errorf("%T is not a reply", job.Effect.Value)
}

// dismiss takes an approval back, or says that GitHub will not let it. The refusal may pass, so it is still returned.
func dismiss(ctx context.Context, client *gh.Client, dismissal effect.Dismiss, triedBefore bool) error {
	if required, err := client.RequiresReview(ctx, dismissal.Pull, dismissal.Base); err != nil || !required {
		return err
	}
	refusal := client.DismissReview(ctx, dismissal.Pull, dismissal.Review,
		"You submitted this workflow, so your approval does not count towards the review that the base branch requires. Ask somebody else for theirs.")
	if !gh.Refused(refusal) {
		return refusal
	}
	review, err := client.Review(ctx, dismissal.Pull, dismissal.Review)
	if err != nil || !review.Approves() { // it has been dismissed already
		return err
	}
	_, err = client.Post(ctx, dismissal.Pull, fmt.Sprint("undismissed/", dismissal.Review), view.Reply(effect.Reply{To: review.By, Text: fmt.Sprintf(
		"You submitted this workflow, so your approval should not count towards the review that `%s` requires. But GitHub refused to let "+
			"Sluice dismiss it: %s. Do not merge until somebody else has approved.", dismissal.Base, gh.Reason(refusal))}), triedBefore)
	return errors.Join(refusal, err)
}
