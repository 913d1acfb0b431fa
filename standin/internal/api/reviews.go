package api

import (
	"net/http"

	"sluice/lists"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

func listReviewers(c *call) (any, error) {
	return wire.Object{"users": wire.List(c.pull.Reviewers, c.User), "teams": wire.List(c.pull.ReviewerTeams, c.Team)}, nil
}

type reviewersRequest struct {
	Reviewers []string
	Teams     []string `json:"team_reviewers"`
}

func requestReviews(c *call, body reviewersRequest) (any, error) {
	if len(body.Teams) > 0 && c.allowed(c.Repo, string(members), "read") != nil { // GitHub says this of a team that a token can't see
		return nil, model.Unprocessable("Could not resolve to a node with the global id of '%s'.", body.Teams[0])
	}
	withdraw := c.request.Method == http.MethodDelete
	if !withdraw {
		c.status = http.StatusCreated
	}
	err := c.Repo.RequestReviews(c.by, c.pull, body.Reviewers, body.Teams, withdraw)
	return c.ListedPull(c.pull), err
}

func listReviews(c *call) (any, error) {
	return page(c, lists.Keep(model.Shown(c.Hub, c.pull.Reviews), func(r *model.Review) bool { return r.VisibleTo(c.by) }), c.Review), nil
}

func addReview(c *call, request model.ReviewRequest) (any, error) {
	review, err := c.Repo.AddReview(c.by, c.pull, request)
	if err != nil {
		return nil, err
	}
	return c.Review(review), nil
}

func getReview(c *call) (any, error) { return c.Review(c.review), nil }

func editReview(c *call, text textBody) (any, error) {
	err := c.Repo.EditReview(c.by, c.review, text.Body)
	return c.Review(c.review), err
}

func submitReview(c *call, request model.ReviewRequest) (any, error) {
	err := c.Repo.SubmitReview(c.by, c.review, request)
	return c.Review(c.review), err
}

func dismissReview(c *call, body struct{ Message string }) (any, error) {
	err := c.Repo.DismissReview(c.by, c.review, body.Message)
	return c.Review(c.review), err
}

func listCommentsOfReview(c *call) (any, error) {
	return page(c, model.Shown(c.Hub, c.review.Comments), c.CommentOfReview), nil
}

func listReviewComments(c *call) (any, error) {
	comments, err := listed(c, c.pull.ReviewComments, c.commentOrder())
	return page(c, comments, c.ReviewComment), err
}

func addReviewComment(c *call, request model.CommentRequest) (any, error) {
	return created(c, c.ReviewComment)(c.Repo.AddReviewComment(c.by, c.pull, request))
}

func replyInThread(c *call, text textBody) (any, error) {
	return addReviewComment(c, model.CommentRequest{Body: text.Body, InReplyTo: c.id})
}

func getReviewComment(c *call) (any, error) { return c.ReviewComment(c.reviewComment), nil }

func editReviewComment(c *call, text textBody) (any, error) {
	err := c.Repo.EditReviewComment(c.by, c.reviewComment, text.Body)
	return c.ReviewComment(c.reviewComment), err
}
