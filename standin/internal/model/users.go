package model

import (
	"fmt"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/git"
)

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
	App   *App // for a bot
}

func (h *Hub) addUser(login string, kind UserType) *User {
	user := &User{Login: login, Type: kind}
	user.Node = h.store(nil, user)
	h.Users = append(h.Users, user)
	return user
}

// User finds an account by its login, in any letter case, or returns nil.
func (h *Hub) User(login string) *User {
	return lists.Find(h.Users, func(u *User) bool { return strings.EqualFold(u.Login, login) })
}

// Signature is how the user appears in a commit that GitHub makes now.
func (u *User) Signature() git.Signature {
	local := u.Login
	if u.App != nil {
		local = fmt.Sprint(u.ID, "+", u.Login)
	}
	return git.Signature{Name: u.Login, Email: local + "@users.noreply.github.com", When: Now()}
}

// UserByEmail finds the account that a commit's address belongs to, or returns nil.
func (h *Hub) UserByEmail(email string) *User {
	if email == webFlowEmail {
		return h.WebFlow
	}
	local, ok := strings.CutSuffix(email, "@users.noreply.github.com")
	if !ok {
		return nil
	}
	user := h.User(local[strings.Index(local, "+")+1:])
	if user != nil && user.App != nil && !strings.HasPrefix(local, fmt.Sprint(user.ID, "+")) {
		return nil // a bot is known only with its id
	}
	return user
}
