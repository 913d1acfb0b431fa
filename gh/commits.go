package gh

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"sluice/workflow"
)

// GitCommit is what GitHub says of a commit.
type GitCommit struct {
	Message           string
	ID                workflow.Commit `json:"sha"`
	Author, Committer struct{ Name string }
	Verification      struct {
		Verified bool
		Reason   string
	}
}

// GitCommit reads a commit.
func (c *Client) GitCommit(ctx context.Context, commit workflow.Commit) (GitCommit, error) {
	return call[GitCommit](ctx, c, http.MethodGet, "git/commits/"+url.PathEscape(string(commit)), nil)
}

// SignCommit has GitHub make a commit of a tree that it already has. It signs only one for which no author, committer
// or signature is given. The App is then the author, and GitHub the committer. The id differs each time.
func (c *Client) SignCommit(ctx context.Context, message, tree string, parents []workflow.Commit) (GitCommit, error) {
	return call[GitCommit](ctx, c, http.MethodPost, "git/commits", fields{"message": message, "tree": tree, "parents": append([]workflow.Commit{}, parents...)})
}

// CommittedByApp reports whether the App made a commit, with git or through [Client.SignCommit]. A squash or a rebase
// of the App's work keeps it as the author too, but is somebody else's.
func (c *Client) CommittedByApp(ctx context.Context, found GitCommit) (bool, error) {
	commit := found.ID
	if found.Committer.Name == c.app.Bot || found.Author.Name != c.app.Bot || !found.Verification.Verified {
		return found.Committer.Name == c.app.Bot, nil
	}
	type pull struct {
		MergedAt string          `json:"merged_at"`
		Merge    workflow.Commit `json:"merge_commit_sha"`
	}
	pulls, err := call[[]pull](ctx, c, http.MethodGet, "commits/"+url.PathEscape(string(commit))+"/pulls", nil)
	return !slices.ContainsFunc(pulls, func(p pull) bool { return p.MergedAt != "" && p.Merge == commit }), err
}
