package web

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/oauth2"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/gh"
)

const (
	signInPath  = "/sign-in"
	signOutPath = "/sign-out"
	// CallbackPath is where GitHub sends people back to. The App's settings must list it as a callback URL.
	CallbackPath = "/sign-in/callback"
)

// attempt is a sign-in that this browser has begun.
type attempt struct{ State, Verifier, Next string }

var (
	attemptCookie = cookie[attempt]{"sign-in", 15 * time.Minute}
	sessionCookie = cookie[gh.Person]{"session", 8 * time.Hour} // as long as GitHub's token lasts
)

// askToSignIn is the page for a visitor who is not known. Signing in leads back to the page that they asked for.
func (s *Site) askToSignIn(c echo.Context) problem {
	p := problem{status: http.StatusUnauthorized, title: "Sign in", text: "Sluice shows you the repositories in which you can write."}
	if s.SignIn != nil {
		p.action = s.signInButton(c.Request().URL.RequestURI())
	} else {
		p.title, p.text = "Signing in is not set up", "This server lacks its GitHub App's client id and secret. The command sluice doctor tells its operator how to add them."
	}
	if s.linkIsEnough(c.Request()) {
		p.text += " On this machine, the link that the server printed at its start opens the board too."
	}
	return p
}

// signInButton leads to the public address even from another, such as 127.0.0.1 for localhost. GitHub
// sends people back there, and the attempt's cookie must come with them.
func (s *Site) signInButton(next string) g.Node {
	return h.A(h.Class("button primary"), href(s.URL+signInPath+"?"+url.Values{"next": {next}}.Encode()), g.Text("Sign in with GitHub"))
}

func (s *Site) beginSignIn(c echo.Context) error {
	if s.SignIn == nil {
		return s.askToSignIn(c)
	}
	begun := attempt{State: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: c.QueryParam("next")}
	if !strings.HasPrefix(begun.Next, "/") { // After the site's URL, anything else could name another host.
		begun.Next = boardPath
	}
	if err := attemptCookie.set(s, c, begun); err != nil {
		return err
	}
	return c.Redirect(http.StatusFound, s.SignIn.Page(begun.State, begun.Verifier))
}

func (s *Site) finishSignIn(c echo.Context) error {
	begun, ok := attemptCookie.get(s, c)
	failed := func(status int, text string) error {
		return problem{status: status, title: "You are not signed in", text: text, action: s.signInButton(begun.Next)}
	}
	const tooLate = "This sign-in took too long, or was begun in another window."
	if !ok || s.SignIn == nil || c.QueryParam("state") != begun.State {
		return failed(http.StatusBadRequest, tooLate)
	}
	attemptCookie.clear(s, c)
	if c.QueryParam("error") == "access_denied" {
		return failed(http.StatusForbidden, "You cancelled on GitHub.")
	} else if c.QueryParam("code") == "" {
		return failed(http.StatusBadGateway, "GitHub refused: "+c.QueryParam("error_description"))
	}
	person, err := s.SignIn.Finish(c.Request().Context(), c.QueryParam("code"), begun.Verifier)
	if errors.Is(err, gh.ErrWrongCode) {
		return failed(http.StatusBadRequest, tooLate)
	} else if err != nil {
		s.logger().Error("could not sign a person in; run sluice doctor", "cause", err)
		return failed(http.StatusBadGateway, "GitHub did not confirm who you are. If that happens again, ask the operator to run sluice doctor.")
	}
	if err := sessionCookie.set(s, c, person); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, s.URL+begun.Next)
}

// signOut ends the token too, so that a copy of the cookie is worthless. Another site's form brings no cookie, and so ends nothing.
func (s *Site) signOut(c echo.Context) error {
	if person, ok := sessionCookie.get(s, c); ok && s.SignIn != nil {
		sessionCookie.clear(s, c)
		if err := s.SignIn.End(c.Request().Context(), person); err != nil {
			s.logger().Warn("could not revoke the token of a person who signed out", "login", person.Login, "cause", err)
		}
	}
	return c.Redirect(http.StatusSeeOther, s.path(boardPath))
}
