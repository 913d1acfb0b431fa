package standin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"

	"sluice/standin"
)

// receiver is an App that notes the GUID of each webhook that is properly signed.
type receiver struct {
	mu    sync.Mutex
	guids []string
}

func (f *fixture) receive() *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		payload, err := github.ValidatePayload(request, []byte(f.WebhookSecret))
		if err == nil {
			_, err = github.ParseWebHook(github.WebHookType(request), payload)
		}
		if err != nil {
			f.t.Error(err)
		}
		f.FullName() // would never return if the stand-in delivered under its lock
		r.mu.Lock()
		defer r.mu.Unlock()
		r.guids = append(r.guids, github.DeliveryID(request))
	}))
	f.t.Cleanup(server.Close)
	f.SetWebhookURL(server.URL)
	return r
}

func (r *receiver) take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	guids := r.guids
	r.guids = nil
	return guids
}

func (f *fixture) openIssues(count int) (guids []string) {
	for range count {
		f.call("writer", "POST ~/issues", object{"title": "x"}, 201)
	}
	for _, hook := range f.drain() {
		guids = append(guids, hook.GUID)
	}
	return guids
}

func TestAppAuthentication(t *testing.T) {
	f := start(t, standin.Options{})
	f.call(appItself, "GET /app", nil, 200).has("slug", standin.AppSlug)
	f.call(appItself, "GET /app/installations", nil, 200).has("0.id", strconv.FormatInt(f.InstallationID, 10))
	f.call(appItself, "GET ~/installation", nil, 200)
	f.call(app, "GET /installation/repositories", nil, 200).has("repositories.0.full_name", standin.Repo)
	f.call(appItself, "GET ~/issues", nil, 401)
	for _, token := range []string{app, "admin", f.jwt(1, time.Minute), f.jwt(f.AppID, time.Hour), f.jwt(f.AppID, -time.Second), f.token(appItself) + "x"} {
		f.call(token, "GET /app", nil, 401)
	}

	mint := fmt.Sprintf("POST /app/installations/%d/access_tokens", f.InstallationID)
	for _, permissions := range []object{{"statuses": "write"}, {"contents": "all"}} {
		f.call(appItself, mint, object{"permissions": permissions}, 422)
	}
	f.renewToken(object{"permissions": object{"contents": "read"}})
	f.call(app, "POST ~/issues", object{"title": "x"}, 403)
	f.git("branch", "work")
	f.refusesPush("denied", app, "work")

	f.must(f.SetFaults(standin.Faults{TokenSeconds: 0.01}))
	f.renewToken(nil)
	for deadline := time.Now().Add(time.Minute); f.send(app, "GET ~", nil).status != 401; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the token never expired")
		}
	}
	f.refusesPush("Authentication failed", app, "work")
}

func TestUsualClientsWork(t *testing.T) {
	f := start(t, standin.Options{})
	f.receive()
	transport, err := ghinstallation.New(http.DefaultTransport, f.AppID, f.InstallationID, f.PrivateKey)
	f.must(err)
	transport.BaseURL = f.APIURL
	client, err := github.NewClient(&http.Client{Transport: transport}).WithEnterpriseURLs(f.URL, f.URL)
	f.must(err)
	f.propose("work", "main")
	pull, _, err := client.PullRequests.Get(t.Context(), "demo", "calc", 1)
	f.must(err)
	if pull.GetHead().GetRef() != "work" {
		t.Errorf("head is %v", pull.GetHead())
	}
	f.call("writer", "GET /_standin/calls", nil, 403)
	f.call("admin", "GET /_standin/calls", nil, 200).has("#.status", "[201,201,201,200]", "3.method", "GET", "3.path", "/repos/demo/calc/pulls/1")
}

func TestWebhookFaults(t *testing.T) {
	f := start(t, standin.Options{})
	r := f.receive()
	f.call(appItself, "GET /app/hook/config", nil, 200).has("content_type", "json")
	if sent := f.openIssues(3); !slices.Equal(r.take(), sent) {
		t.Error("webhooks did not come once each, in order")
	}
	f.call("admin", "PUT /_standin/faults", object{"duplicateWebhooks": true, "shuffleWebhooks": true}, 200)
	sent, got := f.openIssues(10), r.take()
	if slices.Equal(slices.Compact(slices.Clone(got)), sent) {
		t.Error("webhooks came in order")
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(slices.Repeat(sent, 2)))) {
		t.Errorf("got %v, want each of %v twice", got, sent)
	}

	f.call("admin", "PUT /_standin/faults", object{"dropWebhooks": true}, 200)
	dropped := f.openIssues(1)
	log := f.call(appItself, "GET /app/hook/deliveries?per_page=20", nil, 200).has("0.guid", dropped[0], "0.status_code", "502", "1.status", "OK")
	at := "/app/hook/deliveries/" + log.text("0.id")
	f.call(appItself, "GET "+at, nil, 200).has("request.payload.issue.number", "14", "request.headers.X-GitHub-Event", "issues")
	f.call("admin", "PUT /_standin/faults", object{}, 200)
	f.call(appItself, "POST "+at+"/attempts", nil, 202)
	f.heard()
	if got := r.take(); !slices.Equal(got, dropped) {
		t.Errorf("got %v, want only the redelivery of %v", got, dropped)
	}
	f.next(appItself, log).has("#", "4")
	f.call(appItself, "GET /app/hook/deliveries", nil, 200).has("0.redelivery", "true")
}

func TestRateLimitsAndOutages(t *testing.T) {
	f := start(t, standin.Options{})
	f.openIssues(1)
	react := func(actor string) answer {
		return f.send(actor, "POST ~/issues/1/reactions", object{"content": "eyes"})
	}
	if limit := react(app).header.Get("X-RateLimit-Limit"); limit != "" {
		t.Errorf("a limit of %s shows before limits are on", limit)
	}
	f.call("admin", "PUT /_standin/faults", object{"rateLimit": true}, 422).says("rateLimit")
	f.call("admin", "PUT /_standin/faults", object{"errorRate": 2}, 422)
	f.call("admin", "PUT /_standin/faults", object{"rateLimits": true, "hourSeconds": 36000, "latencyMs": 1}, 200)
	for range 80 {
		react(app).has("content", "eyes")
	}
	refused := react(app)
	refused.says("secondary rate limit")
	if refused.status != 403 || refused.header.Get("Retry-After") == "" || refused.header.Get("X-RateLimit-Remaining") != "4920" {
		t.Errorf("the 81st write got %d with %v", refused.status, refused.header)
	}
	f.call(app, "GET ~", nil, 200)
	react("writer").has("content", "eyes")

	const tries = 40
	f.call("admin", "PUT /_standin/faults", object{"errorRate": 1}, 200)
	for range tries {
		f.call(app, "POST ~/issues/1/comments", object{"body": "x"}, 502)
	}
	if made, _ := strconv.Atoi(f.get("~/issues/1").text("comments")); made == 0 || made == tries {
		t.Errorf("%d of %d failed requests took effect, want some", made, tries)
	}
	f.git("branch", "work")
	f.refusesPush("502", app, "work")
}

func TestOtherPathsGoToThePages(t *testing.T) {
	f := start(t, standin.Options{Pages: func(s *standin.Server) http.Handler {
		return http.RedirectHandler(s.URL+"/sign-in", http.StatusFound)
	}})
	if to := f.call(anonymous, "GET "+f.URL+"/demo/calc/pull/1", nil, 302).header.Get("Location"); !strings.HasSuffix(to, "/sign-in") {
		t.Errorf("went to %q", to)
	}
}
