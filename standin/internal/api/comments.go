package api

import (
	"net/http"
	"slices"

	"sluice/lists"
	"sluice/standin/internal/model"
)

type textBody struct {
	Body string `json:"body"`
}

func listAllComments(c *call) (any, error) {
	all := slices.Concat(lists.Map(c.Repo.Issues, func(i *model.Issue) []*model.Comment { return i.Comments })...)
	comments, err := listed(c, all, c.commentOrder())
	return page(c, comments, c.Comment), err
}

// listComments is always oldest first: on one issue, GitHub ignores sort and direction.
func listComments(c *call) (any, error) {
	since, err := c.since()
	return page(c, lists.Keep(model.Shown(c.Hub, c.issue.Comments), func(comment *model.Comment) bool { return !comment.Updated.Before(since) }), c.Comment), err
}

func addComment(c *call, text textBody) (any, error) {
	return created(c, c.Comment)(c.Repo.AddComment(c.by, c.issue, text.Body))
}

func getComment(c *call) (any, error) { return c.Comment(c.comment), nil }

func editComment(c *call, text textBody) (any, error) {
	err := c.Repo.EditComment(c.by, c.comment, text.Body)
	return c.Comment(c.comment), err
}

func deleteComment(c *call) (any, error) { return nil, c.Repo.DeleteComment(c.by, c.comment) }

func listReactions(c *call) (any, error) {
	wanted := func(r *model.Reaction) bool { return c.matches("content", string(r.Content)) }
	return page(c, lists.Keep(c.subject.Posted().Reactions, wanted), c.Reaction), nil
}

func react(c *call, body struct{ Content model.Emoji }) (any, error) {
	reaction, added, err := c.Repo.React(c.by, c.subject.Posted(), body.Content)
	if err != nil {
		return nil, err
	}
	if added {
		c.status = http.StatusCreated
	}
	return c.Reaction(reaction), nil
}

func unreact(c *call) (any, error) { return nil, c.Repo.Unreact(c.by, c.subject.Posted(), c.id) }
