package app_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
	"sluice/standin"
)

func TestAnOperatorSeesHealthMetricsAndStructuredLogs(t *testing.T) {
	operator := rig.FreeAddress(t)
	w := rig.Start(t, rig.Options{Env: []string{
		"SLUICE_LOG_FORMAT=json", "SLUICE_METRICS_LISTEN=" + operator, "SLUICE_PUBLIC_URL=https://sluice.example",
	}})
	w.SetFaults(standin.Faults{RateLimits: true})
	pull := w.Delivery(w.Open("Costly", "@spend 1200 0.25\n@fail no luck", "sluice"))
	w.AwaitCheck(pull, "On hold: agent-failed")
	_, held := rig.FetchPage(t, "http://"+operator+"/metrics")
	expect.Has(t, "the metrics during the hold", held, `sluice_runs_live{phase="needs you"} 1`, `sluice_runs_live{phase="working"} 0`, "sluice_people_awaited 1")
	w.Command(pull, "/cancel")

	for _, path := range []string{"/healthz", "/readyz"} {
		status, _ := rig.FetchPage(t, "http://"+w.Address+path)
		expect.Equal(t, path, status, http.StatusOK)
	}
	status, _ := rig.FetchPage(t, "http://"+w.Address+"/metrics")
	expect.Equal(t, "metrics at the public address", status, http.StatusNotFound)
	_, metrics := rig.FetchPage(t, "http://"+operator+"/metrics")
	expect.Has(t, "the metrics", metrics, `sluice_webhooks_total{status="202"}`, `sluice_holds_total{reason="agent-failed"} 1`,
		"sluice_cost_usd_total 0.25", `sluice_queue_oldest_seconds{lane="events"}`, `sluice_workers_busy{lane="agent"} 0`,
		"sluice_workers 8", "sluice_github_requests_remaining{")
	expect.Has(t, "the metrics, beside the manual's", metrics, regexp.MustCompile(`\bsluice_[a-z][a-z_]+`).FindAllString(manual.Text(t, "docs/operating.md"), -1)...)

	w.App.Await(`"state":"cancelled"`)
	for line := range strings.Lines(w.App.Output()) {
		if entry := gjson.Parse(line); !gjson.Valid(line) {
			t.Errorf("a line of the log is not JSON: %s", line)
		} else if entry.Get("state").Str == "cancelled" {
			expect.Equal(t, "its run and task", entry.Get("[run,task]").Raw, `["1",1]`)
			expect.Equal(t, "the length of its delivery id", len(entry.Get("delivery").Str), 36)
		}
	}
}

func TestLogsNeedTheirLinkAndLogsAndSessionsExpireOnlyAfterTheirRun(t *testing.T) {
	w := rig.Start(t, rig.Options{Env: []string{"SLUICE_KEEP_LOGS=1ms"}})
	live, ended := w.Open("Live", "@sh echo '<b>first</b>' | tee a", "sluice"), w.Submit(w.Attaching("echo second | tee b /tmp/b", "b"))
	liveCheck, endedCheck := w.Check(w.Delivered(live)), w.Check(w.Delivered(ended))
	expect.Has(t, "the check's text", endedCheck.Text, "second")

	_, page := rig.FetchPage(t, liveCheck.LogURL)
	expect.Has(t, "the page", page, `<details class="Tool">`, "&lt;b&gt;first")
	expect.Lacks(t, "the page", page, "<b>first")
	signature := liveCheck.LogURL[strings.LastIndex(liveCheck.LogURL, "/"):]
	for _, forged := range []string{
		strings.TrimSuffix(liveCheck.LogURL, signature), liveCheck.LogURL + "0",
		endedCheck.LogURL[:strings.LastIndex(endedCheck.LogURL, "/")] + signature,
	} {
		if status, page := rig.FetchPage(t, forged); status < http.StatusBadRequest || strings.Contains(page, "echo") {
			t.Errorf("%s gives %d:\n%s", forged, status, page)
		}
	}

	hasSession := func(issue int) bool {
		return len(expect.Must[[]string](t)(filepath.Glob(fmt.Sprintf("%s/data/blobs/sessions/*/%d/*", w.Dir, issue)))) > 0
	}
	expect.Equal(t, "whether the run has a session before its end", hasSession(ended), true)
	evidence := w.AttachmentLink(w.Delivery(ended), "b")
	file := w.AttachedFiles(evidence)[0]
	_, page = rig.FetchPage(t, file)
	expect.Equal(t, "the attachment", page, "second\n")
	w.Merge(w.Delivery(ended), "merge")
	rig.Eventually(t, "the ended run's session to be deleted", func() bool { return !hasSession(ended) })
	rig.Eventually(t, "the ended run's log to expire", func() bool { return !strings.Contains(w.Log(endedCheck), "second") })
	rig.Eventually(t, "its attachment to expire", func() bool { status, _ := rig.FetchPage(t, file); return status == http.StatusNotFound })
	_, page = rig.FetchPage(t, evidence)
	expect.Has(t, "its page", page, "The attachments have expired")
	expect.Has(t, "the live run's log", w.Log(liveCheck), "first")
	expect.Equal(t, "whether the live run has its session", hasSession(live), true)
}

func TestTheServerWaitsForGitHubAndThenLabelsEachRepositoryOnce(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	var down atomic.Bool
	down.Store(true)
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if down.Load() {
			reply.WriteHeader(http.StatusBadGateway)
		} else {
			w.GitHub.ServeHTTP(reply, r)
		}
	}))
	t.Cleanup(proxy.Close)
	says := func(path string, want int, words string) {
		t.Helper()
		rig.Eventually(t, path+" to say "+words, func() bool {
			status, page := rig.FetchPage(t, "http://"+w.Address+path)
			return status == want && strings.Contains(page, words)
		})
	}

	w.Launch("SLUICE_GITHUB_API_URL="+proxy.URL+"/api/v3", "SLUICE_SWEEP_EVERY=200ms").Await("waiting for GitHub")
	expect.Has(t, "the log", w.App.Output(), "502")
	expect.Lacks(t, "the log", w.App.Output(), "private key")
	says("/healthz", http.StatusOK, "ok")
	says("/readyz", http.StatusServiceUnavailable, "waits for GitHub")
	down.Store(false)
	w.App.Await("Sluice is ready")
	expect.Equal(t, "the label's colour", w.Get("/labels/sluice").Get("color").Str, "8250df")
	says("/metrics", http.StatusOK, "sluice_github_reachable 1")

	w.Do(http.MethodDelete, "/labels/sluice", nil)
	w.PublicRepo("later", nil)
	rig.Eventually(t, "the later repository's label", func() bool { return w.CountCalls("POST", "/later/labels") == 1 })
	expect.Equal(t, "the labels made in the first repository", w.CountCalls("POST", "/calc/labels"), 1)

	down.Store(true)
	says("/metrics", http.StatusOK, "sluice_github_reachable 0")
}
