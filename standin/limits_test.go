package standin_test

import (
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/standin"
)

// The requests are served in process, so that they can run on a simulated clock.
func TestPrimaryLimitRunsOutAndResets(t *testing.T) {
	f := start(t, standin.Options{})
	f.must(f.SetFaults(standin.Faults{RateLimits: true, HourSeconds: 120}))
	if used := f.call(appItself, "GET /app/hook/deliveries", nil, 200).header.Get("X-RateLimit-Used"); used != "" {
		t.Errorf("the JWT used %s of the installation's requests", used)
	}
	synctest.Test(t, func(t *testing.T) {
		ask := func(method, path, body string) answer {
			request, reply := httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer "+f.token(app))
			f.ServeHTTP(reply, request)
			return answer{t, reply.Body.String(), reply.Code, reply.Header()}
		}
		for _, c := range []struct {
			method, path, body, words string
			status                    int
		}{
			{"GET", "/api/v3/repos/demo/calc/labels", "", "API rate limit exceeded", 403},
			{"POST", "/api/graphql", `{"query": "{__typename}"}`, "RATE_LIMITED", 200},
		} {
			began := time.Now()
			for left := 4999; left >= 0; left-- {
				if got := ask(c.method, c.path, c.body); got.status != 200 || got.header.Get("X-RateLimit-Remaining") != strconv.Itoa(left) {
					t.Fatalf("%s with %d left: %d, %v", c.path, left, got.status, got.header)
				}
				time.Sleep(10 * time.Millisecond) // slow enough for the secondary limits
			}
			refused := ask(c.method, c.path, c.body)
			refused.says(c.words)
			reset := began.Add(120 * time.Second)
			if refused.status != c.status || refused.header.Get("X-RateLimit-Reset") != strconv.FormatInt(reset.Unix(), 10) {
				t.Errorf("%s: refused with %d, %v", c.path, refused.status, refused.header)
			}
			time.Sleep(time.Until(reset))
			if left := ask(c.method, c.path, c.body).header.Get("X-RateLimit-Remaining"); left != "4999" {
				t.Errorf("%s: %s left after the reset", c.path, left)
			}
		}
	})
}
