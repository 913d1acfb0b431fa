package wire

import (
	"net/url"
	"strings"

	"sluice/standin/internal/model"
)

// IssuePage is the address of an issue's or pull request's page.
func (r Renderer) IssuePage(i *model.Issue) string {
	if i.Pull != nil {
		return r.Page("/pull/%d", i.Number)
	}
	return r.Page("/issues/%d", i.Number)
}

// thread renders what issues and pull requests share.
func (r Renderer) thread(i *model.Issue) Object {
	var assignee *model.User
	if len(i.Assignees) > 0 {
		assignee = i.Assignees[0]
	}
	return dated("I", i.Node).With(Object{
		"number": i.Number, "title": i.Title, "body": OrNull(i.Body), "state": i.State,
		"user": r.User(i.Author), "author_association": r.association(i.Author),
		"labels": List(i.Labels, r.Label), "assignee": r.User(assignee), "assignees": List(i.Assignees, r.User),
		"milestone": nil, "locked": i.Locked, "active_lock_reason": OrNull(i.LockReason), "closed_at": Time(i.Closing().At),
		"html_url": r.IssuePage(i), "comments_url": r.API("/issues/%d/comments", i.Number),
	})
}

// Issue renders an issue, or a pull request as the endpoints for issues show it.
func (r Renderer) Issue(i *model.Issue) Object {
	self := r.API("/issues/%d", i.Number)
	issue := r.thread(i).With(Object{
		"url": self, "repository_url": r.API(""), "labels_url": self + "/labels{/name}", "events_url": self + "/events",
		"comments": len(i.Comments), "state_reason": OrNull(i.StateReason), "closed_by": r.User(i.Closing().By),
		"reactions": rollup(self, i.Reactions),
	})
	if p := i.Pull; p != nil {
		page := r.IssuePage(i)
		issue.With(Object{"node_id": NodeID("PR", p.PullID), "draft": p.Draft, "state_reason": nil, "pull_request": Object{
			"url": r.API("/pulls/%d", i.Number), "html_url": page, "diff_url": page + ".diff", "patch_url": page + ".patch",
			"merged_at": Time(merging(p).At),
		}})
	}
	return issue
}

// IssueEvent renders an entry in an issue's history.
func (r Renderer) IssueEvent(e *model.IssueEvent) Object {
	event := identity("IE", e.ID).With(Object{
		"url": r.API("/issues/events/%d", e.ID), "event": e.Action, "actor": r.User(e.Actor), "created_at": Time(e.Created),
		"commit_id": OrNull(e.Commit), "commit_url": nil, "performed_via_github_app": r.App(e.Actor.App),
	})
	if e.Commit != "" {
		event["commit_url"] = r.API("/commits/%s", e.Commit)
	}
	if e.Label != nil {
		event["label"] = Object{"name": e.Label.Name, "color": e.Label.Color}
	}
	return event
}

// Label renders a label.
func (r Renderer) Label(l *model.Label) Object {
	return identity("LA", l.ID).With(Object{
		"url": r.API("/labels/%s", url.PathEscape(l.Name)), "name": l.Name, "color": l.Color,
		"description": OrNull(l.Description), "default": false, "archived_at": nil, "archived_by": nil,
	})
}

// Comment renders a comment in a conversation.
func (r Renderer) Comment(c *model.Comment) Object {
	self := r.API("/issues/comments/%d", c.ID)
	return dated("IC", c.Node).With(Object{
		"url": self, "html_url": r.IssuePage(c.Issue) + "#issuecomment-" + itoa(c.ID),
		"issue_url": r.API("/issues/%d", c.Issue.Number), "body": c.Body,
		"user": r.User(c.Author), "author_association": r.association(c.Author),
		"performed_via_github_app": r.App(c.Author.App), "reactions": rollup(self, c.Reactions),
	})
}

// Reaction renders a reaction.
func (r Renderer) Reaction(reaction *model.Reaction) Object {
	return identity("REA", reaction.ID).With(Object{
		"user": r.User(reaction.User), "content": reaction.Content, "created_at": Time(reaction.Created),
	})
}

func rollup(subject string, reactions []*model.Reaction) Object {
	counts := map[model.Emoji]int{}
	for _, reaction := range reactions {
		counts[reaction.Content]++
	}
	object := Object{"url": subject + "/reactions", "total_count": len(reactions)}
	for _, emoji := range model.Emojis {
		object[string(emoji)] = counts[emoji]
	}
	return object
}

// changes nests each dotted path: "base.ref" gives {"base": {"ref": {"from": …}}}.
func changes(edited model.Changes) Object {
	root := Object{}
	for path, from := range edited {
		at := root
		for name := range strings.SplitSeq(path, ".") {
			next, ok := at[name].(Object)
			if !ok {
				next = Object{}
			}
			at[name], at = next, next
		}
		at["from"] = from
	}
	return root
}
