package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/lists"
	"sluice/standin/internal/git"
	"sluice/standin/internal/lfs"
)

// Repository is a repository with all that is in it. A fork has only its names and times.
type Repository struct {
	Node
	Owner               *User
	Name, DefaultBranch string
	Description         string
	Private             bool
	DeleteBranchOnMerge bool
	MaxRefsPerPush      int      // 0 for any number
	FormerNames         []string // as owner/name
	FormLabels          []string
	Pushed              time.Time

	Git          *git.Repo
	LFS          lfs.Store // needs no lock
	Issues       []*Issue  // by number, from 1; pull requests are among them
	OpenIssues   int
	Labels       []*Label
	Activity     []*Activity
	WorkflowRuns []*WorkflowRun
	Deployments  []*Deployment
	Protections  map[string]*Protection // by branch
	Rulesets     []*Ruleset
	Statuses     map[*git.Commit][]*Status // oldest first

	hub       *Hub
	groups    []*MergeGroup
	roles     map[*User]Role
	forks     map[*User]*Repository
	pullsFrom map[string][]*Pull // by head branch
	pullsInto map[string][]*Pull // by base branch
	pullsAt   map[*git.Commit][]*Pull
	suites    map[*git.Commit][]*CheckSuite
	timedOut  []string             // the refs whose last push timed out
	pushed    map[*git.Commit]bool // every commit that a ref has reached
}

// FullName is owner/name.
func (r *Repository) FullName() string { return r.Owner.Login + "/" + r.Name }

// Empty reports whether the repository has no branch yet.
func (r *Repository) Empty() bool { return r.Git.Branch(r.DefaultBranch) == nil }

// Repo finds a repository by its names, in any letter case, or returns nil. moved says that it
// has other names now.
func (h *Hub) Repo(owner, name string) (repo *Repository, moved bool) {
	same := func(other string) bool { return strings.EqualFold(owner+"/"+name, other) }
	for _, r := range h.Repos {
		if same(r.FullName()) {
			return r, false
		}
		if slices.ContainsFunc(r.FormerNames, same) {
			repo = r
		}
	}
	return repo, repo != nil
}

// ReposOf lists an account's repositories, oldest first.
func (h *Hub) ReposOf(account *User) []*Repository {
	return lists.Keep(h.Repos, func(r *Repository) bool { return r.Owner == account })
}

// Privacy says in either of two ways whether a repository is to be private.
type Privacy struct {
	Private    *bool  `json:"private"`
	Visibility string `json:"visibility"`
}

// private is nil if the request does not say.
func (a Privacy) private() (*bool, error) {
	switch a.Visibility {
	case "":
		return a.Private, nil
	case "public", "private":
		return new(a.Visibility == "private"), nil
	}
	return nil, Invalid("Repository", "visibility", "")
}

// RepoChange is an edit of the repository's settings.
type RepoChange struct {
	Privacy
	Name                *string `json:"name"`
	Description         *string `json:"description"`
	DefaultBranch       *string `json:"default_branch"`
	DeleteBranchOnMerge *bool   `json:"delete_branch_on_merge"`
}

var repoName = regexp.MustCompile(`^[\w.-]{1,100}$`)

// checkName refuses a name that owner cannot give to repo, which is nil if it is new.
func (h *Hub) checkName(repo *Repository, owner *User, name string) error {
	if !repoName.MatchString(name) || strings.Trim(name, ".") == "" || strings.HasSuffix(name, ".git") {
		return Invalid("Repository", "name", "name may hold up to 100 letters, digits, dots, hyphens and underscores, and cannot end in .git")
	}
	if other, moved := h.Repo(owner.Login, name); other != nil && other != repo && !moved {
		return Invalid("Repository", "name", "name already exists on this account")
	}
	return nil
}

// Edit changes the repository's settings.
func (r *Repository) Edit(by *User, change RepoChange) error {
	private, err := change.private()
	if err := cmp.Or(r.Need(by, Admin), err, r.hub.checkName(r, r.Owner, *cmp.Or(change.Name, &r.Name))); err != nil {
		return err
	}
	if branch := change.DefaultBranch; branch != nil {
		if r.Git.Branch(*branch) == nil {
			return Invalid("Repository", "default_branch",
				"The branch "+*branch+" was not found. Please push that ref first or create it via the Git Data API.")
		}
		if err := r.Git.SetHead(*branch); err != nil {
			return err
		}
	}
	r.Updated = Now()
	set(&r.DeleteBranchOnMerge, change.DeleteBranchOnMerge)
	if old := r.Name; set(&r.Name, change.Name) {
		r.FormerNames = append(r.FormerNames, r.Owner.Login+"/"+old)
		r.emit(Event{Name: RepositoryEvent, Action: "renamed", Sender: by, Changes: Changes{"repository.name": old}})
	}
	if set(&r.Private, private) {
		r.emit(Event{Name: RepositoryEvent, Action: map[bool]Action{true: "privatized", false: "publicized"}[r.Private], Sender: by})
	}
	changes := Changes{}
	changes.edit("default_branch", &r.DefaultBranch, change.DefaultBranch)
	changes.edit("description", &r.Description, change.Description)
	if len(changes) > 0 {
		r.emit(Event{Name: RepositoryEvent, Action: "edited", Sender: by, Changes: changes})
	}
	return nil
}

var accountName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,38}$`)

// Transfer gives the repository to an organization, new or not, and installs the App there.
// Only that installation hears of it.
func (r *Repository) Transfer(by *User, login string) (installationID int64, err error) {
	owner := r.hub.User(login)
	if !accountName.MatchString(login) || owner == r.Owner || owner != nil && owner.Type != Organization {
		return 0, Unprocessable("%q is not another organization", login)
	}
	if !r.hub.App.Registered {
		return 0, Unprocessable("There is no App to install")
	}
	if owner == nil {
		owner = r.hub.addUser(login, Organization)
	}
	if err := r.hub.checkName(r, owner, r.Name); err != nil {
		return 0, err
	}
	former := r.Owner
	r.FormerNames = append(r.FormerNames, r.FullName())
	r.Owner, r.Updated = owner, Now()
	installation := r.hub.Install(by, owner)
	r.emit(Event{Name: RepositoryEvent, Action: "transferred", Sender: by, FormerOwner: former})
	return installation.ID, nil
}
