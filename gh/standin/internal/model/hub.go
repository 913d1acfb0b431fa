// Package model holds the stand-in's state and GitHub's rules for changing it. It knows nothing of
// HTTP or of how objects look on the wire; its input types carry the REST API's field names.
package model

import (
	"strings"
	"sync"
	"time"

	"sluice/gh/standin/internal/git"
)

// firstID is above 2^32, as GitHub's ids are, so that a 32-bit field fails here too.
const firstID = 5_000_000_000

// Hub is the whole GitHub: one repository and those who use it. Hold its lock for every use.
type Hub struct {
	sync.Mutex
	Git  *git.Repo
	Emit func(Event) // called under the lock, with the state as the event left it

	Repo       Repository
	App, CI    *App
	Users      []*User
	FormLabels []string

	Installations      []*Installation
	NextInstallationID int64 // known before the App is installed

	Issues      []*Issue // by number, from 1; pull requests are among them
	OpenIssues  int
	Labels      []*Label
	Activity    []*Activity
	Deployments []*Deployment
	Protections map[string]*Protection // by branch
	Rulesets    []*Ruleset
	Statuses    map[*git.Commit][]*Status // oldest first

	lastID    int64
	byID      map[int64]any
	pullsFrom map[string][]*Pull // by head branch
	pullsInto map[string][]*Pull // by base branch
	pullsAt   map[*git.Commit][]*Pull
	suites    map[*git.Commit][]*CheckSuite
	pushed    map[*git.Commit]bool // every commit that a ref has reached
}

// Node is what every stored thing has.
type Node struct {
	ID               int64
	Created, Updated time.Time
}

// Stamp returns the node of whatever embeds it.
func (n Node) Stamp() Node { return n }

// New returns a hub around a repository whose default branch exists.
func New(repo *git.Repo, fullName, defaultBranch, appSlug string) *Hub {
	h := &Hub{
		Git: repo, Emit: func(Event) {}, Protections: map[string]*Protection{}, lastID: firstID, byID: map[int64]any{},
		pullsFrom: map[string][]*Pull{}, pullsInto: map[string][]*Pull{}, pullsAt: map[*git.Commit][]*Pull{},
		suites: map[*git.Commit][]*CheckSuite{}, pushed: map[*git.Commit]bool{}, Statuses: map[*git.Commit][]*Status{},
	}
	owner, name, _ := strings.Cut(fullName, "/")
	h.Repo = Repository{
		Node: h.store(&h.Repo), Owner: h.addUser(owner, Organization, None),
		Name: name, DefaultBranch: defaultBranch, Pushed: Now(),
	}
	h.addUser("admin", Person, Admin)
	h.addUser("writer", Person, Write)
	h.addUser("reader", Person, Read)
	h.addUser("outsider", Person, None)
	h.App, h.CI = h.addApp(appSlug), h.addApp("github-actions")
	h.CI.Permissions["deployments"], h.CI.Permissions["statuses"] = "write", "write"
	h.NextInstallationID = h.NextID()
	for _, sha := range repo.Refs() {
		h.markPushed(repo.Commit(sha))
	}
	return h
}

// Now is the time as GitHub tells it: to the second.
func Now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// NextID returns an id that nothing else has.
func (h *Hub) NextID() int64 {
	h.lastID++
	return h.lastID
}

func (h *Hub) store(thing any) Node {
	id, now := h.NextID(), Now()
	h.byID[id] = thing
	return Node{ID: id, Created: now, Updated: now}
}

// Find returns the thing of type T that has this id.
func Find[T any](h *Hub, id int64) (T, error) {
	thing, ok := h.byID[id].(T)
	if !ok {
		return thing, ErrNotFound
	}
	return thing, nil
}

// set stores a value that was given, and reports whether it differs from the one before.
func set[T comparable](field, value *T) bool {
	if value == nil || *field == *value {
		return false
	}
	*field = *value
	return true
}
