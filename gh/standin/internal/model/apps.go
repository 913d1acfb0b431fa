package model

import (
	"maps"
	"slices"
	"time"
)

// Permissions maps what an App may reach to "read" or "write".
type Permissions map[string]string

// Allow reports whether the permissions reach scope at the given level.
func (p Permissions) Allow(scope, level string) bool {
	return p[scope] == "write" && level == "write" || p[scope] != "" && level == "read"
}

// App is a GitHub App.
type App struct {
	Node
	Name, Slug  string
	Owner, Bot  *User
	Permissions Permissions
	Events      []EventName
	SetupURL    string
	Registered  bool // false while the App waits for a manifest to describe it
}

// Installation is the App's access to one account. It reaches the repository while that account owns it.
type Installation struct {
	Node
	Account     *User
	SuspendedBy *User // nil unless suspended
	SuspendedAt time.Time
}

func (h *Hub) addApp(slug string) *App {
	app := &App{
		Name: slug, Slug: slug, Owner: h.Repo.Owner, Bot: h.addUser(slug+"[bot]", Bot, Write), Registered: true,
		Permissions: Permissions{
			"issues": "write", "pull_requests": "write", "contents": "write", "checks": "write",
			"metadata": "read", "deployments": "read", "statuses": "read", "actions": "read",
		},
		Events: []EventName{
			CheckRunEvent, CheckSuiteEvent, DeploymentStatusEvent, IssueCommentEvent, IssuesEvent,
			PullRequestEvent, ReviewEvent, ReviewCommentEvent, PushEvent, RepositoryEvent, StatusEvent,
		},
	}
	app.Node, app.Bot.App = h.store(app), app
	return app
}

// Grant replaces the App's permissions. GitHub adds metadata to any others.
func (a *App) Grant(permissions Permissions) {
	a.Permissions = Permissions{"metadata": "read"}
	maps.Copy(a.Permissions, permissions)
}

// Hears reports whether the App gets a webhook for an event.
func (h *Hub) Hears(e Event) bool {
	app, installation := h.App, h.Installation()
	subscribed := slices.Contains(app.Events, e.Name) && app.mayHear(e.Name)
	switch {
	case e.Name == InstallationEvent || e.Name == PingEvent:
		return true
	case installation == nil || installation.SuspendedBy != nil:
		return false
	case e.Name != CheckRunEvent && e.Name != CheckSuiteEvent:
		return subscribed
	}
	// An App that writes checks hears of its own without asking. Only it can be asked to run one.
	suite := e.CheckSuite
	if suite == nil {
		suite = e.CheckRun.Suite
	}
	return suite.App == app && app.Permissions.Allow("checks", "write") ||
		subscribed && (e.Action == "created" || e.Action == "completed")
}

func (a *App) mayHear(name EventName) bool {
	return slices.ContainsFunc(eventScopes[name], func(scope string) bool { return a.Permissions.Allow(scope, "read") })
}

// Installation returns the installation that reaches the repository, or nil.
func (h *Hub) Installation() *Installation {
	for _, installation := range h.Installations {
		if installation.Account == h.Repo.Owner {
			return installation
		}
	}
	return nil
}

// Install installs the App on the repository's owner, unless it is there already.
func (h *Hub) Install(by *User) *Installation {
	if h.Installation() == nil {
		installation := &Installation{Node: Node{ID: h.NextInstallationID, Created: Now(), Updated: Now()}, Account: h.Repo.Owner}
		h.byID[installation.ID], h.NextInstallationID = installation, h.NextID()
		h.Installations = append(h.Installations, installation)
		h.Emit(Event{Name: InstallationEvent, Action: "created", Sender: by, Installation: installation})
	}
	return h.Installation()
}

// SetSuspended suspends an installation, or lifts its suspension.
func (h *Hub) SetSuspended(by *User, installation *Installation, suspended bool) {
	if suspended == (installation.SuspendedBy != nil) {
		return
	}
	action := Action("unsuspend")
	installation.SuspendedBy, installation.SuspendedAt, installation.Updated = nil, time.Time{}, Now()
	if suspended {
		action, installation.SuspendedBy, installation.SuspendedAt = "suspend", by, Now()
	}
	h.Emit(Event{Name: InstallationEvent, Action: action, Sender: by, Installation: installation})
}
