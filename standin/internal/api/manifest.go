package api

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"sluice/standin/internal/hooks"
	"sluice/standin/internal/link"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

const codeLife = time.Hour

// registration is a new App's credentials, until they are fetched. The hub's lock guards it.
type registration struct {
	code    string
	expires time.Time
}

var noSuchPage = messagePage(http.StatusNotFound, "Not Found", "")

// AppPages serves the pages that register, install and authorize the App, in front of all others.
// Who registers or installs it is the admin.
func (s *Server) AppPages(others http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", others)
	for pattern, handle := range map[string]func(*http.Request) http.Handler{
		"POST /settings/apps/new":                     s.offerApp,
		"POST /organizations/{org}/settings/apps/new": s.offerApp,
		"POST /settings/apps":                         s.createApp,
		"/apps/{slug}/installations/new":              s.install,
		"/github-apps/{slug}/installations/new":       s.install,
		authorizePath:                                 s.authorizeApp,
		"POST /login/oauth/access_token":              s.exchangeCode,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := r.ParseForm(); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			var answer http.Handler
			s.locked(func() { answer = handle(r) })
			answer.ServeHTTP(w, r)
		})
	}
	return mux
}

// readManifest returns the manifest that was posted, or the page that refuses it.
func (s *Server) readManifest(r *http.Request) (manifest model.Manifest, refusal http.Handler) {
	if org := r.PathValue("org"); org != "" && s.Hub.User(org) != s.Hub.App.Owner {
		return manifest, noSuchPage
	}
	if !s.TakesManifest || len(s.Hub.Installations) > 0 {
		return manifest, messagePage(http.StatusUnprocessableEntity, "Name is already taken", "The stand-in holds one App, and has it already.")
	}
	manifest, err := s.Hub.ParseManifest(r.PostForm.Get("manifest"))
	if err != nil {
		return manifest, messagePage(http.StatusUnprocessableEntity, "Invalid GitHub App configuration", "Error: "+err.Error())
	}
	return manifest, nil
}

func (s *Server) offerApp(r *http.Request) http.Handler {
	manifest, refusal := s.readManifest(r)
	if refusal != nil {
		return refusal
	}
	return messagePage(http.StatusOK, "Create GitHub App", manifest.Name,
		permissionList(manifest.Permissions),
		buttonForm("/settings/apps", "create-app", "Create GitHub App for "+s.Hub.App.Owner.Login,
			hiddenField("manifest", r.PostForm.Get("manifest")), hiddenField("state", r.Form.Get("state"))),
	)
}

func (s *Server) createApp(r *http.Request) http.Handler {
	manifest, refusal := s.readManifest(r)
	if refusal != nil {
		return refusal
	}
	var hook hooks.Config
	if given := manifest.Hook; given != nil {
		hook = hooks.Config{URL: given.URL, Secret: s.WebhookSecret, Active: given.Active == nil || *given.Active}
	}
	s.Hooks.Configure(func(config *hooks.Config) { *config = hook })
	s.Hub.Register(manifest)
	s.Hub.Emit(model.Event{Name: model.PingEvent, HookURL: hook.URL})
	s.registration = registration{code: rand.Text(), expires: time.Now().Add(codeLife)}
	return redirectWithState(r, manifest.RedirectURL, map[string]string{"code": s.registration.code})
}

func convertManifest(c *call) (any, error) {
	if c.name != c.registration.code || time.Now().After(c.registration.expires) {
		return nil, model.ErrNotFound
	}
	c.registration, c.status = registration{}, http.StatusCreated
	return c.App(c.Hub.App).With(wire.Object{
		"pem": string(c.PrivateKey), "webhook_secret": wire.OrNull(c.Hooks.Config().Secret),
		"client_id": c.Hub.App.ClientID, "client_secret": c.Hub.App.ClientSecret,
	}), nil
}

func (s *Server) install(r *http.Request) http.Handler {
	h, org := s.Hub, s.Hub.App.Owner
	reach := "all repositories of " + org.Login
	switch {
	case !h.App.Registered || r.PathValue("slug") != h.App.Slug:
		return noSuchPage
	case h.InstallationOn(org) == nil && r.Method != http.MethodPost:
		return messagePage(http.StatusOK, "Install "+h.App.Name, "On "+reach+", with these permissions:",
			permissionList(h.App.Permissions),
			buttonForm(r.URL.Path, "install", "Install", hiddenField("state", r.Form.Get("state"))),
		)
	case h.InstallationOn(org) == nil:
		id := strconv.FormatInt(h.Install(h.Owner, org).ID, 10)
		if h.App.SetupURL != "" {
			return redirectWithState(r, h.App.SetupURL, map[string]string{"installation_id": id, "setup_action": "install"})
		}
	}
	return messagePage(http.StatusOK, h.App.Name+" is installed", "It has access to "+reach+".")
}

// redirectWithState redirects to one of the manifest's addresses, with the state that the visitor brought.
func redirectWithState(r *http.Request, address string, parameters map[string]string) http.Handler {
	target, _ := url.Parse(address) // checked with the manifest
	query := target.Query()
	parameters["state"] = r.Form.Get("state")
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	target.RawQuery = query.Encode()
	return http.RedirectHandler(link.To(*target), http.StatusFound)
}
