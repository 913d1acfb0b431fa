package gh

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
	"github.com/shurcooL/githubv4"

	"sluice/gh/view"
	"sluice/lists"
)

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID        int64
	Node, URL string
	By        string
	ByBot     bool
	Body      string
	At        time.Time
}

// Comments lists a thread's comments, oldest first. since, unless it is zero, leaves out those
// that were last changed before it.
func (c *Client) Comments(ctx context.Context, thread int, since time.Time) ([]Comment, error) {
	listed, err := pages(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		options := &github.IssueListCommentsOptions{ListOptions: page}
		if !since.IsZero() {
			options.Since = new(since.Add(-time.Second)) // GitHub's own "since" may or may not include its second.
		}
		return c.rest.Issues.ListComments(ctx, c.repo.Owner, c.repo.Name, thread, options)
	})
	return lists.Map(listed, func(l *github.IssueComment) Comment {
		return Comment{
			ID: l.GetID(), Node: l.GetNodeID(), URL: l.GetHTMLURL(), By: l.GetUser().GetLogin(),
			ByBot: l.GetUser().GetType() == "Bot", Body: l.GetBody(), At: l.GetCreatedAt().Time,
		}
	}), err
}

// Post adds a comment under a hidden key. If an earlier attempt may have got through, it adopts
// that attempt's comment instead.
func (c *Client) Post(ctx context.Context, thread int, key, body string, triedBefore bool) (int64, error) {
	if triedBefore {
		comments, err := c.Comments(ctx, thread, time.Time{})
		if err != nil {
			return 0, err
		}
		for _, comment := range comments {
			if c.wrote(key, comment.By, comment.Body) {
				if comment.Body == view.Marked(key, body) {
					return comment.ID, nil
				}
				return comment.ID, c.Edit(ctx, comment.ID, key, body)
			}
		}
		if err := c.awaitComments(ctx, thread, len(comments)); err != nil {
			return 0, err
		}
	}
	marked := view.Marked(key, body)
	comment, _, err := c.rest.Issues.CreateComment(ctx, c.repo.Owner, c.repo.Name, thread, &github.IssueComment{Body: &marked})
	return comment.GetID(), err
}

// wrote reports whether a comment is the App's own under that key. Anybody can copy a key.
func (c *Client) wrote(key, by, body string) bool {
	found, ok := view.MarkedKey(body)
	return ok && found == key && by == c.app.Bot
}

// Edit replaces the text of a comment that Post made.
func (c *Client) Edit(ctx context.Context, id int64, key, body string) error {
	marked := view.Marked(key, body)
	_, _, err := c.rest.Issues.EditComment(ctx, c.repo.Owner, c.repo.Name, id, &github.IssueComment{Body: &marked})
	return err
}

// DeleteComment deletes a comment, if it is still there.
func (c *Client) DeleteComment(ctx context.Context, id int64) error {
	_, err := c.rest.Issues.DeleteComment(ctx, c.repo.Owner, c.repo.Name, id)
	return unlessGone(err)
}

// ThumbsUp reacts to a comment or a review. Only GraphQL can do the latter.
func (c *Client) ThumbsUp(ctx context.Context, node string) error {
	var mutation struct {
		AddReaction struct{ ClientMutationID string } `graphql:"addReaction(input: $input)"`
	}
	input := githubv4.AddReactionInput{SubjectID: node, Content: githubv4.ReactionContentThumbsUp}
	return c.installation.graphQL.Mutate(ctx, &mutation, input, nil)
}

// IsOpen reports whether the issue is open now.
func (c *Client) IsOpen(ctx context.Context, issue int) (bool, error) {
	found, _, err := c.rest.Issues.Get(ctx, c.repo.Owner, c.repo.Name, issue)
	return found.GetState() == "open", unlessGone(err)
}

// IssueGone reports whether the issue has been deleted, or transferred to another repository.
func (c *Client) IssueGone(ctx context.Context, number int) (bool, error) {
	type page struct {
		URL string `json:"html_url"`
	}
	isAt := func(issue page, repo string) bool {
		return strings.EqualFold(issue.URL, fmt.Sprint(repo, "/issues/", number))
	}
	issue, err := call[page](ctx, c, http.MethodGet, fmt.Sprint("issues/", number), nil)
	if unlessGone(err) != nil || isAt(issue, c.WebURL()) {
		return false, err
	}
	// It may be the whole repository that has moved, or is out of reach.
	repo, err := call[page](ctx, c, http.MethodGet, "", nil)
	return err == nil && !isAt(issue, repo.URL), err
}

// ClosedByCode reports whether a commit or a pull request closed the issue, at that time or last since then.
func (c *Client) ClosedByCode(ctx context.Context, issue int, at time.Time) (bool, error) {
	var query struct {
		Repository struct {
			Issue struct {
				TimelineItems struct {
					Nodes []struct {
						Closed struct {
							CreatedAt time.Time
							Closer    struct {
								Type string `graphql:"__typename"`
							}
						} `graphql:"... on ClosedEvent"`
					}
				} `graphql:"timelineItems(last: 1, itemTypes: [CLOSED_EVENT])"`
			} `graphql:"issue(number: $number)"`
		} `graphql:"repository(owner: $owner, name: $name)"`
	}
	err := c.query(ctx, &query, issue)
	events := query.Repository.Issue.TimelineItems.Nodes
	if err == nil && (len(events) == 0 || events[0].Closed.CreatedAt.Before(at.Add(-time.Second))) {
		err = c.Behind("the issue's closing", at)
	}
	return len(events) > 0 && events[0].Closed.Closer.Type != "", err
}
