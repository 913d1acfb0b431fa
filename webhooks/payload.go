package webhooks

import (
	"strings"
	"time"

	"sluice/workflow/pullbody"
)

// payload holds the fields that Sluice reads, of all the events that can matter. go-github's
// types would decode every field, which takes many times as long.
type payload struct {
	botLogin string

	Action       string `json:"action"`
	Installation withID `json:"installation"`
	Sender       user   `json:"sender"`
	Repository   struct {
		ID            int64  `json:"id"`
		Owner         user   `json:"owner"`
		Name          string `json:"name"`
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`
	Changes struct {
		Title         *change   `json:"title"`
		Body          *change   `json:"body"`
		DefaultBranch *change   `json:"default_branch"`
		Base          *struct{} `json:"base"`
	} `json:"changes"`

	Issue   issue   `json:"issue"`
	Label   label   `json:"label"`
	Pull    pull    `json:"pull_request"`
	Comment comment `json:"comment"`
	Review  struct {
		comment
		State       string    `json:"state"`
		Commit      string    `json:"commit_id"`
		SubmittedAt time.Time `json:"submitted_at"`
	} `json:"review"`

	Check struct {
		ID         int64     `json:"id"`
		ExternalID string    `json:"external_id"`
		Name       string    `json:"name"`
		Commit     string    `json:"head_sha"`
		Conclusion string    `json:"conclusion"`
		Completed  time.Time `json:"completed_at"`
		Pulls      []pull    `json:"pull_requests"`
		Suite      struct {
			Branch string `json:"head_branch"`
		} `json:"check_suite"`
	} `json:"check_run"`
	Suite struct {
		Commit string `json:"head_sha"`
	} `json:"check_suite"`
	Button struct {
		Identifier string `json:"identifier"`
	} `json:"requested_action"`

	Group struct {
		Commit string `json:"head_sha"`
		Ref    string `json:"head_ref"`
	} `json:"merge_group"`

	Deployment struct {
		commit
		Environment string `json:"environment"`
	} `json:"deployment"`
	DeploymentStatus struct {
		ID             int64     `json:"id"`
		State          string    `json:"state"`
		Environment    string    `json:"environment"`
		EnvironmentURL string    `json:"environment_url"`
		TargetURL      string    `json:"target_url"`
		CreatedAt      time.Time `json:"created_at"`
	} `json:"deployment_status"`

	// A push and a commit's status have their fields at the top.
	commit
	ID        int64     `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	After     string    `json:"after"`
	State     string    `json:"state"`
	Branches  []struct {
		Name   string `json:"name"`
		Commit commit `json:"commit"`
	} `json:"branches"`
}

type withID struct {
	ID int64 `json:"id"`
}

type user struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

type label struct {
	Name string `json:"name"`
}

type change struct {
	From string `json:"from"`
}

type commit struct {
	SHA  string `json:"sha"`
	Ref  string `json:"ref"`
	Repo withID `json:"repo"`
}

// authored is what issues, pull requests, comments and reviews have in common.
type authored struct {
	NodeID    string    `json:"node_id"`
	User      user      `json:"user"`
	Body      string    `json:"body"`
	URL       string    `json:"html_url"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

type comment struct {
	authored
	ID       int64 `json:"id"`
	ReviewID int64 `json:"pull_request_review_id"`
}

type issue struct {
	authored
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	State     string    `json:"state"`
	Labels    []label   `json:"labels"`
	Assignees []user    `json:"assignees"`
	ClosedAt  time.Time `json:"closed_at"`
	AsPull    *struct{} `json:"pull_request"` // In comment events a pull request comes as an issue.
}

type pull struct {
	issue
	Head        commit `json:"head"`
	Base        commit `json:"base"`
	Merged      bool   `json:"merged"`
	MergedBy    user   `json:"merged_by"`
	MergeCommit string `json:"merge_commit_sha"`
}

func (p *payload) isUs(u user) bool { return u.Login != "" && strings.EqualFold(u.Login, p.botLogin) }

func (p *payload) who() Sender {
	return Sender{Login: p.Sender.Login, Bot: p.Sender.Type == "Bot" || p.isUs(p.Sender)}
}

func (p *payload) repo() Repo {
	r := p.Repository
	return Repo{ID: r.ID, Owner: r.Owner.Login, Name: r.Name, DefaultBranch: r.DefaultBranch}
}

func (c *comment) reduced() Comment {
	return Comment{ID: c.ID, NodeID: c.NodeID, Body: c.Body, URL: c.URL, ReviewID: c.ReviewID}
}

func (i *issue) reduced() Thread { return i.thread(i.AsPull != nil) }

func (i *issue) thread(isPull bool) Thread {
	t := Thread{
		Number: i.Number, NodeID: i.NodeID, IsPull: isPull, Title: i.Title, Body: i.Body,
		Author: i.User.Login, Open: i.State == "open", URL: i.URL,
	}
	for _, label := range i.Labels {
		t.Labels = append(t.Labels, label.Name)
	}
	for _, assignee := range i.Assignees {
		t.Assignees = append(t.Assignees, assignee.Login)
	}
	if start := strings.Index(t.Body, pullbody.Opening); isPull && start >= 0 {
		t.Body = t.Body[start:]
	}
	if end := strings.IndexAny(t.Body, "\r\n"); isPull && end >= 0 {
		t.Body = t.Body[:end]
	}
	return t
}

func (p *pull) reduced() (Thread, Pull) {
	at := Pull{Head: p.Head.SHA, HeadRef: p.Head.Ref, BaseRef: p.Base.Ref, Fork: p.Head.Repo != p.Base.Repo}
	if p.Merged {
		at.Merged, at.MergedBy, at.MergeCommit = true, p.MergedBy.Login, p.MergeCommit
	}
	return p.thread(true), at
}
