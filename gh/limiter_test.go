package gh_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"sluice/gh"
	"sluice/queue"
	"sluice/queue/queuetest"
	"sluice/workflow"
)

// connect signs in to a GitHub with one route, and with any number of installations, which the stand-in lacks.
func connect(t *testing.T, pattern string, handle http.HandlerFunc) *gh.App {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /app", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"slug": "sluice"}`) })
	routes.HandleFunc("POST /app/installations/{id}/access_tokens", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		fmt.Fprintf(w, `{"token": "%d", "expires_at": %q}`, id, time.Now().Add(time.Hour).Format(time.RFC3339))
	})
	routes.HandleFunc(pattern, handle)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	app, err := gh.Connect(t.Context(), gh.Options{AppID: 1, APIURL: server.URL,
		PrivateKey: pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})})
	if err != nil {
		t.Fatal(err)
	}
	return app
}

func TestALimitedInstallationStarvesNoOther(t *testing.T) {
	var refused atomic.Int64
	app := connect(t, "GET /repos/demo/calc", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "token 1" {
			refused.Add(1)
			w.Header().Set("X-Ratelimit-Remaining", "0")
			w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
			http.Error(w, `{"message": "API rate limit exceeded"}`, http.StatusForbidden)
		}
	})
	q := queuetest.Open(t)
	var letters []queue.Letter
	for n := range 100 {
		letters = append(letters, queue.Letter{To: queue.Box(fmt.Sprint("limited/", n)), Body: []byte{1}})
	}
	if err := q.Post(t.Context(), append(letters, queue.Letter{To: "free", Body: []byte{2}})...); err != nil {
		t.Fatal(err)
	}

	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	var served queue.Box
	err := q.Serve(ctx, 1, func(ctx context.Context, lease *queue.Lease) error {
		if err := app.Repo(workflow.Repo{Installation: int64(lease.Letters[0][0]), Owner: "demo", Name: "calc"}).Reach(ctx); err != nil {
			return err
		}
		served = lease.Box
		defer stop()
		return lease.Commit(ctx, queue.Change{Ack: 1})
	})
	if err != nil || served != "free" || refused.Load() != 1 {
		t.Errorf("the one worker served %q, after %d refused requests; want the free box after one (%v)", served, refused.Load(), err)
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
	if failed, err := app.FailedDeliveries(t.Context(), time.Time{}); len(failed) != pages {
		t.Errorf("got %d deliveries, want %d (%v)", len(failed), pages, err)
	}
}
