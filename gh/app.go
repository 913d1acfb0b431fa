// Package gh talks to GitHub as an App: tokens, REST, GraphQL and rate limits.
package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"
	"github.com/shurcooL/githubv4"

	"sluice/workflow"
)

// Options say which App this is, and where its GitHub is. No URL ends in a slash.
type Options struct {
	AppID                      int64
	PrivateKey                 []byte
	WebURL, APIURL, GraphQLURL string
}

// App is the GitHub App. It is safe for concurrent use.
type App struct {
	// Bot is the login under which the App acts, such as "sluice[bot]".
	Bot string

	options Options
	api     *url.URL
	clock   clock
	contact contact
	network http.RoundTripper
	signer  *ghinstallation.AppsTransport
	own     *http.Client // It acts as the App itself, not as an installation.

	botEmail atomic.Pointer[string]

	mu            sync.Mutex
	installations map[int64]*installation
	labels        sync.Map // It holds the labels known to exist, which saves a request at each change of phase.
}

// installation has its own tokens and its own rate limits.
type installation struct {
	tokens     *tokens
	client     *http.Client
	limits     *limiter
	graphQL    *githubv4.Client
	rawGraphQL *http.Client
}

// Connect checks the App's credentials with GitHub and learns its name.
func Connect(ctx context.Context, o Options) (*App, error) {
	api, err := url.Parse(o.APIURL + "/")
	if err != nil {
		return nil, fmt.Errorf("GitHub's API address: %w", err)
	}
	a := &App{options: o, api: api, installations: map[int64]*installation{}}
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.MaxIdleConnsPerHost = 32
	a.network = a.contact.watch(a.clock.watch(pool))
	if a.signer, err = ghinstallation.NewAppsTransport(a.network, o.AppID, o.PrivateKey); err != nil {
		return nil, fmt.Errorf("the App's private key: %w", err)
	}
	a.signer.BaseURL = o.APIURL
	a.own = newClient(&limiter{next: a.signer})
	self, _, err := a.rest(a.own).Apps.Get(ctx, "")
	if err != nil {
		return nil, err
	}
	if self.GetSlug() == "" {
		return nil, errors.New("the reply names no App")
	}
	a.Bot = self.GetSlug() + "[bot]"
	return a, nil
}

// Now is the time by GitHub's clock, which decides who could have seen what.
func (a *App) Now() time.Time { return a.clock.now() }

// Repo returns a client for one repository. It is cheap and calls nothing.
func (a *App) Repo(repo workflow.Repo) *Client {
	in := a.installation(repo.Installation)
	return &Client{app: a, repo: repo, installation: in, rest: a.rest(in.client)}
}

func (a *App) installation(id int64) *installation {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.installations[id] == nil {
		tokens := &tokens{app: a, installation: id}
		limits := &limiter{next: tokens}
		rawGraphQL := newClient(graphQLErrors(limits))
		graphQL := githubv4.NewEnterpriseClient(a.options.GraphQLURL, rawGraphQL)
		a.installations[id] = &installation{tokens, newClient(classifyForbidden(limits)), limits, graphQL, rawGraphQL}
	}
	return a.installations[id]
}

// rest makes a new go-github client each time, because one that has seen a rate limit would
// refuse every request for up to an hour. Only the limiter decides how long to wait.
func (a *App) rest(client *http.Client) *github.Client {
	rest := github.NewClient(client)
	rest.BaseURL = a.api
	return rest
}

// Client makes requests about one repository.
type Client struct {
	app          *App
	repo         workflow.Repo
	installation *installation
	rest         *github.Client
}

// WebURL is the repository's page.
func (c *Client) WebURL() string {
	return c.app.options.WebURL + "/" + c.repo.FullName()
}

// CloneURL is where git finds the repository.
func (c *Client) CloneURL() string { return c.WebURL() + ".git" }

// Token returns a token for git that GitHub knows already, and that is not about to expire.
func (c *Client) Token(ctx context.Context) (string, error) {
	token, err := c.installation.tokens.current(ctx)
	if err != nil {
		return "", tokenError(err)
	}
	return token.value, token.await(ctx, c.app.options.APIURL+"/repos/"+c.repo.FullName())
}

// Now is the time by GitHub's clock.
func (c *Client) Now() time.Time { return c.app.Now() }
