package model

import (
	"sluice/standin/internal/git"
)

// EventName is the kind of a webhook.
type EventName string

// The events that the stand-in sends.
const (
	IssuesEvent            EventName = "issues"
	IssueCommentEvent      EventName = "issue_comment"
	PullRequestEvent       EventName = "pull_request"
	ReviewEvent            EventName = "pull_request_review"
	ReviewCommentEvent     EventName = "pull_request_review_comment"
	CheckRunEvent          EventName = "check_run"
	CheckSuiteEvent        EventName = "check_suite"
	MergeGroupEvent        EventName = "merge_group"
	PushEvent              EventName = "push"
	RepositoryEvent        EventName = "repository"
	DeploymentStatusEvent  EventName = "deployment_status"
	StatusEvent            EventName = "status"
	InstallationEvent      EventName = "installation"
	InstallationReposEvent EventName = "installation_repositories"
	PingEvent              EventName = "ping"
)

// Action says what happened to an event's subject: opened, edited, and so on.
type Action string

// Event is something that the App may hear of. Only the fields that it concerns are set.
type Event struct {
	Name    EventName
	Action  Action
	Sender  *User
	Repo    *Repository // nil for an event about the App itself
	Changes Changes

	Issue            *Issue
	Comment          *Comment
	Label            *Label
	Assignee         *User
	Reviewer         *User
	ReviewerTeam     *Team
	Before           *git.Commit // a pull request's head before it moved
	Review           *Review
	ReviewComment    *ReviewComment
	CheckRun         *CheckRun
	Button           string
	CheckSuite       *CheckSuite
	MergeGroup       *MergeGroup
	Push             *Activity
	DeploymentStatus *DeploymentStatus
	Installation     *Installation
	Status           *Status
	FormerOwner      *User
	HookURL          string
}

// Changes maps the dotted path of each edited field to its earlier value.
type Changes map[string]string

func (c Changes) edit(path string, field, value *string) {
	if old := *field; set(field, value) {
		c[path] = old
	}
}

func (r *Repository) emit(event Event) {
	event.Repo = r
	r.startRuns(event)
	r.hub.Emit(event)
}

// emitOn reports a change to an issue, under the name for pull requests if it is one.
func (r *Repository) emitOn(issue *Issue, event Event) {
	issue.Updated = Now()
	event.Name, event.Issue = IssuesEvent, issue
	if issue.Pull != nil {
		event.Name = PullRequestEvent
	}
	r.addToHistory(issue, event)
	r.emit(event)
}

// IssueEvent is one entry in an issue's history.
type IssueEvent struct {
	Node
	Action Action
	Actor  *User
	Label  *Label
	Commit string
}

// addToHistory adds to an issue's history those events that belong there.
func (r *Repository) addToHistory(issue *Issue, e Event) {
	add := func(action Action, commit string) {
		entry := &IssueEvent{Action: action, Actor: e.Sender, Label: e.Label, Commit: commit}
		entry.Node = r.store(entry)
		issue.History = append(issue.History, entry)
	}
	switch e.Action {
	case "closed":
		if p := issue.Pull; p != nil && p.Merged() {
			add("merged", p.MergeCommit.SHA)
		}
		add(e.Action, issue.Closing().Commit)
	case "reopened", "labeled", "unlabeled", "locked", "unlocked":
		add(e.Action, "")
	}
}
