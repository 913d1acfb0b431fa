package gh

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"sluice/lists"
	"sluice/workflow"
)

// Reach fails if the installation cannot use the repository now.
func (c *Client) Reach(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, http.MethodGet, "", nil)
	return err
}

// IsWriter reports whether the person has write, maintain or admin access right now.
func (c *Client) IsWriter(ctx context.Context, login string) (bool, error) {
	return c.hasAccess(ctx, login, "write", "admin")
}

// IsReader reports whether the person has been given any access.
func (c *Client) IsReader(ctx context.Context, login string) (bool, error) {
	return c.hasAccess(ctx, login, "read", "write", "admin")
}

func (c *Client) hasAccess(ctx context.Context, login string, levels ...string) (bool, error) {
	level, _, err := c.rest.Repositories.GetPermissionLevel(ctx, c.repo.Owner, c.repo.Name, url.PathEscape(login))
	if Gone(err) {
		return false, c.Reach(ctx) // It may be the repository that is not found, and not the person.
	}
	return slices.Contains(levels, level.GetPermission()), err
}

// Find looks up a repository by owner/name, as this installation sees it and under its present name.
func (c *Client) Find(ctx context.Context, fullName string) (repo workflow.Repo, private bool, err error) {
	repo.Installation = c.repo.Installation
	repo.Owner, repo.Name, _ = strings.Cut(fullName, "/")
	found, err := call[struct {
		ID      int64
		Name    string
		Owner   struct{ Login string }
		Private bool
	}](ctx, c.app.Repo(repo), http.MethodGet, "", nil)
	repo.ID, repo.Owner, repo.Name = found.ID, found.Owner.Login, found.Name
	return repo, found.Private, err
}

// Writers lists everybody who may push.
func (c *Client) Writers(ctx context.Context) ([]string, error) {
	listed, err := pages(func(page github.ListOptions) ([]*github.User, *github.Response, error) {
		return c.rest.Repositories.ListCollaborators(ctx, c.repo.Owner, c.repo.Name, &github.ListCollaboratorsOptions{ListOptions: page})
	})
	writers := lists.Keep(listed, func(user *github.User) bool { return user.Permissions["push"] })
	return lists.Map(writers, (*github.User).GetLogin), err
}

// HasRef reports whether there is such a branch, tag or commit.
func (c *Client) HasRef(ctx context.Context, ref string) (bool, error) {
	_, _, err := c.rest.Repositories.GetCommit(ctx, c.repo.Owner, c.repo.Name, url.PathEscape(ref), &github.ListOptions{PerPage: 1})
	if Gone(err) || status(err) == http.StatusUnprocessableEntity || status(err) == http.StatusConflict {
		return false, nil
	}
	return err == nil, err
}

// SomeBranches returns the names of the first hundred branches.
func (c *Client) SomeBranches(ctx context.Context) ([]string, error) {
	branches, _, err := c.rest.Repositories.ListBranches(ctx, c.repo.Owner, c.repo.Name,
		&github.BranchListOptions{ListOptions: github.ListOptions{PerPage: 100}})
	return lists.Map(branches, (*github.Branch).GetName), err
}

// BranchesUnder lists the branches whose names have the prefix.
func (c *Client) BranchesUnder(ctx context.Context, prefix string) ([]string, error) {
	refs, err := call[[]github.Reference](ctx, c, http.MethodGet, "git/matching-refs/heads/"+prefix, nil)
	return lists.Map(refs, func(ref github.Reference) string { return strings.TrimPrefix(ref.GetRef(), "refs/heads/") }), err
}

// Head returns the commit that a branch is at, or none if there is no such branch.
func (c *Client) Head(ctx context.Context, branch string) (workflow.Commit, error) {
	ref, _, err := c.rest.Git.GetRef(ctx, c.repo.Owner, c.repo.Name, "heads/"+branch)
	return workflow.Commit(ref.GetObject().GetSHA()), unlessGone(err)
}

// Protected reports whether branch protection or a ruleset covers a branch. One that is gone is not.
func (c *Client) Protected(ctx context.Context, branch string) (bool, error) {
	found, err := call[struct{ Protected bool }](ctx, c, http.MethodGet, "branches/"+url.PathEscape(branch), nil)
	return found.Protected, unlessGone(err)
}

// Push is how a commit came to be a branch's head.
type Push struct {
	Commit workflow.Commit
	At     time.Time
	ByApp  bool
}

// Pushes lists the latest pushes to a branch, newest first. It lists none if GitHub refuses to tell.
func (c *Client) Pushes(ctx context.Context, branch string) ([]Push, error) {
	type entry struct {
		After     workflow.Commit
		Timestamp time.Time
		Actor     struct{ Login string }
	}
	query := url.Values{"ref": {"refs/heads/" + branch}, "per_page": {"10"}}
	activity, err := call[[]entry](ctx, c, http.MethodGet, "activity?"+query.Encode(), nil)
	return lists.Map(activity, func(e entry) Push { return Push{e.After, e.Timestamp, e.Actor.Login == c.app.Bot} }), unlessRefused(err)
}
