package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"sluice/config"
	"sluice/gh"
	"sluice/runner/agent/gateway"
)

const (
	cookieName = "sluice-setup"
	wrongLink  = "This link is not valid. Use the one that `sluice setup` printed last."
)

// page is the browser's side of set-up. Its path is a secret, and the first browser to open it
// gets a cookie, without which the path is of no use.
type page struct {
	settings config.Server
	choices  []choice
	path     string
	out      io.Writer // the terminal
	done     chan *attempt

	mu     sync.Mutex // held for each request
	cookie string
	draft  *draft
	faults []string // of the draft's answers
	stored *attempt
}

func newPage(settings config.Server, out io.Writer) (*page, error) {
	// GitHub gives the credentials only once, so what would keep them from being stored must show now.
	secrets, err := settings.StoredSecrets()
	if err != nil {
		return nil, err
	}
	p := &page{settings: settings, choices: choices(settings, secrets), path: "/setup/" + rand.Text(), out: out, done: make(chan *attempt, 1)}
	p.draft, err = loadDraft(settings)
	return p, err
}

func (p *page) handler() http.Handler {
	e := echo.New()
	e.Use(p.oneAtATime)
	e.GET("/setup/:secret", p.ask, p.guard)
	e.POST("/setup/:secret", p.send, p.guard)
	e.GET("/setup/:secret/back", p.receive)
	e.RouteNotFound("/*", func(c echo.Context) error { return showMessage(c, http.StatusNotFound, wrongLink) })
	return http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(e), 64<<10)
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func hasCookie(c echo.Context, want string) bool {
	cookie, err := c.Cookie(cookieName)
	return err == nil && want != "" && same(cookie.Value, want)
}

func (p *page) oneAtATime(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		return next(c)
	}
}

func (p *page) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		switch {
		case !same("/setup/"+c.Param("secret"), p.path):
			return showMessage(c, http.StatusNotFound, wrongLink)
		case p.cookie == "" && c.Request().Method == http.MethodGet:
			p.cookie = rand.Text()
			// Lax, since the browser comes back from GitHub.
			c.SetCookie(&http.Cookie{Name: cookieName, Value: p.cookie, Path: p.path, HttpOnly: true, SameSite: http.SameSiteLaxMode})
		case !hasCookie(c, p.cookie):
			return showMessage(c, http.StatusForbidden, "This link works only in the first browser that opened it. For a new one, run `sluice setup` again.")
		}
		return next(c)
	}
}

func (p *page) ask(c echo.Context) error {
	if p.stored != nil {
		return show(c, http.StatusOK, registered(p.stored.App.Page), "")
	}
	return show(c, http.StatusOK, p.questions(), "")
}

// send has the browser post the manifest to GitHub. The model's key stays here.
func (p *page) send(c echo.Context) error {
	// The form is never the answer to a POST, since the browser could not go back to that.
	toForm := func() error { return c.Redirect(http.StatusSeeOther, p.path) }
	if p.stored != nil {
		return toForm()
	}
	form, err := c.FormParams()
	if err != nil {
		return showMessage(c, http.StatusBadRequest, "The form could not be read: "+err.Error())
	}
	given := readAnswers(form)
	if last := p.draft.Answers; given.sameServer(last) { // The page does not show a secret again.
		given.Key, given.Headers = cmp.Or(given.Key, last.Key), cmp.Or(given.Headers, last.Headers)
	}
	p.draft.Answers = given
	p.check(c.Request().Context())
	state := rand.Text()
	if len(p.faults) == 0 {
		p.draft.Attempts[state] = &attempt{Answers: given, Cookie: p.cookie, APIURL: p.settings.APIURL, Apps: given.appsPage(p.settings)}
	}
	if err := p.draft.save(); err != nil {
		delete(p.draft.Attempts, state)
		p.faults = append(p.faults, fmt.Sprintf("The answers can't be stored (%v). Put that right, and try again.", err))
	}
	if len(p.faults) > 0 {
		return toForm()
	}
	text, err := json.Marshal(given.manifest(p.settings, p.draft.Name, "http://"+c.Request().Host+p.path+"/back"))
	if err != nil {
		return err
	}
	return forward(c, given.appsPage(p.settings)+"/new?state="+state, string(text))
}

// check finds the faults of the draft's answers, and forgets a key that is of no use.
func (p *page) check(ctx context.Context) {
	given := &p.draft.Answers
	chosen := p.choice(given.Agent)
	if chosen.Name == "" {
		p.faults = given.check(ctx, p.settings, chosen, config.Agent{})
		return
	}
	model, err := given.model(chosen)
	p.faults = given.check(ctx, p.settings, chosen, model.entry)
	if fault := given.keyFault(model); err == nil && fault != "" {
		p.faults, given.Key = append(p.faults, fault), ""
	} else if err == nil {
		_, err = model.settings.OpenProvider()
	}
	if err != nil {
		p.faults = append(p.faults, fmt.Sprintf("The agent %s can't reach its model: %s.", given.Agent, strings.ReplaceAll(err.Error(), "`", "")))
	}
	if len(p.faults) == 0 {
		p.tryKey(ctx, model)
	}
}

func (p *page) tryKey(ctx context.Context, m model) {
	given := &p.draft.Answers
	switch err := m.checkKey(ctx); {
	case errors.Is(err, gateway.ErrWrongKey):
		which := "Check the credentials, and their right to use the model"
		if given.Key != "" {
			which = "Check the key that you pasted"
		} else if m.keyVar != "" {
			which = "Paste another key than the one in " + m.keyVar
		}
		if given.Headers != "" {
			which += ", and give the extra headers again"
		}
		p.faults, given.Key, given.Headers = []string{fmt.Sprintf("%s: %v.", which, err)}, "", ""
	case errors.Is(err, gateway.ErrNotServed):
		p.faults = []string{fmt.Sprintf("Check the address and the model's name, and that the server has the API of %s: %v.", given.Agent, err)}
	case err != nil:
		fmt.Fprintf(p.out, "Note: the model's key could not be checked, because %v. `sluice doctor` tries it later.\n", err)
	}
}

func (p *page) choice(name string) choice {
	for _, c := range p.choices {
		if c.Name == name {
			return c
		}
	}
	return choice{}
}

// receive stores the App that GitHub has made. The attempt may be an earlier set-up's, so it names the browser itself.
func (p *page) receive(c echo.Context) error {
	app := p.draft.Attempts[c.QueryParam("state")]
	switch {
	case app == nil || !hasCookie(c, app.Cookie) || c.QueryParam("code") == "" || app.APIURL != p.settings.APIURL:
		return showMessage(c, http.StatusForbidden, "This is not GitHub's answer to this set-up. Go back to the link that `sluice setup` printed.")
	case p.stored != nil && p.stored != app:
		return showMessage(c, http.StatusConflict, fmt.Sprintf("Sluice has its App already, %s. Delete the other one at %s", p.stored.App.Page, app.Apps))
	case p.stored != nil:
		return show(c, http.StatusOK, registered(app.App.Page), "")
	}
	if app.App.ID == 0 {
		credentials, err := gh.ConvertManifest(context.WithoutCancel(c.Request().Context()), p.settings.APIURL, c.QueryParam("code"))
		if err != nil {
			return showMessage(c, http.StatusBadGateway, fmt.Sprintf("%s did not hand over the App's credentials (%s). Reload this page to try again. "+
				"After an hour, delete %s, and start again.", p.settings.APIURL, gh.Reason(err), p.draft.strays(nil)))
		}
		app.App = credentials
		_ = p.draft.save() // If this fails, storing the App still may not.
	}
	if err := p.store(app); err != nil {
		return showMessage(c, http.StatusInternalServerError, fmt.Sprintf("The App's credentials could not be stored (%v). "+
			"Leave `sluice setup` running, put that right, and reload this page.", err))
	}
	p.done <- app
	return c.Redirect(http.StatusSeeOther, installPage(app.App.Page))
}

// store keeps the App with all that `sluice serve` needs, and ends the draft.
func (p *page) store(a *attempt) error {
	given := a.Answers
	usd, tokens := given.budget()
	model, err := given.model(p.choice(given.Agent))
	if err != nil {
		return fmt.Errorf("the answers about the agent %s no longer fit the settings: %w", given.Agent, err)
	}
	setup := config.Setup{
		AppID: a.App.ID, PrivateKey: a.App.PrivateKey, WebhookSecret: a.App.WebhookSecret, ClientID: a.App.ClientID, ClientSecret: a.App.ClientSecret,
		PublicURL: given.PublicURL, Agent: given.Agent, Variables: model.variables, USD: usd, Tokens: tokens,
	}
	if given.Provider != config.Vendor {
		setup.Model = &model.entry
	}
	if err = p.settings.Store(setup); err == nil {
		p.stored = a
		_ = os.Remove(p.draft.file) // One that stays is never read, since the App is there.
	}
	return err
}

// stopped says where set-up stands. It waits for a request that may be getting the App's credentials.
func (p *page) stopped() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	const again = "run `sluice setup` again to go on from here"
	if p.stored != nil {
		return errors.New("set-up was stopped after the App was stored: " + again)
	}
	return errors.New(strings.TrimSpace("set-up was stopped before an App was stored: " + again + "\n" + p.draft.reminder()))
}
