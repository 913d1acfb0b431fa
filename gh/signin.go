package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/go-github/v62/github"
	"golang.org/x/oauth2"

	"sluice/lists"
	"sluice/workflow"
)

// SignIn is GitHub's OAuth web flow, by which people show the App who they are.
type SignIn struct {
	app    *App
	config oauth2.Config
}

// SignIn returns the flow that leads people back to callback.
func (a *App) SignIn(clientID, clientSecret, callback string) *SignIn {
	flow := a.options.WebURL + "/login/oauth"
	return &SignIn{a, oauth2.Config{
		ClientID: clientID, ClientSecret: clientSecret, RedirectURL: callback,
		Endpoint: oauth2.Endpoint{AuthURL: flow + "/authorize", TokenURL: flow + "/access_token", AuthStyle: oauth2.AuthStyleInParams},
	}}
}

// Page is where a person signs in. Only who knows verifier can use the code that they bring back.
func (s *SignIn) Page(state, verifier string) string {
	return s.config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier))
}

// Person is somebody who has signed in.
type Person struct{ Login, Token string }

// The refusals of [SignIn.Finish].
var (
	ErrWrongClient   = errors.New("GitHub refuses the client id or the client secret")
	ErrWrongCallback = errors.New("the App lacks this callback URL")
	ErrWrongCode     = errors.New("the code is wrong, used or expired")
)

var signInRefusals = map[string]error{
	"incorrect_client_credentials": ErrWrongClient, "redirect_uri_mismatch": ErrWrongCallback, "bad_verification_code": ErrWrongCode,
}

// Finish trades the code that a person has brought back for their name and a token.
func (s *SignIn) Finish(ctx context.Context, code, verifier string) (Person, error) {
	token, err := s.config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, newClient(s.app.network)), code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && signInRefusals[refusal.ErrorCode] != nil {
		return Person{}, signInRefusals[refusal.ErrorCode]
	} else if ok && refusal.Response.StatusCode == http.StatusNotFound {
		return Person{}, ErrWrongClient // GitHub knows no such id.
	} else if err != nil {
		return Person{}, err
	}
	user, _, err := s.as(token.AccessToken).Users.Get(ctx, "")
	return Person{Login: user.GetLogin(), Token: token.AccessToken}, err
}

// End makes a person's token worthless.
func (s *SignIn) End(ctx context.Context, p Person) error {
	client := &github.BasicAuthTransport{Username: s.config.ClientID, Password: s.config.ClientSecret, Transport: s.app.network}
	_, err := s.app.rest(newClient(client)).Authorizations.Revoke(ctx, s.config.ClientID, p.Token)
	return unlessGone(err)
}

// Access is what a person may do in the App's repositories.
type Access struct {
	Writes   []workflow.Repo // where they are a writer
	Requests int             // how many it took to find that out
	Teams    []string        // theirs, each as ORG/SLUG
}

// Access asks with the person's own token, so it takes nothing from the App's rate limits.
// Its error is [Unauthorized] once that token has expired or was revoked.
func (s *SignIn) Access(ctx context.Context, p Person) (access Access, err error) {
	type repository struct {
		ID          int64
		Name        string
		Owner       struct{ Login string }
		Permissions struct{ Push bool }
	}
	type listing struct {
		Installations []Installed
		Repositories  []repository
	}
	read := func(path string, page github.ListOptions) (listing, *github.Response, error) {
		access.Requests++
		return send[listing](ctx, s.as(p.Token), http.MethodGet, fmt.Sprintf("%s?per_page=%d&page=%d", path, page.PerPage, max(page.Page, 1)), nil)
	}
	installations, err := pages(func(page github.ListOptions) ([]Installed, *github.Response, error) {
		list, response, err := read("user/installations", page)
		return list.Installations, response, err
	})
	if err != nil {
		return Access{}, err
	}
	for _, on := range installations {
		repos, err := pages(func(page github.ListOptions) ([]repository, *github.Response, error) {
			list, response, err := read(fmt.Sprintf("user/installations/%d/repositories", on.ID), page)
			return list.Repositories, response, err
		})
		if unlessRefused(err) != nil { // One that is suspended must not hide the others.
			return Access{}, err
		}
		for _, repo := range repos {
			if repo.Permissions.Push {
				access.Writes = append(access.Writes, workflow.Repo{ID: repo.ID, Installation: on.ID, Owner: repo.Owner.Login, Name: repo.Name})
			}
		}
	}
	access.Teams, err = s.teams(ctx, p)
	return access, unlessRefused(err) // Teams only sort the board.
}

func (s *SignIn) teams(ctx context.Context, p Person) ([]string, error) {
	teams, err := pages(func(page github.ListOptions) ([]*github.Team, *github.Response, error) {
		return s.as(p.Token).Teams.ListUserTeams(ctx, &page)
	})
	return lists.Map(teams, func(t *github.Team) string { return t.GetOrganization().GetLogin() + "/" + t.GetSlug() }), err
}

func (s *SignIn) as(token string) *github.Client {
	return s.app.rest(newClient(s.app.network)).WithAuthToken(token)
}
