package api

import (
	"cmp"
	"slices"

	"sluice/lists"
	"sluice/standin/internal/model"
)

func createTeam(c *call, body struct{ Name string }) (any, error) {
	return created(c, c.FullTeam)(c.Hub.CreateTeam(c.by, c.org, body.Name))
}

func listUserTeams(c *call) (any, error) {
	return page(c, lists.Keep(c.Hub.Teams, func(t *model.Team) bool { return slices.Contains(t.Members, c.by) }), c.FullTeam), nil
}

func getTeam(c *call) (any, error) { return c.FullTeam(c.team), nil }

func getMembership(c *call) (any, error) {
	if !slices.Contains(slices.Concat(c.team.Members, c.team.Invited), c.user) {
		return nil, model.ErrNotFound
	}
	return c.Membership(c.team, c.user), nil
}

func joinTeam(c *call) (any, error) {
	c.Hub.Join(c.team, c.user)
	return getMembership(c)
}

func leaveTeam(c *call) (any, error) {
	c.team.Leave(c.user)
	return nil, nil
}

func setTeamRole(c *call, body struct{ Permission string }) (any, error) {
	repo, _ := c.Hub.Repo(c.user.Login, c.name)
	role, known := roles[cmp.Or(body.Permission, "pull")]
	switch {
	case repo == nil || repo.Owner != c.org:
		return nil, model.ErrNotFound
	case !known:
		return nil, model.Invalid("Repository", "permission", "")
	}
	c.team.Roles[repo] = role
	return nil, nil
}
