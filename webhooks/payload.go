package webhooks

import (
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// payload is a webhook's top level, split in one pass. Most of its bytes are never decoded.
type payload struct {
	botLogin string
	action   string

	installation, repository, sender gjson.Result
	issue, pull, label, changes      gjson.Result
	comment, review, check, button   gjson.Result
	deployment, status               gjson.Result
	ref, after, sha, state, branches gjson.Result
}

// parse makes no copy of the body, which would be most of the intake's garbage.
func parse(body []byte, botLogin string) *payload {
	p := &payload{botLogin: botLogin}
	for key, value := range gjson.Parse(unsafe.String(unsafe.SliceData(body), len(body))).ForEach {
		switch key.Str {
		case "action":
			p.action = value.Str
		case "installation":
			p.installation = value
		case "repository":
			p.repository = value
		case "sender":
			p.sender = value
		case "issue":
			p.issue = value
		case "pull_request":
			p.pull = value
		case "label":
			p.label = value
		case "changes":
			p.changes = value
		case "comment":
			p.comment = value
		case "review":
			p.review = value
		case "check_run":
			p.check = value
		case "requested_action":
			p.button = value
		case "deployment":
			p.deployment = value
		case "deployment_status":
			p.status = value
		case "ref":
			p.ref = value
		case "after":
			p.after = value
		case "sha":
			p.sha = value
		case "state":
			p.state = value
		case "branches":
			p.branches = value
		}
	}
	return p
}

func (p *payload) isUs(login string) bool { return login != "" && strings.EqualFold(login, p.botLogin) }

func (p *payload) byUs(object gjson.Result) bool { return p.isUs(object.Get("user.login").Str) }

func (p *payload) who() Sender {
	login := p.sender.Get("login").Str
	return Sender{Login: login, Bot: p.sender.Get("type").Str == "Bot" || p.isUs(login)}
}

func (p *payload) repo() Repo {
	return Repo{
		ID:            p.repository.Get("id").Int(),
		Owner:         p.repository.Get("owner.login").Str,
		Name:          p.repository.Get("name").Str,
		DefaultBranch: p.repository.Get("default_branch").Str,
	}
}

// ourPull reports whether Sluice opened the payload's pull request, and if so describes it in e.
func (p *payload) ourPull(e *Event) bool {
	if !p.byUs(p.pull) {
		return false
	}
	p.describePull(e)
	return true
}

func (p *payload) describePull(e *Event) {
	e.Thread = thread(p.pull, true)
	e.Pull = Pull{
		Fork:    p.pull.Get("head.repo.id").Int() != p.pull.Get("base.repo.id").Int(),
		Head:    p.pull.Get("head.sha").Str,
		HeadRef: p.pull.Get("head.ref").Str,
		BaseRef: p.pull.Get("base.ref").Str,
		Merged:  p.pull.Get("merged").Bool(),
	}
	if e.Pull.Merged {
		e.Pull.MergedBy = p.pull.Get("merged_by.login").Str
		e.Pull.MergeCommit = p.pull.Get("merge_commit_sha").Str
	}
}

// thread reads an issue or a pull request. In comment events a pull request comes as an issue.
func thread(object gjson.Result, isPull bool) Thread {
	t := Thread{IsPull: isPull}
	for key, value := range object.ForEach {
		switch key.Str {
		case "number":
			t.Number = int(value.Int())
		case "node_id":
			t.NodeID = value.Str
		case "pull_request":
			t.IsPull = value.IsObject()
		case "title":
			t.Title = value.Str
		case "body":
			t.Body = value.Str
		case "user":
			t.Author = value.Get("login").Str
		case "labels":
			t.Labels = pluck(value, "name")
		case "assignees":
			t.Assignees = pluck(value, "login")
		case "state":
			t.Open = value.Str == "open"
		case "html_url":
			t.URL = value.Str
		}
	}
	if end := strings.IndexAny(t.Body, "\r\n"); t.IsPull && end >= 0 {
		t.Body = t.Body[:end]
	}
	return t
}

func comment(object gjson.Result) Comment {
	return Comment{
		ID:     object.Get("id").Int(),
		NodeID: object.Get("node_id").Str,
		Body:   object.Get("body").Str,
		URL:    object.Get("html_url").Str,
	}
}

func pluck(list gjson.Result, field string) []string {
	var texts []string
	for _, item := range list.ForEach {
		if text := item.Get(field).Str; text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
