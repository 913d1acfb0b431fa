package model

import (
	"maps"
	"slices"
	"time"

	"sluice/lists"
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

	ClientID, ClientSecret string
	CallbackURLs           []string
}

// Installation is the App's access to one account. It reaches all the repositories that the account owns.
type Installation struct {
	Node
	Account     *User
	SuspendedBy *User // nil unless suspended
	SuspendedAt time.Time
}

func (h *Hub) addApp(owner *User, slug string) *App {
	app := &App{
		Name: slug, Slug: slug, Owner: owner, Bot: h.addUser(slug+"[bot]", Bot), Registered: true,
		Permissions: Permissions{
			"issues": "write", "pull_requests": "write", "contents": "write", "checks": "write",
			"metadata": "read", "deployments": "read", "statuses": "read", "actions": "read", "merge_queues": "read", "members": "read",
		},
		Events: []EventName{
			CheckRunEvent, CheckSuiteEvent, DeploymentStatusEvent, IssueCommentEvent, IssuesEvent,
			PullRequestEvent, ReviewEvent, ReviewCommentEvent, PushEvent, RepositoryEvent, StatusEvent, MergeGroupEvent,
		},
	}
	app.Node, app.Bot.App = h.store(nil, app), app
	return app
}

// Grant replaces the App's permissions. GitHub adds metadata to any others.
func (a *App) Grant(permissions Permissions) {
	a.Permissions = Permissions{"metadata": "read"}
	maps.Copy(a.Permissions, permissions)
}

// Receives reports whether the App gets a webhook for an event.
func (h *Hub) Receives(e Event) bool {
	app := h.App
	subscribed := slices.Contains(app.Events, e.Name) && app.mayReceive(e.Name)
	switch {
	case e.Repo == nil:
		return true
	case e.Repo.Installation() == nil || e.Repo.Installation().SuspendedBy != nil:
		return false
	case e.Name == InstallationReposEvent:
		return true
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

func (a *App) mayReceive(name EventName) bool {
	return slices.ContainsFunc(eventScopes[name], func(scope string) bool { return a.Permissions.Allow(scope, "read") })
}

// InstallationOn returns the App's installation on an account, or nil.
func (h *Hub) InstallationOn(account *User) *Installation {
	return lists.Find(h.Installations, func(i *Installation) bool { return i.Account == account })
}

// Installation returns the installation that reaches the repository, or nil.
func (r *Repository) Installation() *Installation { return r.hub.InstallationOn(r.Owner) }

// Install installs the App on an account, unless it is there already.
func (h *Hub) Install(by, account *User) *Installation {
	if h.InstallationOn(account) == nil {
		installation := &Installation{Node: Node{ID: h.NextInstallationID, Created: Now(), Updated: Now()}, Account: account}
		h.byID[installation.ID], h.NextInstallationID = stored{thing: installation}, h.NextID()
		h.Installations = append(h.Installations, installation)
		h.Emit(Event{Name: InstallationEvent, Action: "created", Sender: by, Installation: installation})
	}
	return h.InstallationOn(account)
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
