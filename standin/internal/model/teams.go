package model

import (
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
)

// Team is a group of an organization's people.
type Team struct {
	Node
	Org        *User
	Name, Slug string
	Members    []*User
	Invited    []*User // people from outside the organization, who have yet to accept
	Roles      map[*Repository]Role
}

var notInTeamSlug = regexp.MustCompile(`[^a-z0-9_]+`)

// CreateTeam adds a team, of which its creator is a member.
func (h *Hub) CreateTeam(by, org *User, name string) (*Team, error) {
	slug := strings.Trim(notInTeamSlug.ReplaceAllString(strings.ToLower(name), "-"), "-")
	switch {
	case org.Type != Organization:
		return nil, ErrNotFound
	case slug == "" || h.Team(org, slug) != nil:
		return nil, Invalid("Team", "name", "Name must be unique for this org")
	}
	team := &Team{Org: org, Name: name, Slug: slug, Members: []*User{by}, Roles: map[*Repository]Role{}}
	team.Node = h.store(nil, team)
	h.Teams = append(h.Teams, team)
	return team, nil
}

// Team finds one of an organization's teams, or returns nil.
func (h *Hub) Team(org *User, slug string) *Team {
	return lists.Find(h.Teams, func(t *Team) bool { return t.Org == org && strings.EqualFold(t.Slug, slug) })
}

// Join adds a person to a team. One who has no access to any of the organization's repositories is only invited.
func (h *Hub) Join(team *Team, user *User) {
	if slices.ContainsFunc(h.Repos, func(r *Repository) bool { return r.Owner == team.Org && r.Collaborator(user) }) {
		team.Members = lists.Union(team.Members, user)
	} else {
		team.Invited = lists.Union(team.Invited, user)
	}
}

// Leave takes a person out of the team.
func (t *Team) Leave(user *User) {
	t.Members, t.Invited = lists.Without(t.Members, user), lists.Without(t.Invited, user)
}

// roleByTeams is the highest access that a person's teams give them.
func (r *Repository) roleByTeams(u *User) (role Role) {
	for _, team := range r.hub.Teams {
		if slices.Contains(team.Members, u) {
			role = max(role, team.Roles[r])
		}
	}
	return role
}
