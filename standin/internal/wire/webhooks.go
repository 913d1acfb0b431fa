package wire

import (
	"strings"

	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
)

const maxPushCommits = 2048

// Webhook renders an event's payload.
func (r Renderer) Webhook(e model.Event) (Object, error) {
	if e.Name == model.PingEvent {
		return r.ping(e), nil
	}
	if e.Name == model.InstallationEvent {
		return r.installationEvent(e), nil
	}
	if e.Name == model.InstallationReposEvent {
		return r.repoAdded(e), nil
	}
	r = r.In(e.Repo)
	payload := Object{
		"repository": r.ListedRepo(), "sender": r.User(e.Sender), "installation": identity("IN", r.Repo.Installation().ID),
	}.WithOptional(Object{"action": e.Action, "assignee": r.User(e.Assignee)})
	if e.Changes != nil {
		payload["changes"] = changes(e.Changes)
	}
	if e.FormerOwner != nil {
		payload["changes"] = Object{"owner": Object{"from": Object{"organization": r.organization(e.FormerOwner)}}}
	}
	if e.Label != nil {
		payload["label"] = r.Label(e.Label)
	}
	subject, err := r.subject(e)
	return payload.With(subject), err
}

// subject renders the fields that depend on the kind of event.
func (r Renderer) subject(e model.Event) (Object, error) {
	switch e.Name {
	case model.IssuesEvent:
		return Object{"issue": r.Issue(e.Issue)}, nil
	case model.IssueCommentEvent:
		return Object{"issue": r.Issue(e.Issue), "comment": r.Comment(e.Comment)}, nil
	case model.PullRequestEvent:
		return r.pullEvent(e)
	case model.ReviewEvent:
		review := r.Review(e.Review).With(Object{"state": strings.ToLower(string(e.Review.State)), "body": OrNull(e.Review.Body)})
		return Object{"pull_request": r.ListedPull(e.Issue.Pull), "review": review}, nil
	case model.ReviewCommentEvent:
		return Object{"pull_request": r.ListedPull(e.Issue.Pull), "comment": r.ReviewComment(e.ReviewComment)}, nil
	case model.CheckRunEvent:
		subject := Object{"check_run": r.CheckRun(e.CheckRun).With(Object{"check_suite": r.CheckSuite(e.CheckRun.Suite)})}
		if e.Button != "" {
			subject["requested_action"] = Object{"identifier": e.Button}
		}
		return subject, nil
	case model.CheckSuiteEvent:
		return Object{"check_suite": r.CheckSuite(e.CheckSuite)}, nil
	case model.StatusEvent:
		return r.statusEvent(e.Status), nil
	case model.MergeGroupEvent:
		g := e.MergeGroup
		return Object{"merge_group": Object{
			"head_sha": g.Head.SHA, "head_ref": g.Ref, "head_commit": simpleCommit(g.Head),
			"base_sha": g.Base.SHA, "base_ref": git.Heads + g.Pull.BaseRef,
		}}, nil
	case model.PushEvent:
		return r.pushEvent(e.Push)
	case model.DeploymentStatusEvent:
		status := e.DeploymentStatus
		return Object{"deployment": r.Deployment(status.Deployment), "deployment_status": r.DeploymentStatus(status)}, nil
	default:
		return nil, nil
	}
}

func (r Renderer) pullEvent(e model.Event) (Object, error) {
	pull, err := r.Pull(e.Issue.Pull)
	subject := Object{"number": e.Issue.Number, "pull_request": pull}
	if e.Before != nil {
		subject.With(Object{"before": e.Before.SHA, "after": e.Issue.Pull.Head.SHA})
	}
	return subject.WithOptional(Object{"requested_reviewer": r.User(e.Reviewer), "requested_team": r.Team(e.ReviewerTeam)}), err
}

func (r Renderer) pushEvent(a *model.Activity) (Object, error) {
	var failure error
	commit := func(c *git.Commit) Object {
		if c == nil {
			return nil
		}
		files, err := r.Repo.Git.Diff(c.FirstParent(), c)
		if err != nil {
			failure = err
		}
		return simpleCommit(c).With(changedPaths(files)).With(Object{"distinct": a.Fresh[c], "url": r.Page("/commit/%s", c.SHA)})
	}
	// This event alone gives two of the repository's times as numbers.
	repo := r.ListedRepo().With(Object{"created_at": r.Repo.Created.Unix(), "pushed_at": r.Repo.Pushed.Unix()})
	subject := Object{
		"ref": a.Ref, "before": a.Old, "after": a.New, "base_ref": nil, "repository": repo,
		"created": a.Type == model.Creation, "deleted": a.Type == model.Deletion, "forced": a.Type == model.ForcePushed,
		"compare": r.Page("/compare/%s...%s", a.Old, a.New), "pusher": Object{"name": a.Actor.Login, "email": nil},
		"commits": List(a.Commits[max(0, len(a.Commits)-maxPushCommits):], commit), "head_commit": commit(a.After),
	}
	return subject, failure
}

func changedPaths(files []git.File) Object {
	added, removed, modified := []string{}, []string{}, []string{}
	for _, file := range files {
		switch file.Status {
		case git.Added:
			added = append(added, file.Path)
		case git.Removed:
			removed = append(removed, file.Path)
		case git.Renamed:
			added, removed = append(added, file.Path), append(removed, file.OldPath)
		default:
			modified = append(modified, file.Path)
		}
	}
	return Object{"added": added, "removed": removed, "modified": modified}
}
