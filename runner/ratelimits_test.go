package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

// rateLimit is one of GitHub's limits, and how to use it up.
type rateLimit struct {
	name, method string
	hour         time.Duration // the shortest to try
	perMinute    bool
	// reached tells this limit's refusal from that of the others which the method can meet.
	reached func(http.Header) bool
}

var rateLimits = []rateLimit{
	{"requests an hour", http.MethodGet, 4 * time.Second, false, func(h http.Header) bool { return h.Get("X-Ratelimit-Remaining") == "0" }},
	{"points a minute", http.MethodGet, 2 * time.Minute, true, func(h http.Header) bool { return h.Get("Retry-After") != "" }},
	{"content a minute", http.MethodDelete, 2 * time.Minute, true, func(h http.Header) bool { return h.Get("Retry-After") != "" }},
	{"content an hour", http.MethodDelete, 4 * time.Second, false, func(h http.Header) bool {
		return h.Get("Retry-After") == "" && h.Get("X-Ratelimit-Remaining") != "0"
	}},
}

// nowhere is what the neighbour asks for. Sluice never does, so the calls can be told apart.
const nowhere = "/issues/comments/1"

// useUp starts every limit afresh and has a neighbour, with a token of the same installation, use
// one up. It reports whether the machine was quick enough for that.
func (l rateLimit) useUp(w *rig.World, hour time.Duration) bool {
	request := httptest.NewRequest(l.method, w.GitHub.APIURL+"/repos/"+standin.Repo+nowhere, nil)
	request.Header.Set("Authorization", "Bearer "+w.AsApp().Token())
	knock := func(method string) *httptest.ResponseRecorder {
		reply, request := httptest.NewRecorder(), request.Clone(w.T.Context())
		request.Method = method
		w.GitHub.ServeHTTP(reply, request)
		return reply
	}
	w.SetFaults(standin.Faults{RateLimits: true, HourSeconds: 1e-6})
	knock(http.MethodDelete)
	w.SetFaults(standin.Faults{RateLimits: true, HourSeconds: hour.Seconds()})
	if l.perMinute {
		hour /= 60
	}
	for ends := time.Now().Add(hour); time.Now().Before(ends); {
		if reply := knock(l.method); reply.Code == http.StatusForbidden {
			if l.reached(reply.Header()) || l.reached(knock(l.method).Header()) && !l.perMinute {
				return true
			}
			time.Sleep(hour / 300)
		}
	}
	return false
}

func TestFiftyTasksFinishThroughEachRateLimit(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true})
	text, want := "tasks:\n", []string(nil)
	for id := 1; id <= 50; id++ { // batches of twelve, each behind a task that waits for its cue
		command, after := fmt.Sprint("touch f", id), fmt.Sprint(id-(id-1)%13)
		if id%13 == 1 {
			command, after = rig.OnCue(fmt.Sprint(id/13))+"; "+command, strings.Repeat(fmt.Sprint(id-1), min(1, id-1))
		}
		text += fmt.Sprintf("  - {id: %d, dependencies: [%s], run: %q}\n", id, after, command)
		want = append(want, fmt.Sprint("f", id))
	}
	issue, helps := w.Submit(text), 0
	refusals := func() int {
		return len(slices.DeleteFunc(w.GitHub.Calls(), func(c standin.Call) bool {
			return c.Status != http.StatusForbidden || strings.HasSuffix(c.Path, nowhere)
		}))
	}
	for n, limit := range rateLimits {
		w.Cues.Await(fmt.Sprint(n))
		for hour, given, met := limit.hour, false, false; !met; hour *= 2 {
			if hour > 16*limit.hour {
				t.Fatalf("Sluice never met the limit on %s", limit.name)
			} else if !limit.useUp(w, hour) {
				continue
			}
			before, asked := refusals(), w.Comment(issue, "/help")
			if helps++; !given {
				w.Cues.Give(fmt.Sprint(n))
				given = true
			}
			w.AwaitCommentAfter(issue, asked, "/request-changes", "/arbiter")
			met = refusals() > before
		}
		t.Logf("after the limit on %s, GitHub has refused %d of Sluice's requests", limit.name, refusals())
	}

	slices.Sort(want)
	expect.Equal(t, "the delivery's diff", w.Files(w.Delivered(issue)), want)
	w.AwaitLabel(issue, "ready to merge")
	w.AwaitStatus(issue, "50/50")
	expect.Equal(t, "the comments on the issue", len(w.Said(issue)), 1+helps)
	pulls := w.List("/pulls?state=all")
	expect.Equal(t, "the pull requests", len(pulls), 51)
	for _, pull := range pulls {
		w.AwaitCheck(int(pull.Get("number").Int()), "Accepted")
	}
}
