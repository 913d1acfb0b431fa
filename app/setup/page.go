package setup

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"sluice/config"
	"sluice/gh"
)

const cookieName = "sluice-setup"

// page is the browser's side of set-up. Its path is a secret, and the first browser to open it
// gets a cookie, without which the path is of no use.
type page struct {
	settings config.Server
	path     string
	done     chan registered

	mu       sync.Mutex // held for each request
	cookie   string
	sent     map[string]*registered // to GitHub, by the state that comes back with the browser
	finished bool
}

func newPage(settings config.Server) *page {
	return &page{settings: settings, path: "/setup/" + rand.Text(), done: make(chan registered, 1), sent: map[string]*registered{}}
}

func (p *page) handler() http.Handler {
	e := echo.New()
	e.GET("/setup/:secret", p.ask, p.guard)
	e.POST("/setup/:secret", p.send, p.guard)
	e.GET("/setup/:secret/back", p.receive, p.guard)
	return http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(e), 64<<10)
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (p *page) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !same("/setup/"+c.Param("secret"), p.path) {
			return showMessage(c, http.StatusNotFound, "This link is not valid. Use the one that `sluice setup` printed.")
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		switch cookie, err := c.Cookie(cookieName); {
		case p.finished:
			return showMessage(c, http.StatusGone, "Set-up is over. The terminal says what comes next.")
		case p.cookie == "" && c.Request().Method == http.MethodGet:
			p.cookie = rand.Text()
			// Lax, since the browser comes back from GitHub.
			c.SetCookie(&http.Cookie{Name: cookieName, Value: p.cookie, Path: p.path, HttpOnly: true, SameSite: http.SameSiteLaxMode})
		case err != nil || p.cookie == "" || !same(cookie.Value, p.cookie):
			return showMessage(c, http.StatusForbidden, "This link works only in the first browser that opened it. For a new one, run `sluice setup` again.")
		}
		return next(c)
	}
}

func (p *page) ask(c echo.Context) error {
	first := answers{Agent: p.settings.Agent, USD: "20", Tokens: "50000000"}
	if strings.HasPrefix(p.settings.PublicURL, "https://") {
		first.PublicURL = p.settings.PublicURL
	}
	return show(c, http.StatusOK, questions(p.settings, first, nil), "")
}

// send has the browser post the manifest to GitHub. The model's key stays here.
func (p *page) send(c echo.Context) error {
	form, err := c.FormParams()
	if err != nil {
		return showMessage(c, http.StatusBadRequest, "The form could not be read: "+err.Error())
	}
	given := readAnswers(form)
	if faults := given.check(c.Request().Context(), p.settings); len(faults) > 0 {
		return show(c, http.StatusUnprocessableEntity, questions(p.settings, given, faults), "")
	}
	state := rand.Text()
	p.sent[state] = &registered{answers: given}
	back := "http://" + c.Request().Host + p.path + "/back"
	text, err := json.Marshal(given.manifest(p.settings, strings.ToLower(rand.Text()[:6]), back))
	if err != nil {
		return err
	}
	return forward(c, given.registrationPage(p.settings, state), string(text))
}

// receive stores the App that GitHub has made. GitHub's code works once, so a reload after a
// failure must reuse the credentials that it was exchanged for.
func (p *page) receive(c echo.Context) error {
	app := p.sent[c.QueryParam("state")]
	if app == nil || c.QueryParam("code") == "" {
		return showMessage(c, http.StatusForbidden, "This is not GitHub's answer to this set-up. Go back to the link that `sluice setup` printed.")
	}
	if app.ID == 0 {
		credentials, err := gh.ConvertManifest(context.WithoutCancel(c.Request().Context()), p.settings.APIURL, c.QueryParam("code"))
		if err != nil {
			return showMessage(c, http.StatusBadGateway, fmt.Sprintf("%s did not hand over the App's credentials (%s). "+
				"Reload this page to try again, within an hour.", p.settings.APIURL, gh.Reason(err)))
		}
		app.Credentials = credentials
	}
	if err := app.store(p.settings); err != nil {
		return showMessage(c, http.StatusInternalServerError, fmt.Sprintf("The App's credentials could not be stored (%v). "+
			"Leave `sluice setup` running, put that right, and reload this page.", err))
	}
	p.finished = true
	p.done <- *app
	return c.Redirect(http.StatusSeeOther, app.installPage())
}
