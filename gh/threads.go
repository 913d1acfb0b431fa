package gh

import (
	"context"
	"slices"
	"time"

	"sluice/lists"

	"github.com/google/go-github/v62/github"
	"github.com/shurcooL/githubv4"
)

// Thread is an issue or a pull request, as the list of issues gives it.
type Thread struct {
	Number            int
	Title, Body, By   string
	IsPull, Open      bool
	Labels, Assignees []string
}

// ThreadsChanged lists the issues and pull requests on which anything has happened since a time.
func (c *Client) ThreadsChanged(ctx context.Context, since time.Time) ([]Thread, error) {
	listed, err := pages(func(page github.ListOptions) ([]*github.Issue, *github.Response, error) {
		return c.rest.Issues.ListByRepo(ctx, c.repo.Owner, c.repo.Name, &github.IssueListByRepoOptions{State: "all", Since: since, ListOptions: page})
	})
	return lists.Map(listed, func(l *github.Issue) Thread {
		return Thread{
			Number: l.GetNumber(), Title: l.GetTitle(), Body: l.GetBody(), By: l.GetUser().GetLogin(),
			IsPull: l.IsPullRequest(), Open: l.GetState() == "open",
			Labels: lists.Map(l.Labels, (*github.Label).GetName), Assignees: lists.Map(l.Assignees, (*github.User).GetLogin),
		}
	}), err
}

// IssueEvent is an entry of a thread's history, such as "labeled", "closed" or "merged".
type IssueEvent struct {
	ID          int64
	What, Label string
	By          string
	ByBot       bool
	At          time.Time
}

// IssueEvents lists what has been done to a thread, newest first.
func (c *Client) IssueEvents(ctx context.Context, thread int) ([]IssueEvent, error) {
	listed, err := pages(func(page github.ListOptions) ([]*github.IssueEvent, *github.Response, error) {
		return c.rest.Issues.ListIssueEvents(ctx, c.repo.Owner, c.repo.Name, thread, &page)
	})
	slices.Reverse(listed)
	return lists.Map(listed, func(l *github.IssueEvent) IssueEvent {
		return IssueEvent{l.GetID(), l.GetEvent(), l.GetLabel().GetName(), l.GetActor().GetLogin(), l.GetActor().GetType() == "Bot", l.GetCreatedAt().Time}
	}), err
}

// LastEdit reports whether a comment or a review has been edited, or is gone. Its times cannot tell: they are
// in whole seconds. It names who edited last, but no bot, whose login here could be a person's too.
func (c *Client) LastEdit(ctx context.Context, node string) (edited bool, by string, err error) {
	var query struct {
		Node struct {
			Comment struct {
				LastEditedAt *githubv4.DateTime
				Editor       struct {
					Login string
					Type  string `graphql:"__typename"`
				}
			} `graphql:"... on Comment"`
		} `graphql:"node(id: $id)"`
	}
	err = c.installation.graphQL.Query(ctx, &query, map[string]any{"id": githubv4.ID(node)})
	if Gone(err) {
		return true, "", nil
	}
	comment := query.Node.Comment
	if comment.Editor.Type != "Bot" {
		by = comment.Editor.Login
	}
	return comment.LastEditedAt != nil, by, err
}
