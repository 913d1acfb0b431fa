package model

import "net/http"

// Role is somebody's access to a repository. Reading a public one takes none.
type Role int

// The roles, weakest first.
const (
	None Role = iota
	Read
	Triage
	Write
	Maintain
	Admin
)

func (r Role) String() string {
	return [...]string{"read", "read", "triage", "write", "maintain", "admin"}[r]
}

// Permission is the role on the older scale, which has no triage and no maintain.
func (r Role) Permission() string {
	return [...]string{"read", "read", "read", "write", "write", "admin"}[r]
}

// Role is a user's access to the repository. How much of it a bot can use is up to its token.
func (r *Repository) Role(u *User) Role {
	if u != nil && u.Type == Bot {
		return Write
	}
	return max(r.roles[u], r.roleByTeams(u))
}

// SetRole changes a person's access.
func (r *Repository) SetRole(user *User, role Role) error {
	if user.Type != Person {
		return Invalid("Repository", "collaborator", user.Login+" is not a user")
	}
	r.roles[user] = role
	return nil
}

// Collaborator reports whether the user is a person who was given access.
func (r *Repository) Collaborator(u *User) bool { return max(r.roles[u], r.roleByTeams(u)) > None }

// VisibleTo reports whether the user, who is nil if anonymous, may know of the repository.
func (r *Repository) VisibleTo(u *User) bool { return !r.Private || r.Role(u) > None }

// ErrNotForApp refuses an App what its permissions do not cover.
var ErrNotForApp = Refuse(http.StatusForbidden, "Resource not accessible by integration")

// Need refuses a user who has less than the given role.
func (r *Repository) Need(u *User, role Role) error {
	return require(r.Role(u) >= role, u, "Must have "+role.String()+" access to the repository.")
}

// require refuses a user unless it is allowed. GitHub gives a bot no reason.
func require(allowed bool, u *User, reason string) error {
	switch {
	case allowed:
		return nil
	case u.Type == Bot:
		return ErrNotForApp
	}
	return Refuse(http.StatusForbidden, "%s", reason)
}

// needUnless lets the author through, and anybody else who has the role.
func (r *Repository) needUnless(u, author *User, role Role) error {
	if u == author {
		return nil
	}
	return r.Need(u, role)
}

// NeedOwner refuses anybody but the owner of the organizations.
func (h *Hub) NeedOwner(u *User) error {
	return require(u == h.Owner, u, "You need admin access to the organization.")
}
