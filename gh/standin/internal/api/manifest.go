package api

import (
	"crypto/rand"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"sluice/gh/standin/internal/hooks"
	"sluice/gh/standin/internal/model"
	"sluice/gh/standin/internal/wire"
)

const codeLife = time.Hour

// registration is a new App's credentials, until they are fetched. The hub's lock guards it.
type registration struct {
	code    string
	expires time.Time
}

// appPage is a page with at most one button.
type appPage struct {
	Title, Text      string
	App              model.Manifest
	ButtonID, Button string
	Action           string
	Fields           map[string]string

	status   int
	redirect string
}

var appTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(appHTML)) })

const appHTML = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,"><title>{{.Title}}</title>
<body style="font: 16px/1.5 system-ui; max-width: 36em; margin: 3em auto; padding: 0 1em">
<h1>{{.Title}}</h1><p id="message">{{.Text}}</p>
<ul>{{range $scope, $level := .App.Permissions}}<li>{{$scope}}: {{$level}}</li>{{end}}</ul>
{{if .Button}}<form method="post" action="{{.Action}}">
{{range $name, $value := .Fields}}<input type="hidden" name="{{$name}}" value="{{$value}}">{{end}}
<button id="{{.ButtonID}}">{{.Button}}</button></form>{{end}}
</body></html>`

var noSuchPage = appPage{Title: "Not Found", status: http.StatusNotFound}

// AppPages serves the pages that register and install the App, in front of all others.
// Their visitor is the admin.
func (s *Server) AppPages(others http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", others)
	for pattern, handle := range map[string]func(*http.Request) appPage{
		"POST /settings/apps/new":                     s.offerApp,
		"POST /organizations/{org}/settings/apps/new": s.offerApp,
		"POST /settings/apps":                         s.createApp,
		"/apps/{slug}/installations/new":              s.install,
		"/github-apps/{slug}/installations/new":       s.install,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := r.ParseForm(); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			var page appPage
			s.locked(func() { page = handle(r) })
			if page.redirect != "" {
				http.Redirect(w, r, page.redirect, http.StatusFound)
				return
			}
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.WriteHeader(max(page.status, http.StatusOK))
			_ = appTemplate().Execute(w, page) // fails only if the visitor has left
		})
	}
	return mux
}

func (s *Server) offerApp(r *http.Request) appPage {
	owner := s.Hub.Repo.Owner
	if org := r.PathValue("org"); org != "" && s.Hub.User(org) != owner {
		return noSuchPage
	}
	if !s.TakesManifest || len(s.Hub.Installations) > 0 {
		return appPage{Title: "Name is already taken", Text: "The stand-in holds one App, and has it already.", status: http.StatusUnprocessableEntity}
	}
	manifest, err := s.Hub.ParseManifest(r.PostForm.Get("manifest"))
	if err != nil {
		return appPage{Title: "Invalid GitHub App configuration", Text: "Error: " + err.Error(), status: http.StatusUnprocessableEntity}
	}
	return appPage{
		Title: "Create GitHub App", Text: manifest.Name, App: manifest,
		ButtonID: "create-app", Button: "Create GitHub App for " + owner.Login, Action: "/settings/apps",
		Fields: map[string]string{"manifest": r.PostForm.Get("manifest"), "state": r.Form.Get("state")},
	}
}

func (s *Server) createApp(r *http.Request) appPage {
	offer := s.offerApp(r)
	if offer.Button == "" {
		return offer
	}
	manifest, hook := offer.App, hooks.Config{}
	if given := manifest.Hook; given != nil {
		hook = hooks.Config{URL: given.URL, Secret: s.WebhookSecret, Active: given.Active == nil || *given.Active}
	}
	s.Hooks.Configure(func(config *hooks.Config) { *config = hook })
	s.Hub.Register(manifest)
	s.Hub.Emit(model.Event{Name: model.PingEvent, HookURL: hook.URL})
	s.registration = registration{code: rand.Text(), expires: time.Now().Add(codeLife)}
	return sendBack(r, manifest.RedirectURL, map[string]string{"code": s.registration.code})
}

func convertManifest(c *call) (any, error) {
	if c.name != c.registration.code || time.Now().After(c.registration.expires) {
		return nil, model.ErrNotFound
	}
	c.registration, c.status = registration{}, http.StatusCreated
	return c.App(c.Hub.App).With(wire.Object{
		"pem": string(c.PrivateKey), "webhook_secret": wire.OrNull(c.Hooks.Config().Secret),
		"client_id": "Iv23" + rand.Text()[:16], "client_secret": rand.Text(),
	}), nil
}

func (s *Server) install(r *http.Request) appPage {
	h := s.Hub
	switch {
	case !h.App.Registered || r.PathValue("slug") != h.App.Slug:
		return noSuchPage
	case h.Installation() == nil && r.Method != http.MethodPost:
		return appPage{
			Title: "Install " + h.App.Name, Text: "On " + h.Repo.FullName() + ", with these permissions:",
			App: model.Manifest{Permissions: h.App.Permissions}, ButtonID: "install", Button: "Install",
			Action: r.URL.Path, Fields: map[string]string{"state": r.Form.Get("state")},
		}
	case h.Installation() == nil:
		id := strconv.FormatInt(h.Install(h.User("admin")).ID, 10)
		if h.App.SetupURL != "" {
			return sendBack(r, h.App.SetupURL, map[string]string{"installation_id": id, "setup_action": "install"})
		}
	}
	return appPage{Title: h.App.Name + " is installed", Text: "It has access to " + h.Repo.FullName() + "."}
}

// sendBack redirects to one of the manifest's addresses, with the state that the visitor brought.
func sendBack(r *http.Request, address string, parameters map[string]string) appPage {
	target, _ := url.Parse(address) // checked with the manifest
	query := target.Query()
	parameters["state"] = r.Form.Get("state")
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	target.RawQuery = query.Encode()
	return appPage{redirect: target.String()}
}
