package api

import (
	"net/http"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

func getApp(c *call) (any, error) {
	return c.App(c.Hub.App).With(wire.Object{"installations_count": len(c.Hub.Installations)}), nil
}

func getRepoInstallation(c *call) (any, error) {
	if c.Repo.Installation() == nil {
		return nil, model.ErrNotFound
	}
	return c.Installation(c.Repo.Installation()), nil
}

func listInstallations(c *call) (any, error) {
	return page(c, c.Hub.Installations, c.Installation), nil
}

func getInstallation(c *call) (any, error) { return c.Installation(c.named), nil }

func suspendInstallation(c *call) (any, error) {
	c.Hub.SetSuspended(c.by, c.named, c.request.Method == http.MethodPut)
	return nil, nil
}

func listInstalledRepos(c *call) (any, error) {
	if c.by.App == nil {
		return nil, model.Refuse(http.StatusForbidden,
			"You must authenticate with an installation access token in order to list repositories for an installation.")
	}
	repos := lists.Keep(c.Hub.Repos, func(repo *model.Repository) bool { return c.reaches(repo) && c.covers(repo) })
	return wire.Object{"total_count": len(repos), "repository_selection": c.selection(), "repositories": page(c, repos, c.listedRepo)}, nil
}

func (c *call) listedRepo(repo *model.Repository) wire.Object { return c.In(repo).ListedRepo() }

func (c credential) selection() string {
	if c.repos != nil {
		return "selected"
	}
	return "all"
}

type tokenRequest struct {
	Repositories  []string          `json:"repositories"`
	RepositoryIDs []int64           `json:"repository_ids"`
	Permissions   model.Permissions `json:"permissions"`
}

// repos finds the repositories that the token is to be narrowed to, if there are any.
func (t tokenRequest) repos(reachable []*model.Repository) (repos []*model.Repository, err error) {
	pick := func(wanted func(*model.Repository) bool) {
		if repo := lists.Find(reachable, wanted); repo != nil {
			repos = lists.Union(repos, repo)
		} else {
			err = model.Unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation.")
		}
	}
	for _, name := range t.Repositories {
		pick(func(repo *model.Repository) bool { return strings.EqualFold(repo.Name, name) })
	}
	for _, id := range t.RepositoryIDs {
		pick(func(repo *model.Repository) bool { return repo.ID == id })
	}
	return repos, err
}

func createToken(c *call, request tokenRequest) (any, error) {
	h := c.Hub
	if c.named.SuspendedBy != nil {
		return nil, errSuspended
	}
	repos, err := request.repos(h.ReposOf(c.named.Account))
	if err != nil {
		return nil, err
	}
	for scope, level := range request.Permissions {
		if !h.App.Permissions.Allow(scope, level) {
			return nil, model.Unprocessable("The permissions requested are not granted to this installation.")
		}
	}
	if len(request.Permissions) == 0 {
		request.Permissions = h.App.Permissions
	}
	holder := credential{by: h.App.Bot, installation: c.named, permissions: request.Permissions, repos: repos}
	token, expires := c.newInstallationToken(holder)
	answer := wire.Object{"token": token, "expires_at": wire.Time(expires), "permissions": request.Permissions, "repository_selection": holder.selection()}
	if repos != nil {
		answer["repositories"] = wire.List(repos, c.listedRepo)
	}
	c.status = http.StatusCreated
	return answer, nil
}
