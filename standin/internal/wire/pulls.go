package wire

import (
	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
)

func merging(p *model.Pull) model.Closing {
	if !p.Merged() {
		return model.Closing{}
	}
	return p.Closing()
}

// ListedPull renders a pull request as lists show it: with no counts, and no `merged`.
func (r Renderer) ListedPull(p *model.Pull) Object {
	self, page, issue := r.API("/pulls/%d", p.Number), r.IssuePage(p.Issue), r.API("/issues/%d", p.Number)
	statuses, reviewComment := r.API("/statuses/%s", p.Head.SHA), r.API("/pulls/comments{/number}")
	end := func(in *model.Repository, ref string, c *git.Commit) Object {
		repo := r.repository(in)
		return Object{"label": in.Owner.Login + ":" + ref, "ref": ref, "sha": c.SHA, "user": repo["owner"], "repo": repo}
	}
	pull := r.thread(p.Issue).With(identity("PR", p.PullID)).With(Object{
		"head": end(r.Repo.HeadRepo(p), p.HeadRef, p.Head), "base": end(r.Repo, p.BaseRef, p.Base), "draft": p.Draft,
		"merged_at": Time(merging(p).At), "merge_commit_sha": nil, "auto_merge": nil,
		"requested_reviewers": List(p.Reviewers, r.User), "requested_teams": List(p.ReviewerTeams, r.Team),
		"url": self, "diff_url": page + ".diff", "patch_url": page + ".patch", "issue_url": issue,
		"commits_url": self + "/commits", "review_comments_url": self + "/comments",
		"review_comment_url": reviewComment, "statuses_url": statuses,
		"_links": links(map[string]string{
			"self": self, "html": page, "issue": issue, "comments": issue + "/comments", "commits": self + "/commits",
			"review_comments": self + "/comments", "review_comment": reviewComment, "statuses": statuses,
		}),
	})
	if p.Merged() {
		pull["merge_commit_sha"] = p.MergeCommit.SHA
	}
	return pull
}

// Pull renders a pull request in full, before anybody has worked out whether it can merge.
func (r Renderer) Pull(p *model.Pull) (Object, error) {
	files, err := r.Repo.Files(p, p.Head)
	additions, deletions := countLines(files)
	return r.ListedPull(p).With(Object{
		"merged": p.Merged(), "merged_by": r.User(merging(p).By), "maintainer_can_modify": false,
		"mergeable": nil, "mergeable_state": "unknown",
		"comments": len(p.Comments), "review_comments": len(p.ReviewComments), "commits": len(p.Commits()),
		"additions": additions, "deletions": deletions, "changed_files": len(files),
	}), err
}

func (r Renderer) pullsAt(c *git.Commit) []Object {
	repo := Object{"id": r.Repo.ID, "name": r.Repo.Name, "url": r.API("")}
	return List(r.Repo.OpenPullsAt(c), func(p *model.Pull) Object {
		return Object{
			"id": p.PullID, "number": p.Number, "url": r.API("/pulls/%d", p.Number),
			"head": Object{"ref": p.HeadRef, "sha": p.Head.SHA, "repo": repo},
			"base": Object{"ref": p.BaseRef, "sha": p.Base.SHA, "repo": repo},
		}
	})
}

// Review renders a review as the REST API does, with its state in upper case.
func (r Renderer) Review(review *model.Review) Object {
	page := r.IssuePage(review.Pull.Issue) + "#pullrequestreview-" + itoa(review.ID)
	pull := r.API("/pulls/%d", review.Pull.Number)
	return identity("PRR", review.ID).With(Object{
		"user": r.User(review.Author), "author_association": r.association(review.Author),
		"body": review.Body, "state": review.State, "commit_id": review.Commit.SHA,
		"html_url": page, "pull_request_url": pull, "_links": links(map[string]string{"html": page, "pull_request": pull}),
	}).WithOptional(Object{"submitted_at": Time(review.Submitted)})
}

// ReviewComment renders a comment on a diff.
func (r Renderer) ReviewComment(c *model.ReviewComment) Object {
	return r.CommentOfReview(c).With(Object{
		"subject_type": c.SubjectType, "side": c.Side, "start_side": OrNull(c.StartSide),
		"line": OrNull(c.Line), "original_line": OrNull(c.Line),
		"start_line": OrNull(c.StartLine), "original_start_line": OrNull(c.StartLine),
	})
}

// CommentOfReview renders a comment as its review's own list does: with a position, but no lines.
func (r Renderer) CommentOfReview(c *model.ReviewComment) Object {
	review := c.Review
	self, pull := r.API("/pulls/comments/%d", c.ID), r.API("/pulls/%d", review.Pull.Number)
	page := r.IssuePage(review.Pull.Issue) + "#discussion_r" + itoa(c.ID)
	object := dated("PRRC", c.Node).With(Object{
		"pull_request_review_id": review.ID, "body": c.Body, "reactions": rollup(self, c.Reactions),
		"user": r.User(review.Author), "author_association": r.association(review.Author),
		"path": c.Path, "diff_hunk": c.DiffHunk, "position": c.Position, "original_position": c.Position,
		"commit_id": review.Commit.SHA, "original_commit_id": review.Commit.SHA,
		"url": self, "html_url": page, "pull_request_url": pull,
		"_links": links(map[string]string{"self": self, "html": page, "pull_request": pull}),
	})
	if c.ReplyTo != nil {
		object["in_reply_to_id"] = c.ReplyTo.ID
	}
	return object
}
