package gh

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"sluice/gh/view"
	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/act"
)

// Review is a submitted review.
type Review struct {
	Comment
	State  string // It is in lower case, as in webhooks.
	Commit workflow.Commit
}

// Approves reports whether the review is an approval that has not been dismissed.
func (r Review) Approves() bool { return r.State == "approved" }

func reviewOf(r *github.PullRequestReview) Review {
	return Review{State: strings.ToLower(r.GetState()), Commit: workflow.Commit(r.GetCommitID()), Comment: Comment{
		ID: r.GetID(), Node: r.GetNodeID(), URL: r.GetHTMLURL(), Body: r.GetBody(),
		By: r.GetUser().GetLogin(), ByBot: r.GetUser().GetType() == "Bot", At: r.GetSubmittedAt().Time,
	}}
}

// Reviews lists a pull request's reviews, oldest first.
func (c *Client) Reviews(ctx context.Context, pull int) ([]Review, error) {
	listed, err := pages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return c.rest.PullRequests.ListReviews(ctx, c.repo.Owner, c.repo.Name, pull, &page)
	})
	return lists.Map(listed, reviewOf), err
}

// Review reads one review of a pull request.
func (c *Client) Review(ctx context.Context, pull int, id int64) (Review, error) {
	r, _, err := c.rest.PullRequests.GetReview(ctx, c.repo.Owner, c.repo.Name, pull, id)
	return reviewOf(r), err
}

func (c *Client) allInline(ctx context.Context, pull int) ([]*github.PullRequestComment, error) {
	return pages(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return c.rest.PullRequests.ListComments(ctx, c.repo.Owner, c.repo.Name, pull, &github.PullRequestListCommentsOptions{ListOptions: page})
	})
}

// InlineComments lists the comments of one review.
func (c *Client) InlineComments(ctx context.Context, pull int, review int64) ([]act.InlineComment, error) {
	listed, err := c.allInline(ctx, pull)
	listed = slices.DeleteFunc(listed, func(l *github.PullRequestComment) bool { return l.GetPullRequestReviewID() != review })
	return lists.Map(listed, func(l *github.PullRequestComment) act.InlineComment {
		return act.InlineComment{Node: l.GetNodeID(), Path: l.GetPath(), Body: l.GetBody(), Thread: cmp.Or(l.GetInReplyTo(), l.GetID())}
	}), err
}

// DismissReview takes a review's verdict back.
func (c *Client) DismissReview(ctx context.Context, pull int, review int64, why string) error {
	_, _, err := c.rest.PullRequests.DismissReview(ctx, c.repo.Owner, c.repo.Name, pull, review,
		&github.PullRequestReviewDismissalRequest{Message: &why})
	return err
}

// ReplyInThread answers under an inline comment. If an earlier attempt may have got through, it
// looks for that one's key first.
func (c *Client) ReplyInThread(ctx context.Context, thread workflow.ReviewThread, key, body string, triedBefore bool) error {
	if triedBefore {
		comments, err := c.allInline(ctx, thread.Pull)
		isReply := func(l *github.PullRequestComment) bool { return c.wrote(key, l.GetUser().GetLogin(), l.GetBody()) }
		if err != nil || slices.ContainsFunc(comments, isReply) {
			return err
		}
		if err := c.awaitInline(ctx, thread.Pull, len(comments)); err != nil {
			return err
		}
	}
	path := fmt.Sprintf("pulls/%d/comments/%d/replies", thread.Pull, thread.Comment)
	_, err := call[struct{}](ctx, c, http.MethodPost, path, fields{"body": view.Marked(key, body)})
	return err
}

// FindReview returns the id of the App's review that has the key, or zero.
func (c *Client) FindReview(ctx context.Context, pull int, key string) (int64, error) {
	reviews, err := c.Reviews(ctx, pull)
	if at := slices.IndexFunc(reviews, func(r Review) bool { return c.wrote(key, r.By, r.Body) }); at >= 0 {
		return reviews[at].ID, nil
	}
	return 0, err
}

// PostReview posts a review that only comments. If GitHub refuses its commit or one of its lines, all of it goes into its body.
func (c *Client) PostReview(ctx context.Context, key string, review view.Review) (int64, error) {
	post := func(request github.PullRequestReviewRequest, body string) (int64, error) {
		request.Event, request.Body = new("COMMENT"), new(view.Marked(key, body))
		posted, _, err := c.rest.PullRequests.CreateReview(ctx, c.repo.Owner, c.repo.Name, review.Pull, &request)
		return posted.GetID(), err
	}
	if review.Commit != "" {
		id, err := post(github.PullRequestReviewRequest{CommitID: new(string(review.Commit)), Comments: lists.Map(review.Comments, draftOf)}, review.Body)
		if status(err) != http.StatusUnprocessableEntity {
			return id, err
		}
	}
	return post(github.PullRequestReviewRequest{}, review.Whole)
}

func draftOf(comment view.LineComment) *github.DraftReviewComment {
	draft := &github.DraftReviewComment{Path: &comment.Path, Body: &comment.Body, Line: &comment.To, Side: new("RIGHT")}
	if comment.From < comment.To {
		draft.StartLine, draft.StartSide = &comment.From, draft.Side
	}
	return draft
}
