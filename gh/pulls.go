package gh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/shurcooL/githubv4"

	"sluice/gh/view"
	"sluice/workflow"
	"sluice/workflow/ruleset"
)

// ErrNothingToPull means that GitHub opens no pull request, since the base has all its commits.
var ErrNothingToPull = errors.New("no commits between the branches")

// ErrUnseen marks a refusal to open a pull request that GitHub also gives while it has yet to see a
// push, or to list a pull request.
var ErrUnseen = errors.New("GitHub may be behind")

// Pull is a pull request. It is decoded here because go-github v62 fails on a whole reply if
// the repository in it has a custom property with several values.
type Pull struct {
	Number   int        `json:"number"`
	Node     string     `json:"node_id"`
	Title    string     `json:"title"`
	Body     string     `json:"body"`
	Draft    bool       `json:"draft"`
	Status   string     `json:"state"`
	MergedAt *time.Time `json:"merged_at"`
	User     struct {
		Login string `json:"login"`
	} `json:"user"`
	Head struct {
		Commit workflow.Commit `json:"sha"`
		Branch string          `json:"ref"`
		Repo   pullRepo        `json:"repo"`
	} `json:"head"`
	Base struct {
		Branch string   `json:"ref"`
		Repo   pullRepo `json:"repo"`
	} `json:"base"`
}

type pullRepo struct {
	ID            int64  `json:"id"`
	DefaultBranch string `json:"default_branch"`
}

// Barred says in a sentence why Sluice may not push to the branch of this person's pull request, as far as that shows here.
func (p Pull) Barred() string {
	switch branch := p.Head.Branch; {
	case p.Head.Repo.ID != p.Base.Repo.ID:
		return "This pull request comes from a fork, and Sluice works only on branches of this repository. " +
			"Once you have read its code, you can push it to a branch here and open a pull request from that."
	case p.State() != workflow.PullOpen:
		return fmt.Sprintf("This pull request is %s.", p.State())
	case branch == p.Base.Repo.DefaultBranch:
		return fmt.Sprintf("This pull request comes from `%s`, the default branch, and Sluice never pushes to that.", branch)
	case ruleset.InRunFolder(branch):
		return fmt.Sprintf("`%s` is one of Sluice's own branches, which it may reset or delete. Open the pull request from a copy of it.", branch)
	}
	return ""
}

// State is how the pull request stands.
func (p Pull) State() workflow.PullState {
	switch {
	case p.MergedAt != nil:
		return workflow.PullMerged
	case p.Status == "open":
		return workflow.PullOpen
	}
	return workflow.PullClosed
}

// OpenPull opens a pull request, or adopts the open one between those branches as it is.
func (c *Client) OpenPull(ctx context.Context, want view.Pull) (Pull, error) {
	pull, err := call[Pull](ctx, c, http.MethodPost, "pulls",
		fields{"head": want.Head, "base": want.Base, "title": want.Title, "body": want.Body, "draft": want.Draft})
	if status(err) != http.StatusUnprocessableEntity {
		return pull, err
	}
	switch reason := strings.ToLower(Reason(err)); {
	case strings.Contains(reason, "no commits between"):
		return pull, errors.Join(ErrNothingToPull, ErrUnseen)
	case invalidField(err, "head") || invalidField(err, "base"):
		return pull, errors.Join(err, ErrUnseen)
	case strings.Contains(reason, "draft") && want.Draft: // Not every GitHub plan has drafts.
		want.Draft = false
		return c.OpenPull(ctx, want)
	case !strings.Contains(reason, "already exists"):
		return pull, err
	}
	open, findErr := c.FindPull(ctx, want)
	if errors.Is(findErr, ErrUnseen) {
		return pull, errors.Join(err, findErr)
	} else if findErr != nil || open.Number == 0 {
		return pull, cmp.Or(findErr, err)
	}
	return open, nil
}

// FindPull returns the App's open pull request between those branches, or the zero value for a
// person's. If GitHub lists none, the error is ErrUnseen.
func (c *Client) FindPull(ctx context.Context, want view.Pull) (Pull, error) {
	query := url.Values{"head": {c.repo.Owner + ":" + want.Head}, "base": {want.Base}, "state": {"open"}}
	open, err := call[[]Pull](ctx, c, http.MethodGet, "pulls?"+query.Encode(), nil)
	if len(open) == 0 {
		return Pull{}, cmp.Or(err, ErrUnseen)
	}
	if open[0].User.Login != c.app.Bot { // Sluice drops most webhooks about a person's pull request.
		return Pull{}, err
	}
	return open[0], err
}

// PullsFrom lists the latest pull requests from a branch, open or not.
func (c *Client) PullsFrom(ctx context.Context, branch string) ([]Pull, error) {
	query := url.Values{"head": {c.repo.Owner + ":" + branch}, "state": {"all"}}
	return call[[]Pull](ctx, c, http.MethodGet, "pulls?"+query.Encode(), nil)
}

// Pull reads a pull request.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	return call[Pull](ctx, c, http.MethodGet, fmt.Sprint("pulls/", number), nil)
}

// PullText is a new body, and a new title unless that is empty.
type PullText struct{ Title, Body string }

// EditPull sets a pull request's title and body.
func (c *Client) EditPull(ctx context.Context, number int, text PullText) (Pull, error) {
	edit := fields{"body": text.Body}
	if text.Title != "" {
		edit["title"] = text.Title
	}
	return call[Pull](ctx, c, http.MethodPatch, fmt.Sprint("pulls/", number), edit)
}

// ClosePull closes a pull request, unless it has been merged or closed.
func (c *Client) ClosePull(ctx context.Context, number int) (Pull, error) {
	pull, err := call[Pull](ctx, c, http.MethodPatch, fmt.Sprint("pulls/", number), fields{"state": "closed"})
	if status(err) == http.StatusUnprocessableEntity {
		return c.Pull(ctx, number)
	}
	return pull, err
}

// SetDraft makes a pull request a draft, or ready for review.
func (c *Client) SetDraft(ctx context.Context, node string, draft bool) error {
	if draft {
		var mutation struct {
			Convert struct{ ClientMutationID string } `graphql:"convertPullRequestToDraft(input: $input)"`
		}
		return c.installation.graphQL.Mutate(ctx, &mutation, githubv4.ConvertPullRequestToDraftInput{PullRequestID: node}, nil)
	}
	var mutation struct {
		Mark struct{ ClientMutationID string } `graphql:"markPullRequestReadyForReview(input: $input)"`
	}
	return c.installation.graphQL.Mutate(ctx, &mutation, githubv4.MarkPullRequestReadyForReviewInput{PullRequestID: node}, nil)
}

// PullsWith lists the pull requests that hold a commit.
func (c *Client) PullsWith(ctx context.Context, commit workflow.Commit) ([]Pull, error) {
	return call[[]Pull](ctx, c, http.MethodGet, "commits/"+url.PathEscape(string(commit))+"/pulls", nil)
}
