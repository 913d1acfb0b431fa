package api

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/lists"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

const (
	authorizePath = "/login/oauth/authorize"
	consentLife   = 10 * time.Minute
	userTokenLife = 8 * time.Hour
)

// consent is what a code of the OAuth web flow stands for.
type consent struct {
	by        *model.User
	challenge string
	expires   time.Time
}

// authorizeApp asks who the visitor is, and sends them back to the App with a code.
func (s *Server) authorizeApp(r *http.Request) http.Handler {
	app := s.Hub.App
	if !app.Registered || r.Form.Get("client_id") != app.ClientID {
		return noSuchPage
	}
	callback := r.Form.Get("redirect_uri")
	if callback == "" && len(app.CallbackURLs) > 0 {
		callback = app.CallbackURLs[0]
	}
	switch person := s.Hub.User(r.PostForm.Get("login")); {
	case !slices.Contains(app.CallbackURLs, callback):
		return messagePage(http.StatusBadRequest, "Be careful!", "The redirect_uri is not associated with this application.")
	case r.Form.Has("code_challenge") && r.Form.Get("code_challenge_method") != "S256":
		return messagePage(http.StatusBadRequest, "Invalid request", "The code_challenge_method must be S256.")
	case r.Method != http.MethodPost:
		return s.authorizePage(r)
	case r.PostForm.Has("cancel"):
		return redirectWithState(r, callback, map[string]string{"error": "access_denied", "error_description": "The user has denied your application access."})
	case person == nil || person.Type != model.Person || s.AsksForPassword && s.holderOf(r.PostForm.Get("password")).by != person:
		return messagePage(http.StatusUnauthorized, "Sign in to GitHub", "Incorrect username or password.")
	default:
		code := rand.Text()
		s.consents.Store(code, consent{by: person, challenge: r.Form.Get("code_challenge"), expires: time.Now().Add(consentLife)})
		return redirectWithState(r, callback, map[string]string{"code": code})
	}
}

func (s *Server) authorizePage(r *http.Request) http.Handler {
	people := lists.Keep(s.Hub.Users, func(user *model.User) bool { return user.Type == model.Person })
	button := func(name, value, caption string) g.Node {
		return h.P(h.Button(h.ID(value), h.Name(name), h.Value(value), h.Style("font: inherit; padding: .5em; width: 100%"), g.Text(caption)))
	}
	return messagePage(http.StatusOK, "Authorize "+s.Hub.App.Name, "Choose who you are on this stand-in for GitHub.",
		h.Form(h.Method("post"), h.Action(authorizePath+"?"+r.URL.Query().Encode()),
			g.If(s.AsksForPassword, h.Label(g.Text("That person's token "), h.Input(h.Type("password"), h.Name("password")))),
			g.Map(people, func(person *model.User) g.Node { return button("login", person.Login, "Authorize as "+person.Login) }),
			button("cancel", "cancel", "Cancel"),
		))
}

// exchangeCode trades a code, once, for a token with which the App acts for the person.
func (s *Server) exchangeCode(r *http.Request) http.Handler {
	app := s.Hub.App
	id, secret, _ := r.BasicAuth()
	if cmp.Or(id, r.Form.Get("client_id")) != app.ClientID || cmp.Or(secret, r.Form.Get("client_secret")) != app.ClientSecret {
		return oauthRefusal("incorrect_client_credentials", "The client_id and/or client_secret passed are incorrect.")
	}
	if callback := r.Form.Get("redirect_uri"); callback != "" && !slices.Contains(app.CallbackURLs, callback) {
		return oauthRefusal("redirect_uri_mismatch", "The redirect_uri MUST match the registered callback URL for this application.")
	}
	stored, _ := s.consents.LoadAndDelete(r.Form.Get("code"))
	given, _ := stored.(consent)
	if time.Now().After(given.expires) || given.challenge != "" && given.challenge != oauth2.S256ChallengeFromVerifier(r.Form.Get("code_verifier")) {
		return oauthRefusal("bad_verification_code", "The code passed is incorrect or expired.")
	}
	token := "ghu_" + rand.Text() + rand.Text()[:10]
	s.tokens.Store(token, credential{by: given.by, forPerson: true, permissions: app.Permissions, expires: time.Now().Add(userTokenLife)})
	return oauthReply(wire.Object{"access_token": token, "token_type": "bearer", "scope": "", "expires_in": int(userTokenLife.Seconds())})
}

func oauthRefusal(code, description string) http.Handler {
	return oauthReply(wire.Object{"error": code, "error_description": description})
}

// oauthReply is a form unless JSON was asked for. As on GitHub, a refusal has the status 200 too.
func oauthReply(fields wire.Object) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept"), "application/json") {
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			_ = json.NewEncoder(w).Encode(fields) // fails only if the client has left
			return
		}
		form := url.Values{}
		for name, value := range fields {
			form.Set(name, fmt.Sprint(value))
		}
		w.Header().Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
		fmt.Fprint(w, form.Encode())
	})
}

// isClient reports whether a request is signed with the App's client id and secret.
func (s *Server) isClient(r *http.Request) bool {
	id, secret, _ := r.BasicAuth()
	return id == s.Hub.App.ClientID && secret == s.Hub.App.ClientSecret
}

type revocation struct {
	Token string `json:"access_token"`
}

func revokeUserToken(c *call, request revocation) (any, error) {
	if !c.isClient(c.request) || c.name != c.Hub.App.ClientID || !c.holderOf(request.Token).forPerson {
		return nil, model.ErrNotFound
	}
	c.tokens.Delete(request.Token)
	return nil, nil
}

var errNoUserToken = model.Refuse(http.StatusForbidden,
	"You must authenticate with an access token authorized to a GitHub App in order to list installations")

// givenRepos are those of an installation to which the person was given access. To be public is not enough.
func (c *call) givenRepos(installation *model.Installation) []*model.Repository {
	return lists.Keep(c.Hub.ReposOf(installation.Account), func(repo *model.Repository) bool { return repo.Role(c.by) > model.None })
}

func listUserInstallations(c *call) (any, error) {
	if !c.forPerson {
		return nil, errNoUserToken
	}
	installations := lists.Keep(c.Hub.Installations, func(i *model.Installation) bool { return len(c.givenRepos(i)) > 0 })
	return wire.Object{"total_count": len(installations), "installations": page(c, installations, c.Installation)}, nil
}

func listUserRepos(c *call) (any, error) {
	repos := c.givenRepos(c.named)
	switch {
	case !c.forPerson:
		return nil, errNoUserToken
	case len(repos) == 0:
		return nil, model.ErrNotFound
	case c.named.SuspendedBy != nil:
		return nil, errSuspended
	}
	render := func(repo *model.Repository) wire.Object { return c.In(repo).FullRepo(c.by) }
	return wire.Object{"total_count": len(repos), "repository_selection": "all", "repositories": page(c, repos, render)}, nil
}
