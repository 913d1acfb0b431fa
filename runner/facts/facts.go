// Package facts looks up on GitHub what a webhook can't be trusted for: the sender's rights, the
// branches' real heads, and earlier acts whose webhooks have not come. It decides nothing, and
// spends no request on what the rules would ignore. Package translate turns its findings into events.
package facts

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"sluice/config"
	"sluice/gh"
	"sluice/queue"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/command"
	"sluice/workflow/state"
)

// Facts is a webhook with all that has been looked up for it.
type Facts struct {
	Hook
	Act    act.Act
	Pushes []workflow.Event // a HeadMoved for each push by a person to the branches that the act is about
	Rules  []workflow.Event // a RulesRead, if the act calls for one

	Conversations map[int]workflow.Conversation // those that a command carries
	Included      []workflow.Inclusion
	Problem       *command.Problem // with what /include names

	Submission   Submission // for a command that reads the issue's body
	Open         bool       // the issue is open now, whatever this webhook says
	ClosedByCode bool       // a commit or a pull request closed the issue
	BySluice     bool       // Sluice itself ended the pull request
	BaseGone     bool       // the closed delivery's base no longer exists
	Edited       bool       // the act's words may not be its author's
}

// Found is what one webhook leads to.
type Found struct {
	Facts []Facts // in the order in which they happened
	Again bool    // they are of an earlier act, so the webhook itself has yet to be handled
	Audit int     // a thread on which Sluice's comments may have been deleted

	Bookmarks map[string][]byte // fields to store with the issue
	Send      []queue.Message
}

// Fetcher looks facts up. It is safe for concurrent use.
type Fetcher struct {
	Settings config.Server
	GitHub   *gh.App
	Log      *slog.Logger
	// MayHaveFailedOver is the latest time at which Redis may have lost acknowledged webhooks.
	MayHaveFailedOver time.Time

	strangers sync.Map // of *strangers, by installation
}

// lookupsAtOnce bounds the requests that one webhook has under way.
const lookupsAtOnce = 8

// lookup is the work on one webhook. It only reads the issue.
type lookup struct {
	*Fetcher
	issue  *state.Issue
	stored map[string][]byte
	client *gh.Client
	found  Found

	acted   time.Time        // when the webhook's act was, if the webhook says
	listed  *gh.Conversation // the webhook's thread, if it has been read
	onIssue []gh.Comment     // the issue's comments, as far as they have been read
}

// Fetch finds the facts for a webhook. stored is the state of the issue's mailbox.
func (f *Fetcher) Fetch(ctx context.Context, issue *state.Issue, stored map[string][]byte, hook Hook) (Found, error) {
	l := &lookup{Fetcher: f, issue: issue, stored: stored, client: f.GitHub.Repo(issue.Repo), found: Found{Bookmarks: map[string][]byte{}}, acted: hook.At}
	hook.At = cmp.Or(hook.At, f.GitHub.Now().Truncate(time.Second)) // a check's webhook has no time
	admitted, err := l.admit(ctx, hook)
	if !admitted {
		return l.found, err
	}
	switch hook.Kind {
	case webhooks.Commented, webhooks.Reviewed, webhooks.ReviewCommented, webhooks.CheckButton, webhooks.IssueClosed, webhooks.PullClosed:
		l.found.Facts, err = l.inOrder(ctx, hook)
	case webhooks.Recheck:
		if l.found.Facts, err = l.recheck(ctx, hook); gh.Gone(err) {
			if deleted, err := l.client.IssueGone(ctx, hook.Thread.Number); deleted && err == nil {
				return Found{}, nil // trying again would hold up the commands on the issue's pull requests
			}
		}
	case webhooks.CommentDeleted:
		l.found.Audit = hook.Thread.Number
	default:
		l.found.Facts, err = l.about(ctx, hook)
	}
	l.found.Facts = append(l.unread(hook), l.found.Facts...)
	return l.found, err
}

// about finds the facts of one webhook alone. It returns none for one that would change nothing.
func (l *lookup) about(ctx context.Context, hook Hook) (_ []Facts, err error) {
	f := Facts{Hook: hook, Act: hook.act(l.issue)}
	switch hook.Kind {
	case webhooks.IssueOpened, webhooks.IssueLabeled, webhooks.IssueEdited, webhooks.Commented, webhooks.CheckButton, webhooks.CheckRerun:
		return l.command(ctx, f)
	case webhooks.Reviewed, webhooks.ReviewCommented:
		return l.review(ctx, f)
	case webhooks.IssueClosed, webhooks.IssueReopened:
		return l.issueState(ctx, f)
	case webhooks.PullClosed:
		return l.pullEnd(ctx, f)
	case webhooks.PullPushed:
		f.Pushes, err = l.pushToPull(ctx, hook)
	case webhooks.CIFailed, webhooks.CIPassed:
		err = l.awaitResult(ctx, hook)
	case webhooks.Ticked:
		if _, ok := hook.Ticks(); ok {
			err = l.authorize(ctx, &f.Act.Origin)
		}
	default:
	}
	return []Facts{f}, err
}

func (l *lookup) authorize(ctx context.Context, o *workflow.Origin) (err error) {
	if o.Writer, err = l.client.IsWriter(ctx, o.By); err == nil {
		l.strangersOf(l.issue.Repo).learn(l.issue.Repo, o.By, o.Writer)
		err = l.findTeam(ctx, o)
	}
	return err
}

// findTeam finds a team of the run's approvers that a writer is in. One that GitHub does not show lets nobody in.
func (l *lookup) findTeam(ctx context.Context, o *workflow.Origin) error {
	run := l.issue.Latest()
	if run == nil || !o.Writer {
		return nil
	}
	for _, team := range run.ApproverTeams(o.By) {
		switch member, err := l.client.InTeam(ctx, team, o.By); {
		case gh.Refused(err):
			l.Log.Warn("cannot read a team of the approvers; the App needs `members: read`", "team", team, "error", err)
		case err != nil:
			return err
		case member:
			o.Team = team
			return nil
		}
	}
	return nil
}

// send has a webhook come to its issue, after the wait.
func (l *lookup) send(hook Hook, wait time.Duration) {
	message := store.Message{Webhook: &hook.Event, Subject: hook.Subject}.To(l.issue.Repo.ID, l.issue.Number)
	l.found.Send = append(l.found.Send, store.After(wait, message))
}
