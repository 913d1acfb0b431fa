package gh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/google/go-github/v62/github"

	"sluice/lists"
	"sluice/workflow"
)

// Credentials are what GitHub hands over, once, for an App that was made from a manifest.
type Credentials struct {
	ID            int64  `json:"id"`
	Name          string `json:"name"`
	Page          string `json:"html_url"`
	PrivateKey    string `json:"pem"`
	WebhookSecret string `json:"webhook_secret"`
	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret"`
}

// ConvertManifest exchanges the code that ends the manifest flow for the new App's credentials.
func ConvertManifest(ctx context.Context, apiURL, code string) (app Credentials, err error) {
	rest := github.NewClient(newClient(http.DefaultTransport))
	request, err := http.NewRequest(http.MethodPost, apiURL+"/app-manifests/"+url.PathEscape(code)+"/conversions", nil)
	if err == nil {
		request.Header.Set("Accept", "application/vnd.github+json")
		_, err = rest.Do(ctx, request, &app)
	}
	if err == nil && (app.ID == 0 || app.PrivateKey == "" || app.WebhookSecret == "") {
		err = errors.New("the reply lacks the App's id, key or webhook secret")
	}
	return app, err
}

// Grant is what an App asks for, or what one of its installations has accepted.
type Grant struct {
	Page        string            `json:"html_url"`
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
}

// Installed is the App on one account.
type Installed struct {
	Grant
	ID      int64 `json:"id"`
	Account struct {
		Login string `json:"login"`
		Type  string `json:"type"`
	} `json:"account"`
	SuspendedAt string `json:"suspended_at"`
}

// Registration is the App as it is registered now.
func (a *App) Registration(ctx context.Context) (Grant, error) {
	grant, _, err := readAsApp[Grant](ctx, a, "app")
	return grant, err
}

// Accounts lists where the App is installed.
func (a *App) Accounts(ctx context.Context) ([]Installed, error) {
	return pages(func(page github.ListOptions) ([]Installed, *github.Response, error) {
		return readAsApp[[]Installed](ctx, a, fmt.Sprintf("app/installations?per_page=%d&page=%d", page.PerPage, max(page.Page, 1)))
	})
}

// SomeRepos lists the first repositories of an installation, and says how many it has.
func (a *App) SomeRepos(ctx context.Context, installation int64, most int) (repos []workflow.Repo, total int, err error) {
	list, _, err := a.listRepos(ctx, installation, github.ListOptions{PerPage: most})
	return reposOf(installation, list.Repositories), list.Total, err
}

// Repos lists every repository of an installation that is not archived.
func (a *App) Repos(ctx context.Context, installation int64) ([]workflow.Repo, error) {
	listed, err := pages(func(page github.ListOptions) ([]listedRepo, *github.Response, error) {
		list, response, err := a.listRepos(ctx, installation, page)
		return list.Repositories, response, err
	})
	return reposOf(installation, lists.Keep(listed, func(repo listedRepo) bool { return !repo.Archived })), err
}

// repoList stands in for go-github's type, which fails on a repository with a multi-select custom property.
type repoList struct {
	Total        int `json:"total_count"`
	Repositories []listedRepo
}

type listedRepo struct {
	ID            int64
	Name          string
	Owner         struct{ Login string }
	DefaultBranch string `json:"default_branch"`
	Archived      bool
}

func (a *App) listRepos(ctx context.Context, installation int64, page github.ListOptions) (list repoList, response *github.Response, err error) {
	rest := a.rest(a.installation(installation).client)
	request, err := rest.NewRequest(http.MethodGet, fmt.Sprintf("installation/repositories?per_page=%d&page=%d", page.PerPage, max(page.Page, 1)), nil)
	if err == nil {
		response, err = rest.Do(ctx, request, &list)
	}
	return list, response, err
}

func reposOf(installation int64, listed []listedRepo) []workflow.Repo {
	return lists.Map(listed, func(repo listedRepo) workflow.Repo {
		return workflow.Repo{ID: repo.ID, Installation: installation, Owner: repo.Owner.Login, Name: repo.Name, DefaultBranch: repo.DefaultBranch}
	})
}

// HookConfig is where and how GitHub sends the App's events.
type HookConfig struct {
	URL string `json:"url"`
}

// HookConfig reads the App's webhook settings. Its error is [Gone] if the webhook is not active.
func (a *App) HookConfig(ctx context.Context) (HookConfig, error) {
	config, _, err := readAsApp[HookConfig](ctx, a, "app/hook/config")
	return config, err
}

// HookAttempt is one of GitHub's attempts to deliver an event.
type HookAttempt struct {
	ID      int64  `json:"id"`
	Status  string `json:"status"`
	Code    int    `json:"status_code"`
	Request struct {
		Payload map[string]json.RawMessage `json:"payload"`
	} `json:"request"`
}

// LatestAttempt is the newest entry of the delivery log, with its payload. It is nil if there is none.
func (a *App) LatestAttempt(ctx context.Context) (*HookAttempt, error) {
	list, _, err := readAsApp[[]HookAttempt](ctx, a, "app/hook/deliveries?per_page=1")
	if err != nil || len(list) == 0 {
		return nil, err
	}
	attempt, _, err := readAsApp[*HookAttempt](ctx, a, fmt.Sprint("app/hook/deliveries/", list[0].ID))
	return attempt, err
}
