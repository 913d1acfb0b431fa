package api

import (
	"net/http"
	"slices"

	"sluice/gh/standin/internal/model"
	"sluice/gh/standin/internal/wire"
)

func getApp(c *call) (any, error) {
	return c.App(c.Hub.App).With(wire.Object{"installations_count": len(c.Hub.Installations)}), nil
}

func getRepoInstallation(c *call) (any, error) {
	if c.Hub.Installation() == nil {
		return nil, model.ErrNotFound
	}
	return c.Installation(c.Hub.Installation()), nil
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
	repos := []wire.Object{}
	if c.reaches(c.Hub) {
		repos = append(repos, c.Repo())
	}
	return wire.Object{"total_count": len(repos), "repository_selection": "selected", "repositories": onePage(c, repos)}, nil
}

type tokenRequest struct {
	Repositories  []string          `json:"repositories"`
	RepositoryIDs []int64           `json:"repository_ids"`
	Permissions   model.Permissions `json:"permissions"`
}

func createToken(c *call, request tokenRequest) (any, error) {
	h := c.Hub
	if c.named.SuspendedBy != nil {
		return nil, errSuspended
	}
	if c.named != h.Installation() && len(request.Repositories)+len(request.RepositoryIDs) > 0 ||
		slices.ContainsFunc(request.Repositories, func(name string) bool { return name != h.Repo.Name }) ||
		slices.ContainsFunc(request.RepositoryIDs, func(id int64) bool { return id != h.Repo.ID }) {
		return nil, model.Unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	for scope, level := range request.Permissions {
		if !h.App.Permissions.Allow(scope, level) {
			return nil, model.Unprocessable("The permissions requested are not granted to this installation.")
		}
	}
	if len(request.Permissions) == 0 {
		request.Permissions = h.App.Permissions
	}
	token, expires := c.newInstallationToken(c.named, request.Permissions)
	c.status = http.StatusCreated
	return wire.Object{"token": token, "expires_at": wire.Time(expires), "permissions": request.Permissions, "repository_selection": "selected"}, nil
}
