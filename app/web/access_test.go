package web

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/gh"
	"sluice/queue/queuetest"
	"sluice/rig/expect"
	"sluice/rig/visitor"
	"sluice/standin"
)

// guarded is two replicas of a site, which take turns to answer. They have one bundle, and in place of the board a page that tells its viewer.
type guarded struct {
	t              *testing.T
	github         *standin.Server
	replicas       [2]*Site
	bundle, viewer string
	asked          atomic.Int64 // how often GitHub was asked for a person's installations
}

// startGuarded has the public address of a container whose port is published on localhost.
func startGuarded(t *testing.T, listen string) *guarded {
	t.Helper()
	server := httptest.NewUnstartedServer(nil)
	t.Cleanup(server.Close)
	public := "http://" + strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	w := &guarded{t: t, viewer: public + boardPath}
	w.github = expect.Must[*standin.Server](t)(standin.Start(standin.Options{
		Dir: t.TempDir(), CallbackURLs: []string{public + CallbackPath},
		OnExchange: func(e standin.Exchange) {
			if strings.HasSuffix(e.Request.URL.Path, "/user/installations") {
				w.asked.Add(1)
			}
		},
	}))
	t.Cleanup(func() { expect.NoError(t, w.github.Close()) })
	app := expect.Must[*gh.App](t)(gh.Connect(t.Context(),
		gh.Options{AppID: w.github.AppID, PrivateKey: w.github.PrivateKey, WebURL: w.github.URL, APIURL: w.github.APIURL}))
	blobs, name := queuetest.Blobs(t), fmt.Sprintf("bundles/%d/abc", w.github.RepoID)
	expect.NoError(t, blobs.Write(t.Context(), name, func(to io.Writer) error { _, err := io.WriteString(to, "the work"); return err }))
	var handlers [2]*echo.Echo
	for n := range w.replicas {
		site := &Site{
			URL: public, Listen: listen, Secret: "secret", Blobs: blobs, Logger: slog.New(slog.DiscardHandler),
			SignIn: app.SignIn(w.github.ClientID, w.github.ClientSecret, public+CallbackPath),
		}
		w.replicas[n], w.bundle, handlers[n] = site, site.Bundle(name), site.Handler().(*echo.Echo)
		handlers[n].GET(boardPath, func(c echo.Context) error {
			return c.String(http.StatusOK, fmt.Sprintf("%s sees: %v", viewerOf(c).Login, viewerOf(c).Sees(w.github.RepoID)))
		}, site.signedIn)
	}
	var turn atomic.Int64
	server.Config.Handler = http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) { handlers[turn.Add(1)%2].ServeHTTP(reply, r) })
	server.Start()
	return w
}

func (w *guarded) asAdmin(method, path string) {
	w.t.Helper()
	request := expect.Must[*http.Request](w.t)(http.NewRequest(method, w.github.APIURL+path, nil))
	request.Header.Set("Authorization", "token "+w.github.Tokens["admin"])
	reply, err := http.DefaultClient.Do(request)
	expect.NoError(w.t, err)
	defer reply.Body.Close()
	expect.Equal(w.t, "the status of "+path, reply.StatusCode, http.StatusNoContent)
}

// passTenSeconds ages what the replicas remember.
func (w *guarded) passTenSeconds() {
	for _, site := range w.replicas {
		for token, answer := range site.rights.known {
			answer.Expires = answer.Expires.Add(-10 * time.Second)
			site.rights.known[token] = answer
		}
	}
}

func (w *guarded) refuses(v visitor.Visitor, address string, status int) {
	w.t.Helper()
	for range w.replicas {
		page := v.Open(address)
		expect.Equal(w.t, "the status of "+address, page.Status, status)
		expect.Has(w.t, "the refusal", page.Body, "<h1>")
	}
}

const everywhere, onlyHere = "0.0.0.0:3000", "127.0.0.1:3000"

func TestOnlyWritersSeeARepositoryAndOnlyUntilTheyAreRemoved(t *testing.T) {
	w := startGuarded(t, everywhere)
	w.refuses(visitor.New(t), w.bundle, http.StatusUnauthorized)
	for _, login := range []string{"reader", "outsider"} {
		v := visitor.New(t)
		expect.Equal(t, "the page", v.SignIn(w.viewer, login).Body, login+" sees: false")
		w.refuses(v, w.bundle, http.StatusNotFound)
	}
	expect.Equal(t, "the admin's bundle", visitor.New(t).SignIn(w.bundle, "admin").Body, "the work")

	writer, before := visitor.New(t), w.asked.Load()
	byNumber := strings.Replace(w.viewer, "localhost", "127.0.0.1", 1)
	expect.Equal(t, "the page", writer.SignIn(byNumber+"?a=b", "writer"), visitor.Page{Status: http.StatusOK, URL: w.viewer + "?a=b", Body: "writer sees: true"})
	for range 4 {
		expect.Equal(t, "the writer's bundle", writer.Open(w.bundle).Body, "the work")
	}
	expect.Equal(t, "how often GitHub was asked", w.asked.Load()-before, int64(len(w.replicas)))

	w.asAdmin(http.MethodDelete, "/repos/"+standin.Repo+"/collaborators/writer")
	w.passTenSeconds()
	w.refuses(writer, w.bundle, http.StatusNotFound)
	expect.Equal(t, "the page", writer.Open(w.viewer).Body, "writer sees: false")
}

func TestNothingIsShownWhileGitHubDoesNotAnswer(t *testing.T) {
	w, writer := startGuarded(t, everywhere), visitor.New(t)
	expect.Equal(t, "the bundle", writer.SignIn(w.bundle, "writer").Body, "the work")
	expect.NoError(t, w.github.Close())
	w.passTenSeconds()
	w.refuses(writer, w.bundle, http.StatusServiceUnavailable)
}

func TestSigningOutEndsACopyOfTheCookieToo(t *testing.T) {
	w, writer, copied := startGuarded(t, everywhere), visitor.New(t), visitor.New(t)
	site := w.replicas[0]
	writer.SignIn(w.viewer, "writer")
	copied.Jar.SetCookies(site.address(), writer.Jar.Cookies(site.address()))
	expect.Equal(t, "the bundle", copied.Open(w.bundle).Body, "the work")
	writer.Submit(site.URL+signOutPath, nil)
	w.refuses(writer, w.bundle, http.StatusUnauthorized)
	w.passTenSeconds()
	w.refuses(copied, w.bundle, http.StatusUnauthorized)
}

func TestASignInEndsOnlyInItsOwnBrowserAndOnThisSite(t *testing.T) {
	w, first, second := startGuarded(t, everywhere), visitor.New(t), visitor.New(t)
	asWriter := url.Values{"login": {"writer"}}
	begun := first.BeginSignIn(w.viewer)
	second.BeginSignIn(w.viewer)
	expect.Has(t, "the page in another browser", second.Submit(begun.URL, asWriter).Body, "begun in another window")
	expect.Has(t, "the page after cancelling", first.Submit(begun.URL, url.Values{"cancel": {""}}).Body, "You cancelled", "Sign in with GitHub")
	w.refuses(first, w.bundle, http.StatusUnauthorized)
	w.refuses(second, w.bundle, http.StatusUnauthorized)

	q := queuetest.Open(t) // for the board
	w.replicas[0].Queue, w.replicas[1].Queue = q, q
	site := w.replicas[0].URL
	expect.Equal(t, "where it leads", first.Submit(first.Open(site+signInPath+"?next=@elsewhere.invalid").URL, asWriter).URL, site+"/")
}

func TestACookieOpensOnlyAsWhatItIsAndWhileItLasts(t *testing.T) {
	site := &Site{Secret: "secret"}
	opens := func(made cookie[bool], by *Site) bool {
		reply, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		c := echo.New().NewContext(request, reply)
		expect.NoError(t, made.set(by, c, true))
		sent := expect.Must[*http.Cookie](t)(http.ParseSetCookie(reply.Header().Get("Set-Cookie")))
		request.AddCookie(&http.Cookie{Name: linkCookie.name(site), Value: sent.Value})
		value, _ := linkCookie.get(site, c)
		return value
	}
	expect.Equal(t, "a right one", opens(linkCookie, site), true)
	expect.Equal(t, "another site's", opens(linkCookie, &Site{Secret: "other"}), false)
	expect.Equal(t, "another kind", opens(cookie[bool]{"other", time.Hour}, site), false)
	expect.Equal(t, "an expired one", opens(cookie[bool]{linkCookie.kind, -time.Second}, site), false)
}

func TestTheBoardsLinkOpensAllOnThisMachine(t *testing.T) {
	w, v := startGuarded(t, onlyHere), visitor.New(t)
	expect.Equal(t, "the bundle by its link", v.Open(w.bundle).Body, "the work")
	w.refuses(v, w.viewer, http.StatusUnauthorized)
	w.refuses(v, w.viewer+"?key=wrong", http.StatusUnauthorized)
	_, key, _ := strings.Cut(w.replicas[0].BoardLink(), "?")
	expect.Equal(t, "the page by the link", v.Open(w.viewer+"?"+key).Body, " sees: true")
	expect.Equal(t, "the next page", v.Open(w.viewer).Body, " sees: true")

	for _, site := range w.replicas {
		site.Listen = everywhere
	}
	for _, address := range []string{w.bundle, w.viewer, w.viewer + "?" + key} {
		w.refuses(v, address, http.StatusUnauthorized)
	}
	expect.Lacks(t, "the board's link", w.replicas[0].BoardLink(), "key")
}

func TestALinkIsEnoughOnlyOnLoopbackWithNoProxy(t *testing.T) {
	header := func(name string) func(*Site, *http.Request) {
		return func(_ *Site, r *http.Request) { r.Header.Set(name, "x") }
	}
	for name, change := range map[string]func(*Site, *http.Request){
		"":                   func(*Site, *http.Request) {},
		"all interfaces":     func(s *Site, _ *http.Request) { s.Listen = "[::]:3000" },
		"a public URL":       func(s *Site, _ *http.Request) { s.URL = "https://sluice.example" },
		"a name like local":  func(s *Site, _ *http.Request) { s.URL = "http://localhost.example" },
		"another host":       func(_ *Site, r *http.Request) { r.Host = "tunnel.example" },
		"another machine":    func(_ *Site, r *http.Request) { r.RemoteAddr = "192.0.2.1:5" },
		"nginx as it starts": func(_ *Site, r *http.Request) { r.ProtoMinor = 0 },
		"Forwarded":          header("forwarded"), "X-Forwarded-For": header("x-forwarded-for"), "Via": header("via"), "X-Real-IP": header("X-Real-IP"),
	} {
		site := &Site{URL: "http://localhost:3000", Listen: "[::1]:3000"}
		request := httptest.NewRequest(http.MethodGet, site.URL, nil)
		request.RemoteAddr = "127.0.0.1:5"
		change(site, request)
		expect.Equal(t, "whether a link is enough with "+name, site.linkIsEnough(request), name == "")
	}
}

func TestAWebhooksAnswerHasNoHeadersForBrowsers(t *testing.T) {
	handler := (&Site{}).Handler().(*echo.Echo)
	handler.POST(WebhookPath, func(c echo.Context) error { return c.NoContent(http.StatusAccepted) })
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, WebhookPath, nil))
	expect.Equal(t, "the answer", fmt.Sprint(reply.Code, reply.Header()), "202 map[]")
}

func TestErrorsArePagesThatKeepTheirCauseToThemselves(t *testing.T) {
	var log strings.Builder
	handler := (&Site{Logger: slog.New(slog.NewTextHandler(&log, nil))}).Handler().(*echo.Echo)
	handler.GET("/broken", func(echo.Context) error { return io.ErrClosedPipe })
	for path, status := range map[string]int{
		"/nothing": http.StatusNotFound, "/static/nothing.js": http.StatusNotFound, WebhookPath: http.StatusMethodNotAllowed,
		"/logs/1/2/r/3/wrong": http.StatusForbidden, "/broken": http.StatusInternalServerError,
	} {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		expect.Equal(t, "the status of "+path, reply.Code, status)
		expect.Has(t, path, fmt.Sprint(reply.Header(), reply.Body), "text/html", "default-src 'none'", "no-store", "<h1>")
		expect.Lacks(t, path, reply.Body.String(), "closed pipe")
	}
	expect.Has(t, "the server's log", log.String(), "closed pipe")
}
