package model

import (
	"slices"
	"strings"
	"time"

	"sluice/gh/standin/internal/lazy"
)

// Repository is a repository's settings.
type Repository struct {
	Node
	Owner               *User
	Name, DefaultBranch string
	Description         string
	Private             bool
	DeleteBranchOnMerge bool
	MaxRefsPerPush      int      // 0 for any number
	FormerNames         []string // as owner/name
	Pushed              time.Time
}

// FullName is owner/name.
func (r *Repository) FullName() string { return r.Owner.Login + "/" + r.Name }

// VisibleTo reports whether the user, who is nil if anonymous, may know of the repository.
// How much of it a bot can read is up to its token.
func (r *Repository) VisibleTo(u *User) bool {
	return !r.Private || u.Collaborator() || u != nil && u.Type == Bot
}

// Answers reports whether owner/name means this repository, and whether that name is a former one.
func (r *Repository) Answers(owner, name string) (known, moved bool) {
	same := func(other string) bool { return strings.EqualFold(owner+"/"+name, other) }
	moved = !same(r.FullName()) && slices.ContainsFunc(r.FormerNames, same)
	return moved || same(r.FullName()), moved
}

// RepoChange is an edit of the repository's settings.
type RepoChange struct {
	Name                *string `json:"name"`
	Description         *string `json:"description"`
	DefaultBranch       *string `json:"default_branch"`
	DeleteBranchOnMerge *bool   `json:"delete_branch_on_merge"`
}

var repoName = lazy.Regexp(`^[\w.-]{1,100}$`)

// EditRepo changes the repository's settings.
func (h *Hub) EditRepo(by *User, change RepoChange) error {
	if err := by.Need(Admin); err != nil {
		return err
	}
	if name := change.Name; name != nil && (!repoName().MatchString(*name) || strings.Trim(*name, ".") == "") {
		return Invalid("Repository", "name", "name may hold up to 100 letters, digits, dots, hyphens and underscores")
	}
	if branch := change.DefaultBranch; branch != nil {
		if h.Git.Branch(*branch) == nil {
			return Invalid("Repository", "default_branch",
				"The branch "+*branch+" was not found. Please push that ref first or create it via the Git Data API.")
		}
		if err := h.Git.SetHead(*branch); err != nil {
			return err
		}
	}
	repo := &h.Repo
	repo.Updated = Now()
	set(&repo.DeleteBranchOnMerge, change.DeleteBranchOnMerge)
	if old := repo.Name; set(&repo.Name, change.Name) {
		repo.FormerNames = append(repo.FormerNames, repo.Owner.Login+"/"+old)
		h.Emit(Event{Name: RepositoryEvent, Action: "renamed", Sender: by, Changes: Changes{"repository.name": old}})
	}
	changes := Changes{}
	changes.edit("default_branch", &repo.DefaultBranch, change.DefaultBranch)
	changes.edit("description", &repo.Description, change.Description)
	if len(changes) > 0 {
		h.Emit(Event{Name: RepositoryEvent, Action: "edited", Sender: by, Changes: changes})
	}
	return nil
}

var accountName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9-]{0,38}$`)

// Transfer gives the repository to an organization, new or not, and installs the App there.
// Only that installation hears of it.
func (h *Hub) Transfer(by *User, login string) (*Installation, error) {
	repo, owner := &h.Repo, h.User(login)
	if !accountName().MatchString(login) || owner == repo.Owner || owner != nil && owner.Type != Organization {
		return nil, Unprocessable("%q is not another organization", login)
	}
	if !h.App.Registered {
		return nil, Unprocessable("There is no App to install")
	}
	if owner == nil {
		owner = h.addUser(login, Organization, None)
	}
	former := repo.Owner
	repo.FormerNames = append(repo.FormerNames, repo.FullName())
	repo.Owner, repo.Updated = owner, Now()
	installation := h.Install(by)
	h.Emit(Event{Name: RepositoryEvent, Action: "transferred", Sender: by, FormerOwner: former})
	return installation, nil
}
