// Package model holds the stand-in's state and GitHub's rules for changing it. It knows nothing of
// HTTP or of how objects look on the wire; its input types carry the REST API's field names.
package model

import (
	"errors"
	"os"
	"sync"
	"time"

	"sluice/standin/internal/faults"
)

// firstID is above 2^32, as GitHub's ids are, so that a 32-bit field fails here too.
// It is the first repository's, whatever else is made, so that what an App has stored still fits.
const firstID = 5_000_000_001

// Hub is the whole GitHub: the repositories and those who use them. Hold its lock for every use
// of it or of them.
type Hub struct {
	sync.Mutex
	Emit   func(Event)   // called under the lock, with the state as the event left it
	Faults faults.Switch // needs no lock

	Repos   []*Repository
	App, CI *App
	Users   []*User
	Teams   []*Team
	WebFlow *User // GitHub's own committer, which is not among Users
	Owner   *User // the person who owns every organization

	Installations      []*Installation
	NextInstallationID int64 // known before the App is installed

	dir    string
	closed bool
	lastID int64
	byID   map[int64]stored

	attachments []*Attachment
}

// stored is a thing with an id, and the repository that it belongs to, if any.
type stored struct {
	thing any
	repo  *Repository
}

// Node is what every stored thing has.
type Node struct {
	ID               int64
	Created, Updated time.Time
	shows            time.Time // when lists will have it
}

// Meta returns the node of whatever embeds it.
func (n Node) Meta() Node { return n }

// New returns a hub with one organization, which owns the Apps, and no repository yet.
// It takes dir over, for the repositories' files.
func New(dir, organization, appSlug string) *Hub {
	h := &Hub{Emit: func(Event) {}, dir: dir, lastID: firstID, byID: map[int64]stored{}}
	h.WebFlow = &User{Login: "web-flow", Type: Person}
	h.WebFlow.Node = h.storeAs(webFlowID, nil, h.WebFlow)
	org := h.addUser(organization, Organization)
	h.Owner = h.addUser("admin", Person)
	for _, login := range []string{"writer", "reader", "outsider"} {
		h.addUser(login, Person)
	}
	h.App, h.CI = h.addApp(org, appSlug), h.addApp(org, "github-actions")
	h.CI.Permissions["deployments"], h.CI.Permissions["statuses"] = "write", "write"
	h.NextInstallationID = h.NextID()
	return h
}

// Close deletes every repository's files.
func (h *Hub) Close() (err error) {
	h.closed = true
	for _, repo := range h.Repos {
		err = errors.Join(err, repo.Git.Close())
	}
	return errors.Join(err, os.RemoveAll(h.dir))
}

// Now is the time as GitHub tells it: to the second.
func Now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// NextID returns an id that nothing else has.
func (h *Hub) NextID() int64 {
	h.lastID++
	return h.lastID
}

func (h *Hub) store(repo *Repository, thing any) Node { return h.storeAs(h.NextID(), repo, thing) }

func (h *Hub) storeAs(id int64, repo *Repository, thing any) Node {
	now := Now()
	h.byID[id] = stored{thing, repo}
	return Node{ID: id, Created: now, Updated: now, shows: h.ShowsAt()}
}

func (r *Repository) store(thing any) Node { return r.hub.store(r, thing) }

// Locate returns the thing of type T that has this id, with its repository if it belongs to one.
func Locate[T any](h *Hub, id int64) (T, *Repository, error) {
	found := h.byID[id]
	thing, ok := found.thing.(T)
	if !ok {
		return thing, nil, ErrNotFound
	}
	return thing, found.repo, nil
}

// Find returns the repository's thing of type T that has this id.
func Find[T any](r *Repository, id int64) (none T, err error) {
	thing, home, err := Locate[T](r.hub, id)
	if home != r {
		return none, ErrNotFound
	}
	return thing, err
}

// set stores a value that was given, and reports whether it differs from the one before.
func set[T comparable](field, value *T) bool {
	if value == nil || *field == *value {
		return false
	}
	*field = *value
	return true
}
