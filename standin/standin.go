// Package standin is a strict local GitHub for the demo and the tests: an organization's
// repositories, four people and an installed App, in memory beside real bare git repositories.
package standin

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"sluice/standin/internal/api"
	"sluice/standin/internal/faults"
	"sluice/standin/internal/hooks"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// The App's names, and the first repository's name until somebody renames it.
const (
	AppSlug  = "sluice"
	BotLogin = "sluice[bot]"
	Repo     = "demo/calc"
)

// Options says how to start a stand-in. The zero value works. What it says of a repository
// goes for the first one; the API makes others.
type Options struct {
	Listen     string            // default 127.0.0.1:0
	Dir        string            // where the repositories are kept until Close; default the system's temporary folder
	WebhookURL string            // with none, every delivery is logged as failed
	Files      map[string]string // the first commit on main; default a README
	CloneFrom  string            // a repository to copy instead, with its LFS objects; its HEAD becomes main
	FormLabels []string          // labels that anybody's new issue keeps, as from an issue form
	Private    bool              // only collaborators and installed Apps can see the repository

	NoApp        bool              // starts with no App, until a browser registers one from a manifest
	NotInstalled bool              // starts with the App registered but not installed
	InactiveHook bool              // the App's webhook is switched off
	Permissions  map[string]string // the App's, if not nil, in place of the usual ones
	Events       []string          // likewise
	CallbackURLs []string          // where people may be sent after they have signed in

	Pages      func(*Server) http.Handler // serves every path that is neither API nor git
	OnExchange func(Exchange)             // sees each API exchange; called concurrently
	OnWebhook  func(Webhook)              // sees each webhook once, in order, whatever the faults
}

type (
	// Exchange is one REST or GraphQL request and its reply.
	Exchange = api.Exchange
	// Call is one API request by the App.
	Call = api.Call
	// Webhook is one event for the App.
	Webhook = hooks.Webhook
	// Faults is the body of PUT /_standin/faults.
	Faults = faults.Faults
	// Button is an action that a check run offers.
	Button = model.Button
)

// Server is a running stand-in.
type Server struct {
	URL        string // the pages, and the root of git URLs
	APIURL     string // URL + /api/v3
	GraphQLURL string // URL + /api/graphql
	CloneURL   string // URL + /demo/calc.git

	AppID, InstallationID, RepoID int64 // known from the start, even with no App

	PrivateKey    []byte // the App's key, as PEM
	WebhookSecret string
	ClientID      string
	ClientSecret  string
	Tokens        map[string]string // by login: admin, writer, reader, outsider
	CIToken       string            // acts as github-actions[bot], which may create check runs

	hub   *model.Hub
	repo  *model.Repository // the first one
	api   *api.Server
	close func() error
}

// appKey is shared by the stand-ins of one process, as making a key takes longer than all the rest.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// Start starts a stand-in.
func Start(options Options) (*Server, error) {
	if options.Private && options.NoApp {
		return nil, errors.New("a private stand-in must start with its App, or anybody could register one and read the repository")
	}
	key, err := appKey()
	if err != nil {
		return nil, err
	}
	hub, err := createHub(options)
	if err != nil {
		return nil, fmt.Errorf("the stand-in cannot create its repository: %w", err)
	}
	listener, storage, err := listen(cmp.Or(options.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the stand-in cannot listen: %w", err), hub.Close())
	}
	s := assemble(options, hub, key, "http://"+listener.Addr().String())
	s.api.StorageURL = "http://" + storage.Addr().String()
	web, objects := serve(listener, s), serve(storage, s.api.Storage())
	s.close = sync.OnceValue(func() error {
		err := errors.Join(web.Close(), objects.Close())
		s.api.Hooks.Close()
		s.hub.Lock()
		defer s.hub.Unlock()
		return errors.Join(err, hub.Close())
	})
	return s, nil
}

// listen takes the address, and a free port beside it for the LFS objects.
func listen(address string) (web, storage net.Listener, err error) {
	if web, err = net.Listen("tcp", address); err != nil {
		return nil, nil, err
	}
	host, _, _ := net.SplitHostPort(address) // Listen has read it
	if storage, err = net.Listen("tcp", net.JoinHostPort(host, "0")); err != nil {
		return nil, nil, errors.Join(err, web.Close())
	}
	return web, storage, nil
}

func serve(listener net.Listener, handler http.Handler) *http.Server {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends when Close closes it
	return server
}

// createHub makes a hub that has its first repository.
func createHub(options Options) (*model.Hub, error) {
	if err := os.MkdirAll(cmp.Or(options.Dir, os.TempDir()), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(options.Dir, "standin-")
	if err != nil {
		return nil, err
	}
	org, name, _ := strings.Cut(Repo, "/")
	hub := model.New(dir, org, AppSlug)
	repo, err := hub.CreateRepo(hub.Owner, hub.User(org), model.NewRepo{
		Name: name, Privacy: model.Privacy{Private: &options.Private}, AutoInit: true, Files: options.Files, CloneFrom: options.CloneFrom,
	})
	if err == nil {
		repo.FormLabels = options.FormLabels
		err = errors.Join(repo.SetRole(hub.User("writer"), model.Write), repo.SetRole(hub.User("reader"), model.Read))
	}
	if err != nil {
		return nil, errors.Join(err, hub.Close())
	}
	return hub, nil
}

func assemble(options Options, hub *model.Hub, key *rsa.PrivateKey, base string) *Server {
	repo, present := hub.Repos[0], &hub.Faults
	describeApp(hub, options)
	hook := hooks.Config{URL: options.WebhookURL, Secret: rand.Text(), Active: !options.InactiveHook}
	front := &api.Server{
		Renderer: wire.Renderer{Hub: hub, Base: base}, Hooks: hooks.Start(hub.App.ID, hook, present, options.OnWebhook),
		Faults: present, AppKey: &key.PublicKey, Observe: options.OnExchange,
		TakesManifest: options.NoApp, WebhookSecret: hook.Secret, AsksForPassword: options.Private,
		PrivateKey: pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	}
	s := &Server{
		URL: base, APIURL: base + wire.RESTPath, GraphQLURL: base + wire.GraphQLPath, CloneURL: front.In(repo).Page(".git"),
		AppID: hub.App.ID, InstallationID: hub.NextInstallationID, RepoID: repo.ID,
		PrivateKey: front.PrivateKey, WebhookSecret: hook.Secret, Tokens: map[string]string{}, CIToken: front.NewToken(hub.CI.Bot),
		ClientID: hub.App.ClientID, ClientSecret: hub.App.ClientSecret,
		hub: hub, repo: repo, api: front,
	}
	if !options.NoApp && !options.NotInstalled {
		hub.Install(hub.Owner, repo.Owner)
	}
	hub.Emit = s.emit
	for _, user := range hub.Users {
		if user.Type == model.Person {
			s.Tokens[user.Login] = front.NewToken(user)
		}
	}
	pages := http.NotFoundHandler()
	if options.Pages != nil {
		pages = options.Pages(s)
	}
	front.Pages = front.AppPages(pages)
	return s
}

func describeApp(hub *model.Hub, options Options) {
	app := hub.App
	app.Registered, app.CallbackURLs = !options.NoApp, options.CallbackURLs
	app.ClientID, app.ClientSecret = "Iv23"+rand.Text()[:16], rand.Text()
	if options.Permissions != nil {
		app.Grant(options.Permissions)
	}
	if options.Events != nil {
		app.Events = wire.List(options.Events, func(name string) model.EventName { return model.EventName(name) })
	}
}

// emit renders an event as things stand now. The sender delivers it later, outside the hub's lock.
func (s *Server) emit(event model.Event) {
	if !s.hub.Receives(event) {
		return
	}
	object, renderErr := s.api.Webhook(event)
	payload, err := json.Marshal(object)
	if err = errors.Join(renderErr, err); err != nil {
		slog.Error("stand-in: a webhook was not sent", "event", event.Name, "error", err)
		return
	}
	hook := Webhook{Event: string(event.Name), Action: string(event.Action), Payload: payload}
	if event.Installation != nil {
		hook.InstallationID = event.Installation.ID
	} else if event.Repo != nil {
		hook.InstallationID, hook.RepoID = event.Repo.Installation().ID, event.Repo.ID
	}
	s.api.Hooks.Send(hook)
}

// Close stops the stand-in and deletes its repositories.
func (s *Server) Close() error { return s.close() }
