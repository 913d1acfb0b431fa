package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/app/manifest"
	"sluice/app/web"
	"sluice/runner/agent/scripted"
	"sluice/standin"
	"sluice/standin/conformance"
	"sluice/standin/pages"
)

// PagesKey opens the stand-in's pages.
const PagesKey = "rig"

// Object is a piece of JSON or YAML.
type Object = map[string]any

// Options say how a world differs from the plain one.
type Options struct {
	Files      Files    // the repository; a README by default
	FormLabels []string // labels that anybody's new issue keeps
	Settings   Object   // the server's settings file; "agents" are added to the default agent, puppet
	Env        []string // for the server
	NoApp      bool     // the test calls Serve itself
	Cues       bool     // tasks can wait for [World.Cues]
	CuesAlsoIn []string // other names of the repository, as cues are granted by name
	// NoRace runs the binary without the race detector, which more than halves its cost. It is for a
	// heavy test of code that other tests run with the detector.
	NoRace bool
	// Watch sees each API exchange, in place of the check against GitHub's descriptions.
	Watch func(standin.Exchange)
}

// World is a stand-in with Sluice installed. It acts as the person called writer.
type World struct {
	Person
	GitHub *standin.Server
	App    *Process // the latest that Serve started
	Cues   *Cues    // nil unless the options ask for them
	// Env is the App's environment, and Address where it listens.
	Env     []string
	Address string
	Dir     string

	program   string // the sluice binary, or empty if the App runs in the test's process
	explained sync.Once
	checked   sync.Map // the requests that have been found valid
}

// Start gives a test a world of its own, and runs the test in parallel with the others.
func Start(t *testing.T, o Options) *World {
	t.Helper()
	t.Parallel()
	return New(t, o)
}

// New starts a world that ends with the test.
func New(t testing.TB, o Options) *World {
	t.Helper()
	w := &World{Dir: t.TempDir(), Address: FreeAddress(t), program: Sluice}
	if o.NoRace {
		w.program = NoRace
	}
	w.Person = Person{T: t, w: w, Login: "writer"}
	if o.Cues {
		w.Cues = newCues(t)
	}
	if o.Watch == nil {
		o.Watch = w.check
	}
	w.GitHub = w.stage(standin.Options{Files: o.Files, FormLabels: o.FormLabels, WebhookURL: w.WebhookURL(), OnExchange: o.Watch})
	t.Cleanup(func() {
		w.explainFailure()
		w.GitHub.Close()
	})
	settings := Object{"agent": "puppet"}
	maps.Copy(settings, o.Settings)
	// Only setup's products get views. Under root, views have the App fork itself for each command, which
	// is slow if the App is the whole process of the tests.
	if w.program == "" && !strings.Contains(o.Files[".github/sluice.yml"], "setup") {
		addDefault(settings, "sandbox", "copyOnWrite", false)
	}
	addDefault(settings, "agents", "puppet", Object{"command": []string{Puppet}, "state": []string{scripted.State}})
	if o.Cues {
		addDefault(settings, "registries", "cue", Object{"url": w.Cues.url, "repos": append([]string{standin.Repo}, o.CuesAlsoIn...)})
	}
	file := filepath.Join(w.Dir, "server.yml")
	if err := os.WriteFile(file, w.encode(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	w.Env = slices.Concat(w.appEnv(), []string{
		"SLUICE_LISTEN=" + w.Address, "SLUICE_DATA_DIR=" + filepath.Join(w.Dir, "data"), "SLUICE_CONFIG=" + file,
	}, o.Env)
	if !o.NoApp {
		w.Serve()
	}
	return w
}

// addDefault adds an entry to a section of the settings, unless the test has given its own.
func addDefault(settings Object, section, name string, entry any) {
	entries := Object{name: entry}
	own, _ := settings[section].(Object)
	maps.Copy(entries, own)
	settings[section] = entries
}

// Restage replaces the stand-in with one whose App is missing or wrong in some way. Call it before Serve.
func (w *World) Restage(o standin.Options) {
	w.T.Helper()
	o.OnExchange = w.check
	next := w.stage(o)
	w.GitHub.Close()
	w.GitHub = next
	w.Env = append(w.Env, w.appEnv()...)
}

// stage starts a stand-in. What the options leave open is as app.yml has it.
func (w *World) stage(o standin.Options) *standin.Server {
	w.T.Helper()
	if o.Permissions == nil {
		o.Permissions = manifest.Read().Permissions
	}
	if o.Events == nil {
		o.Events = manifest.Read().Events
	}
	if o.CallbackURLs == nil {
		o.CallbackURLs = []string{"http://" + w.Address + web.CallbackPath}
	}
	o.Dir, o.Pages = w.Dir, func(s *standin.Server) http.Handler { return pages.New(s, PagesKey) }
	server, err := standin.Start(o)
	if err != nil {
		w.T.Fatal(err)
	}
	return server
}

// appEnv makes Sluice the stand-in's App.
func (w *World) appEnv() []string {
	return []string{
		fmt.Sprint("SLUICE_APP_ID=", w.GitHub.AppID), "SLUICE_PRIVATE_KEY=" + string(w.GitHub.PrivateKey),
		"SLUICE_CLIENT_ID=" + w.GitHub.ClientID, "SLUICE_CLIENT_SECRET=" + w.GitHub.ClientSecret,
		"SLUICE_WEBHOOK_SECRET=" + w.GitHub.WebhookSecret, "SLUICE_GITHUB_URL=" + w.GitHub.URL,
	}
}

// KeyLine is one line of the App's private key, for tests that look for a leak.
func (w *World) KeyLine() string { return strings.Split(string(w.GitHub.PrivateKey), "\n")[3] }

// WebhookURL is where the App takes its webhooks.
func (w *World) WebhookURL() string { return "http://" + w.Address + "/webhooks" }

// Serve starts the App, with env added to its environment, and waits until it is ready.
func (w *World) Serve(env ...string) *Process {
	w.T.Helper()
	w.Launch(env...).Await("Sluice is ready")
	return w.App
}

// Launch is Serve without the wait.
func (w *World) Launch(env ...string) *Process {
	w.T.Helper()
	if env = slices.Concat(w.Env, env); w.program == "" {
		w.App = serveInProcess(w.T, env)
	} else {
		w.App = start(w.T, w.T.TempDir(), env, w.program, "serve")
	}
	w.T.Cleanup(w.explainFailure) // before the App stops, which changes what there is to see
	return w.App
}

// check fails the test for a request of the App's that GitHub's descriptions do not allow.
func (w *World) check(e standin.Exchange) {
	request := e.Request
	if _, seen := w.checked.LoadOrStore(request.Method+request.URL.String()+string(e.RequestBody), true); seen || e.Actor != standin.BotLogin {
		return
	}
	var err error
	if path, rest := strings.CutPrefix(request.URL.EscapedPath(), "/api/v3"); rest {
		err = conformance.Request(request.Method, path, request.URL.Query(), e.RequestBody)
	} else {
		err = conformance.GraphQL(e.RequestBody)
	}
	if err != nil {
		w.T.Errorf("Sluice sent an invalid request, %s %s: %v", request.Method, request.URL, err)
	}
}

func (w *World) encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		w.T.Fatal(err)
	}
	return data
}

func (w *World) explainFailure() {
	if w.T.Failed() {
		w.explained.Do(func() { w.T.Log(w.everything()) })
	}
}

// everything tells what a person would see, for a test that has failed.
func (w *World) everything() string {
	var text strings.Builder
	_ = w.GitHub.SetFaults(standin.Faults{})
	for _, thread := range w.List("/issues?state=all&direction=asc") {
		number := int(thread.Get("number").Int())
		fmt.Fprintf(&text, "\n===== #%d %s (%s) %s\n", number, thread.Get("title"), thread.Get("state"), thread.Get("labels.#.name"))
		if thread.Get("pull_request").Exists() {
			check := w.Check(number)
			fmt.Fprintf(&text, "check: %s\n", cmp.Or(check.Title, "none"))
			if check.Status == "in_progress" {
				_, log, _ := fetch(check.LogURL)
				fmt.Fprintf(&text, "log: %.4000s\n", html.UnescapeString(log[max(0, strings.Index(log, "<main>")):]))
			}
		}
		for _, comment := range w.Comments(number) {
			fmt.Fprintf(&text, "--- %s:\n%.1500s\n", comment.By, comment.Body)
		}
	}
	return text.String()
}
