package gh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/google/go-github/v62/github"

	"sluice/workflow"
)

// Credentials are what GitHub hands over, once, for an App that was made from a manifest.
type Credentials struct {
	ID            int64  `json:"id"`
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
	list, _, err := a.rest(a.installation(installation).client).Apps.ListRepos(ctx, &github.ListOptions{PerPage: most})
	if err != nil {
		return nil, 0, err
	}
	for _, repo := range list.Repositories {
		repos = append(repos, workflow.Repo{
			ID: repo.GetID(), Installation: installation, Owner: repo.GetOwner().GetLogin(), Name: repo.GetName(), DefaultBranch: repo.GetDefaultBranch(),
		})
	}
	return repos, list.GetTotalCount(), nil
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
