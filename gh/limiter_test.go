package gh_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/standin"
	"sluice/workflow"
)

var (
	appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })
	calc   = workflow.Repo{Installation: 1, Owner: "demo", Name: "calc"}
)

// connect signs in to a GitHub with one route, and with any number of installations, which the stand-in lacks.
func connect(t *testing.T, pattern string, handle http.HandlerFunc) *gh.App {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /app", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"slug": "sluice"}`) })
	routes.HandleFunc("POST /app/installations/{id}/access_tokens", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		fmt.Fprintf(w, `{"token": "%d", "expires_at": %q}`, id, time.Now().Add(time.Hour).Format(time.RFC3339))
	})
	routes.HandleFunc("GET /installation/repositories", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc(pattern, handle)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	key, err := appKey()
	if err != nil {
		t.Fatal(err)
	}
	app, err := gh.Connect(t.Context(), gh.Options{AppID: 1, WebURL: "https://github.test", APIURL: server.URL, GraphQLURL: server.URL + "/graphql",
		PrivateKey: pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})})
	if err != nil {
		t.Fatal(err)
	}
	return app
}

func TestALimitedInstallationHoldsUpNoOther(t *testing.T) {
	var refused atomic.Int64
	app := connect(t, "GET /repos/demo/calc", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "token 1" {
			refused.Add(1)
			w.Header().Set("X-Ratelimit-Remaining", "0")
			w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
			http.Error(w, `{"message": "API rate limit exceeded"}`, http.StatusForbidden)
		}
	})
	for range 100 {
		var wait interface{ RetryAfter() time.Duration }
		if err := app.Repo(calc).Reach(t.Context()); !errors.As(err, &wait) || wait.RetryAfter().Round(time.Hour) != time.Hour {
			t.Fatalf("got %v; want a wait of an hour", err)
		}
	}
	err := app.Repo(workflow.Repo{Installation: 2, Owner: "demo", Name: "calc"}).Reach(t.Context())
	if err != nil || refused.Load() != 1 {
		t.Errorf("the other installation got %v, after %d refused requests; want no error after one", err, refused.Load())
	}
}

func TestALongDeliveryLogIsReadThroughServerErrors(t *testing.T) {
	const pages = 5
	var requests atomic.Int64
	app := connect(t, "GET /app/hook/deliveries", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("cursor"))
		if requests.Add(1)%2 == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		} else if page+1 < pages {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?cursor=%d>; rel="next"`, r.Host, r.URL.Path, page+1))
		}
		fmt.Fprintf(w, `[{"id": %d}]`, page)
	})
	if failed, err := app.FailedDeliveries(t.Context(), time.Time{}, gh.Filtered); len(failed) != pages {
		t.Errorf("got %d deliveries, want %d (%v)", len(failed), pages, err)
	}
}

func TestAReadIsRepeatedOnlyAFewTimesAndNotPastItsContext(t *testing.T) {
	var requests atomic.Int64
	client := connect(t, "/", func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	}).Repo(calc)
	if err := client.Reach(t.Context()); err == nil || gh.Reason(err) != "502 Bad Gateway" || requests.Swap(0) != 6 {
		t.Errorf("got %v; want GitHub's own failure after 6 requests", err)
	}
	if err := client.DeleteComment(t.Context(), 1); err == nil || requests.Swap(0) != 1 {
		t.Errorf("got %v; want a write to fail after one request", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{PutIdleConn: func(error) { cancel() }})
	if err := client.Reach(ctx); !errors.Is(err, context.Canceled) || requests.Load() != 1 {
		t.Errorf("got %v after %d requests; want the cancellation after one", err, requests.Load())
	}
}

func TestAGraphQLLimitStopsOnlyGraphQL(t *testing.T) {
	const secondary = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
	for name, limit := range map[string]struct {
		status                 int
		remaining, after, body string
		wait                   string
	}{
		"spent":         {200, "0", "", `{"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded for installation ID 1."}]}`, "30m1s"},
		"already spent": {200, "0", "", `{"errors": [{"type": "RATE_LIMIT", "message": "API rate limit already exceeded for installation ID 1."}]}`, "30m1s"},
		"secondary":     {200, "9", "90", `{"data": null, "errors": [{"message": "` + secondary + `"}]}`, "1m30s"},
		"forbidden":     {403, "9", "", `{"message": "` + secondary + `"}`, "1m0s"},
		"content":       {200, "9", "", `{"data": null, "errors": [{"type": "UNPROCESSABLE", "message": "was submitted too quickly"}]}`, "1m0s"},
	} {
		t.Run(name, func(t *testing.T) {
			var queries atomic.Int64
			app := connect(t, "/", func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/graphql" {
					fmt.Fprint(w, `{}`)
					return
				}
				queries.Add(1)
				now := time.Now()
				w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
				w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(now.Add(30*time.Minute).Unix()))
				w.Header().Set("X-Ratelimit-Remaining", limit.remaining)
				w.Header().Set("Retry-After", limit.after)
				w.WriteHeader(limit.status)
				fmt.Fprint(w, limit.body)
			})
			client := app.Repo(calc)
			edited, _, err := client.LastEdit(t.Context(), "IC_1")
			if edited || !errors.Is(err, gh.ErrWait) || gh.Refused(err) || !strings.HasSuffix(err.Error(), limit.wait) {
				t.Errorf("got edited: %t and %v; want a wait of %s", edited, err, limit.wait)
			}
			var wait interface{ RetryAfter() time.Duration }
			if !errors.As(err, &wait) || wait.RetryAfter().String() != limit.wait {
				t.Errorf("%v does not ask for a retry after %s", err, limit.wait)
			}
			if err := client.ThumbsUp(t.Context(), "IC_1"); !errors.Is(err, gh.ErrWait) || queries.Load() != 1 {
				t.Errorf("during the wait, got %v and %d requests in all; want no second one", err, queries.Load())
			}
			if budgets := app.Budgets(); len(budgets) != 0 {
				t.Errorf("REST's budget was taken from GraphQL's: %v", budgets)
			}
			_, err = client.Head(t.Context(), "graphql")
			if err := errors.Join(err, client.DeleteComment(t.Context(), 1)); err != nil {
				t.Errorf("REST is held up too: %v", err)
			}
		})
	}
}

// A missed command is ignored for good if its comment counts as edited.
func TestOnlyARefusalMakesACommentCountAsEdited(t *testing.T) {
	for body, refusal := range map[string]bool{
		`{"data": {"node": null}, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve to a node"}]}`: true,
		`{"errors": [{"message": "Something went wrong while executing your query."}]}`:                         false,
		`{"errors": [{"message": "Timeout on validation of query"}]}`:                                           false,
		`{"errors": [{"type": "SERVICE_UNAVAILABLE", "message": "Try again later."}]}`:                          false,
		`<html>A proxy's page</html>`: false,
	} {
		app := connect(t, "POST /graphql", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		if edited, _, err := app.Repo(calc).LastEdit(t.Context(), "IC_1"); edited != refusal || (err == nil) != refusal || gh.Refused(err) {
			t.Errorf("%s gave edited: %t and %v", body, edited, err)
		}
	}
}

func TestABranchsNameIsNoSuspension(t *testing.T) {
	app := connect(t, "POST /repos/demo/calc/pulls", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"message": "Validation Failed", "errors": [{"message": "No commits between main and sluice/1/t1-list-suspended-users"}]}`,
			http.StatusUnprocessableEntity)
	})
	if _, err := app.Repo(calc).OpenPull(t.Context(), view.Pull{}); !errors.Is(err, gh.ErrNothingToPull) {
		t.Errorf("got %v, want %v", err, gh.ErrNothingToPull)
	}
}

func TestTheAppsOwnLimitIsNoSuspension(t *testing.T) {
	hub, err := standin.Start(standin.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer hub.Close()
	app, err := gh.Connect(t.Context(), gh.Options{AppID: hub.AppID, PrivateKey: hub.PrivateKey, APIURL: hub.APIURL})
	if err = errors.Join(err, hub.SetFaults(standin.Faults{AppLimitReached: true})); err != nil {
		t.Fatal(err)
	}
	_, err = app.Repo(calc).Token(t.Context())
	var wait interface{ RetryAfter() time.Duration }
	if !errors.As(err, &wait) || wait.RetryAfter().Round(time.Hour) != time.Hour || !strings.Contains(err.Error(), "rate limit") {
		t.Errorf("got %v", err)
	}
}
