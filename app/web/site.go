// Package web is the App's HTTP side: the intake of webhooks, signing in, and the pages.
package web

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/gh"
	"sluice/queue"
	"sluice/runner/metrics"
	"sluice/webhooks"
	"sluice/workflow"
)

// WebhookPath is where GitHub sends its webhooks.
const WebhookPath = "/webhooks"

// Site serves the App's addresses, and makes the links to them.
type Site struct {
	URL       string // as people reach it
	Listen    string // the address that the server listens on
	GitHubURL string
	Secret    string // the webhook secret, which also signs links and encrypts cookies
	Bot       string
	Queue     *queue.Queue
	Blobs     *queue.Blobs
	Logs      *queue.Logs
	Metrics   *metrics.Metrics
	Logger    *slog.Logger
	Budgets   Budgets
	SignIn    *gh.SignIn // nil without a client id and secret

	rights rights
}

// Handler returns the routes of the web role.
func (s *Site) Handler() http.Handler {
	// Metrics are the operator's, so they stay off an address that others are meant to reach.
	e := s.operations(loopback(s.address().Host))
	e.HTTPErrorHandler = s.showError
	e.Use(private)
	e.POST(WebhookPath, webhooks.Handler(s.Secret, s.Bot, s.Queue), s.counted)
	e.GET("/static/:name", static)
	e.GET(boardPath, s.board, s.signedIn)
	e.GET(runRoute, s.run, s.signedIn)
	e.GET(runRoute+"/:signature", s.showRun, s.forWriters)
	e.GET(attachmentRoute, s.attachment, s.forWriters)
	e.GET(spendPath, s.spend, s.signedIn)
	e.GET(signInPath, s.beginSignIn)
	e.GET(CallbackPath, s.finishSignIn)
	e.POST(signOutPath, s.signOut)
	e.GET("/logs/:repo/:issue/:run/:task/:signature", s.log, s.forWriters)
	e.GET("/bundles/:repo/:commit/:signature", s.bundle, s.forWriters)
	e.GET("/withheld/*", func(c echo.Context) error {
		return problem{status: http.StatusForbidden, title: "This work holds a secret", text: "Only the operator can get it, from the blob store."}
	})
	return e
}

// Log is the link to a task's log or, for a workflow, to the list of its tasks' logs.
func (s *Site) Log(repoID int64, issue int, subject workflow.Subject) string {
	return s.link(fmt.Sprintf("/logs/%d/%d/%s/%d", repoID, issue, subject.Run, subject.Task))
}

// Bundle is the link to work that could not be pushed.
func (s *Site) Bundle(name string) string { return s.link("/" + name) }

func (s *Site) link(page string) string { return s.URL + page + "/" + s.signature(page) }

// key differs for each purpose, so that no link can ever pass for a cookie or for a webhook's signature.
func (s *Site) key(purpose string) []byte {
	key := sha256.Sum256([]byte("sluice " + purpose + "\x00" + s.Secret))
	return key[:]
}

func (s *Site) signature(page string) string {
	mac := hmac.New(sha256.New, s.key("links"))
	mac.Write([]byte(page))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// signed lets a request through only if its path ends with the signature of the rest.
func (s *Site) signed(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		page, signature := path.Split(c.Request().URL.Path)
		if !hmac.Equal([]byte(signature), []byte(s.signature(strings.TrimSuffix(page, "/")))) {
			return problem{status: http.StatusForbidden, title: "This link is not valid", text: "Follow the one on the check."}
		}
		return next(c)
	}
}

// private keeps answers out of caches and search engines, and their addresses from other sites.
// No browser gets the answer to a webhook, and the intake is quicker without the headers.
func private(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.Request().Method == http.MethodPost && c.Path() == WebhookPath {
			return next(c)
		}
		header := c.Response().Header()
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Robots-Tag", "noindex")
		header.Set(echo.HeaderXContentTypeOptions, "nosniff")
		return next(c)
	}
}

func (s *Site) bundle(c echo.Context) error {
	bundle, err := s.Blobs.Read(c.Request().Context(), strings.TrimPrefix(path.Dir(c.Request().URL.Path), "/"))
	if errors.Is(err, fs.ErrNotExist) {
		return echo.ErrNotFound
	} else if err != nil {
		return err
	}
	defer bundle.Close()
	c.Response().Header().Set(echo.HeaderContentDisposition, `attachment; filename="work.bundle"`)
	return c.Stream(http.StatusOK, echo.MIMEOctetStream, bundle)
}

// Serve serves until ctx ends, and gives the requests that are under way a moment more.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// GitHub waits 30 seconds for an answer at the very most.
	pages := &http.Server{Handler: handler, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- pages.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if pages.Shutdown(grace) != nil {
		return pages.Close()
	}
	return nil
}
