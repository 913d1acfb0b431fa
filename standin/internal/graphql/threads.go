package graphql

import (
	"cmp"
	"fmt"
	"maps"

	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

func (r resolver) reviewThread(t *model.ReviewThread) object {
	first := t.Comments[0]
	return object{
		"__typename": "PullRequestReviewThread", "id": wire.NodeID("PRRT", t.ID), "path": first.Path,
		"originalLine": wire.OrNull(first.Line), "originalStartLine": wire.OrNull(first.StartLine),
		"isResolved": t.ResolvedBy != nil, "resolvedBy": actor(t.ResolvedBy),
		"isOutdated": field(func(arguments) (any, error) { return r.Repo.Outdated(t) }),
		"comments": field(func(a arguments) (any, error) {
			return connection("PullRequestReviewCommentConnection", a, wire.List(model.Shown(r.Hub, t.Comments), r.reviewComment))
		}),
	}
}

func (r resolver) reviewComment(c *model.ReviewComment) object {
	comment := r.post("PullRequestReviewComment", wire.NodeID("PRRC", c.ID), &c.Post)
	maps.Copy(comment, object{
		"fullDatabaseId": fmt.Sprint(c.ID), "url": r.CommentOfReview(c)["html_url"], "createdAt": wire.Time(c.Created),
		"path": c.Path, "diffHunk": c.DiffHunk, "pullRequestReview": r.review(c.Review),
	})
	return comment
}

func (r resolver) setResolved(resolved bool, payloadType string) field {
	return func(a arguments) (any, error) {
		input := a.input()
		thread, r, err := lookUp[*model.ReviewThread](r, input.text("threadId"))
		if err := cmp.Or(err, r.viewer.Allowed(r.Repo, "pull_requests", "write")); err != nil {
			return nil, err
		}
		err = r.Repo.SetResolved(r.viewer.User, thread, resolved)
		return object{"__typename": payloadType, "clientMutationId": input["clientMutationId"], "thread": r.reviewThread(thread)}, err
	}
}
