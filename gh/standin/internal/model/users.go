package model

import (
	"net/http"
	"strings"

	"sluice/gh/standin/internal/git"
)

// Role is somebody's access to the repository. Reading a public one takes none.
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

// UserType tells people from other accounts.
type UserType string

// The types of account.
const (
	Person       UserType = "User"
	Bot          UserType = "Bot"
	Organization UserType = "Organization"
)

// User is an account.
type User struct {
	Node
	Login string
	Type  UserType
	Role  Role
	App   *App // for a bot

	fork *Repository
}

func (h *Hub) addUser(login string, kind UserType, role Role) *User {
	user := &User{Login: login, Type: kind, Role: role}
	user.Node = h.store(user)
	h.Users = append(h.Users, user)
	return user
}

// User finds an account by its login, in any letter case, or returns nil.
func (h *Hub) User(login string) *User {
	for _, user := range h.Users {
		if strings.EqualFold(user.Login, login) {
			return user
		}
	}
	return nil
}

// SetRole changes a person's access.
func (h *Hub) SetRole(user *User, role Role) error {
	if user.Type != Person {
		return Invalid("Repository", "collaborator", user.Login+" is not a user")
	}
	user.Role = role
	return nil
}

// Collaborator reports whether the user is a person who was given access.
func (u *User) Collaborator() bool { return u != nil && u.Type == Person && u.Role > None }

// Need refuses a user who has less than the given role.
func (u *User) Need(role Role) error {
	switch {
	case u.Role >= role:
		return nil
	case u.Type == Bot:
		return ErrNotForApp
	}
	return Refuse(http.StatusForbidden, "Must have %s access to the repository.", role)
}

// ErrNotForApp refuses an App what its permissions do not cover.
var ErrNotForApp = Refuse(http.StatusForbidden, "Resource not accessible by integration")

// needUnless lets the author through, and anybody else who has the role.
func (u *User) needUnless(author *User, role Role) error {
	if u == author {
		return nil
	}
	return u.Need(role)
}

// Signature is how the user appears in a commit that GitHub makes now.
func (u *User) Signature() git.Signature {
	return git.Signature{Name: u.Login, Email: u.Login + "@users.noreply.github.com", When: Now()}
}

// UserByEmail finds the account that a commit's address belongs to, or returns nil.
func (h *Hub) UserByEmail(email string) *User {
	local, ok := strings.CutSuffix(email, "@users.noreply.github.com")
	if !ok {
		return nil
	}
	return h.User(local[strings.Index(local, "+")+1:])
}
