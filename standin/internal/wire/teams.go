package wire

import (
	"slices"

	"sluice/standin/internal/model"
)

func (r Renderer) teamURL(t *model.Team) string {
	return r.Base + RESTPath + "/orgs/" + t.Org.Login + "/teams/" + t.Slug
}

// Team renders a team as lists and webhooks have it.
func (r Renderer) Team(t *model.Team) Object {
	if t == nil {
		return nil
	}
	return linked(r.teamURL(t), map[string]string{"members": "/members{/member}", "repositories": "/repos"}).With(identity("T", t.ID)).With(Object{
		"name": t.Name, "slug": t.Slug, "description": nil, "privacy": "closed", "permission": "pull", "parent": nil, "type": "organization",
		"html_url": r.Base + "/orgs/" + t.Org.Login + "/teams/" + t.Slug,
	})
}

// FullTeam renders a team by itself.
func (r Renderer) FullTeam(t *model.Team) Object {
	org := r.organization(t.Org).With(dated("O", t.Org.Node)).With(Object{
		"has_organization_projects": false, "has_repository_projects": false, "archived_at": nil,
		"public_repos": 0, "public_gists": 0, "followers": 0, "following": 0,
	})
	return r.Team(t).With(dated("T", t.Node)).With(Object{"members_count": len(t.Members), "repos_count": len(t.Roles), "organization": org})
}

// Membership renders a person's place in a team.
func (r Renderer) Membership(t *model.Team, u *model.User) Object {
	state := "active"
	if slices.Contains(t.Invited, u) {
		state = "pending"
	}
	return Object{"url": r.teamURL(t) + "/memberships/" + u.Login, "role": "member", "state": state}
}
