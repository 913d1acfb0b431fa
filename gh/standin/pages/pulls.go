package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"
	"github.com/shurcooL/githubv4"
)

// A threadState is the word in the badge of an issue or pull request.
type threadState string

func pullState(pull *github.PullRequest) threadState {
	switch {
	case pull.MergedAt != nil:
		return "merged"
	case pull.GetDraft() && pull.GetState() == "open":
		return "draft"
	}
	return threadState(pull.GetState())
}

type pullPage struct {
	*thread
	Pull    *github.PullRequest
	Checks  []check
	Changes changes
}

func (v *visit) pullPath() string { return fmt.Sprintf("/pulls/%d", v.number) }

func (v *visit) pull() error {
	pull, err := get[*github.PullRequest](v, v.pullPath())
	if err != nil {
		return err
	}
	page := pullPage{Pull: pull}
	if page.thread, err = v.readThread(); err != nil {
		return err
	}
	reviews, err := v.readReviews()
	if err != nil {
		return err
	}
	page.State, page.Posts = pullState(pull), append(page.Posts, reviews...)
	// The stand-in's ids rise with time, and are finer than its clock.
	slices.SortFunc(page.Posts, func(a, b post) int { return cmp.Compare(a.ID, b.ID) })

	if page.Checks, err = v.readChecks(pull.GetHead().GetSHA()); err != nil {
		return err
	}
	if page.Changes, err = v.readChanges(pull.GetBase().GetSHA(), pull.GetHead().GetSHA(), true); err != nil {
		return err
	}
	page.Changes.Commentable = true
	return v.render("pull", pull.GetTitle(), page)
}

// pullPart leads from GitHub's tabs, such as /files, to that part of the one page.
func (v *visit) pullPart() error {
	return v.redirect(fmt.Sprintf("/pull/%d#%s", v.number, v.r.PathValue("part")))
}

func (v *visit) readReviews() ([]post, error) {
	reviews, err := list[*github.PullRequestReview](v, v.pullPath()+"/reviews")
	if err != nil {
		return nil, err
	}
	comments, err := list[*github.PullRequestComment](v, v.pullPath()+"/comments")
	if err != nil {
		return nil, err
	}
	inline := map[int64][]*github.PullRequestComment{}
	for _, c := range comments {
		inline[c.GetPullRequestReviewID()] = append(inline[c.GetPullRequestReviewID()], c)
	}
	var posts []post
	for _, r := range reviews {
		posts = append(posts, post{
			ID: r.GetID(), Anchor: fmt.Sprintf("pullrequestreview-%d", r.GetID()), Author: r.User, Time: r.GetSubmittedAt(),
			Body: r.GetBody(), Verdict: strings.ToLower(r.GetState()), Inline: inline[r.GetID()],
		})
	}
	return posts, nil
}

// review submits a verdict on the commit that the page showed, with its inline comments.
func (v *visit) review() error {
	form := v.r.PostForm
	request := &github.PullRequestReviewRequest{CommitID: v.field("commit"), Body: v.field("body"), Event: new(cmp.Or(form.Get("event"), "COMMENT"))}
	paths, sides, lines := form["path"], form["side"], form["line"]
	for i, body := range form["inline"] {
		if i >= min(len(paths), len(sides), len(lines)) {
			return refusal{http.StatusBadRequest, "Each inline comment needs a path, a side and a line."}
		}
		line, _ := strconv.Atoi(lines[i]) // the API refuses line 0
		if strings.TrimSpace(body) != "" {
			request.Comments = append(request.Comments, &github.DraftReviewComment{Path: &paths[i], Side: &sides[i], Line: &line, Body: &body})
		}
	}
	_, _, err := v.api.PullRequests.CreateReview(v.ctx(), v.owner, v.repo, int(v.number), request)
	return v.done(err)
}

func (v *visit) markReady() error {
	pull, err := get[*github.PullRequest](v, v.pullPath())
	if err != nil {
		return err
	}
	var mutation struct {
		Result struct {
			PullRequest struct{ IsDraft bool }
		} `graphql:"markPullRequestReadyForReview(input: $input)"`
	}
	input := githubv4.MarkPullRequestReadyForReviewInput{PullRequestID: pull.GetNodeID()}
	if err := githubv4.NewEnterpriseClient(v.server.GraphQLURL, v.api.Client()).Mutate(v.ctx(), &mutation, input, nil); err != nil {
		return refusal{http.StatusUnprocessableEntity, err.Error()}
	}
	return v.done(nil)
}

func (v *visit) merge() error {
	options := &github.PullRequestOptions{SHA: v.r.PostForm.Get("commit"), MergeMethod: v.r.PostForm.Get("method")}
	_, _, err := v.api.PullRequests.Merge(v.ctx(), v.owner, v.repo, int(v.number), "", options)
	return v.done(err)
}
