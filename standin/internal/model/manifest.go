package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxAppName = 34

// Manifest describes an App that is to be registered.
type Manifest struct {
	Name         string      `json:"name"`
	URL          string      `json:"url"`
	RedirectURL  string      `json:"redirect_url"`
	SetupURL     string      `json:"setup_url"`
	CallbackURLs []string    `json:"callback_urls"`
	Permissions  Permissions `json:"default_permissions"`
	Events       []EventName `json:"default_events"`
	Hook         *struct {
		URL    string `json:"url"`
		Active *bool  `json:"active"` // true if left out
	} `json:"hook_attributes"`
}

// scopes are the permissions that the stand-in knows by name.
var scopes = strings.Fields(`actions administration checks contents deployments discussions environments
	issues members merge_queues metadata packages pages pull_requests repository_hooks secrets security_events
	statuses vulnerability_alerts workflows organization_administration`)

// eventScopes lists the events that an App can ask for, each with the permissions of which it needs one.
var eventScopes = map[EventName][]string{
	CheckRunEvent: {"checks"}, CheckSuiteEvent: {"checks"}, StatusEvent: {"statuses"},
	IssuesEvent: {"issues"}, IssueCommentEvent: {"issues"}, "sub_issues": {"issues"}, "milestone": {"issues", "pull_requests"},
	PullRequestEvent: {"pull_requests"}, ReviewEvent: {"pull_requests"}, ReviewCommentEvent: {"pull_requests"},
	"pull_request_review_thread": {"pull_requests"}, MergeGroupEvent: {"merge_queues"},
	PushEvent: {"contents"}, "create": {"contents"}, "delete": {"contents"}, "fork": {"contents"},
	"release": {"contents"}, "commit_comment": {"contents"},
	RepositoryEvent: {"metadata"}, "label": {"metadata"}, "public": {"metadata"}, "member": {"members"},
	DeploymentStatusEvent: {"deployments"}, "deployment": {"deployments"},
	"workflow_job": {"actions"}, "workflow_run": {"actions"},
}

var notInSlug = regexp.MustCompile(`[^a-z0-9_]+`)

func (m Manifest) slug() string {
	return strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(m.Name), "-"), "-")
}

// ParseManifest reads a manifest, and refuses one that GitHub would.
func (h *Hub) ParseManifest(text string) (Manifest, error) {
	var m Manifest
	if err := json.Unmarshal([]byte(text), &m); err != nil {
		return m, fmt.Errorf("the manifest is not the JSON that is expected: %w", err)
	}
	m.Name = cmp.Or(m.Name, "My App") // GitHub would ask for one
	switch {
	case m.URL == "" || m.Hook != nil && m.Hook.URL == "":
		return m, errors.New(`"url" wasn't supplied`)
	case m.RedirectURL == "":
		return m, errors.New(`"redirect_url" wasn't supplied`)
	case m.slug() == "" || utf8.RuneCountInString(m.Name) > maxAppName:
		return m, fmt.Errorf("name cannot be blank or longer than %d characters", maxAppName)
	case h.User(m.slug()) != nil || m.slug() == h.CI.Slug:
		return m, errors.New("name is already taken")
	}
	addresses := append([]string{m.URL, m.RedirectURL, cmp.Or(m.SetupURL, m.URL)}, m.CallbackURLs...)
	if m.Hook != nil {
		addresses = append(addresses, m.Hook.URL)
	}
	for _, address := range addresses {
		if !WebAddress(address) {
			return m, fmt.Errorf("%q must be a valid URL", address)
		}
	}
	return m, m.checkAccess()
}

// WebAddress reports whether text is an absolute HTTP or HTTPS address.
func WebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func (m Manifest) checkAccess() error {
	for scope, level := range m.Permissions {
		if !slices.Contains(scopes, scope) || level != "read" && level != "write" {
			return fmt.Errorf("default permission records resource is not included in the list: %s: %s", scope, level)
		}
	}
	var app App
	app.Grant(m.Permissions)
	for _, event := range m.Events {
		if eventScopes[event] == nil {
			return fmt.Errorf("default events unsupported: %s", event)
		}
		if !app.mayReceive(event) {
			return fmt.Errorf("default events are not supported by permissions: %s", event)
		}
	}
	if len(m.Events) > 0 && m.Hook == nil {
		return errors.New("hook url cannot be blank")
	}
	return nil
}

// Register makes the App what a manifest describes.
func (h *Hub) Register(m Manifest) {
	app := h.App
	app.Name, app.Slug, app.Bot.Login = m.Name, m.slug(), m.slug()+"[bot]"
	app.Events, app.SetupURL, app.CallbackURLs, app.Registered = m.Events, m.SetupURL, m.CallbackURLs, true
	app.Grant(m.Permissions)
}
