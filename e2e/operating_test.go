package e2e

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"sluice/rig"
	"sluice/rig/manual"
	"sluice/standin"
)

func fetchPage(t *testing.T, address string) (int, string) {
	t.Helper()
	reply, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply.StatusCode, string(body)
}

func TestAnOperatorSeesHealthMetricsAndStructuredLogs(t *testing.T) {
	operator := rig.FreeAddress(t)
	w := start(t, rig.Options{Env: []string{
		"SLUICE_LOG_FORMAT=json", "SLUICE_METRICS_LISTEN=" + operator, "SLUICE_PUBLIC_URL=https://sluice.example",
	}})
	w.SetFaults(standin.Faults{RateLimits: true})
	pull := w.Delivery(w.Open("Costly", "@spend 1200 0.25\n@fail no luck", "sluice"))
	w.AwaitCheck(pull, "On hold: agent-failed")
	w.Command(pull, "/cancel")

	for _, path := range []string{"/healthz", "/readyz"} {
		status, _ := fetchPage(t, "http://"+w.Address+path)
		equal(t, path, status, http.StatusOK)
	}
	status, _ := fetchPage(t, "http://"+w.Address+"/metrics")
	equal(t, "metrics at the public address", status, http.StatusNotFound)
	_, metrics := fetchPage(t, "http://"+operator+"/metrics")
	has(t, "the metrics", metrics, `sluice_webhooks_total{status="202"}`, `sluice_holds_total{reason="agent-failed"} 1`,
		"sluice_cost_usd_total 0.25", `sluice_queue_oldest_seconds{lane="events"}`, `sluice_workers_busy{lane="agent"} 0`,
		"sluice_workers 8", "sluice_github_requests_remaining{")
	has(t, "the metrics, beside the manual's", metrics, regexp.MustCompile(`\bsluice_[a-z][a-z_]+`).FindAllString(manual.Text(t, "docs/operating.md"), -1)...)

	w.App.Await(`"state":"cancelled"`)
	for line := range strings.Lines(w.App.Output()) {
		if entry := gjson.Parse(line); !gjson.Valid(line) {
			t.Errorf("a line of the log is not JSON: %s", line)
		} else if entry.Get("state").Str == "cancelled" {
			equal(t, "its run and task", entry.Get("[run,task]").Raw, `["1",1]`)
			equal(t, "the length of its delivery id", len(entry.Get("delivery").Str), 36)
		}
	}
}

func TestLogsNeedTheirLinkAndLogsAndSessionsExpireOnlyAfterTheirRun(t *testing.T) {
	w := start(t, rig.Options{Env: []string{"SLUICE_KEEP_LOGS=1ms"}})
	live, ended := w.Open("Live", "@sh echo '<b>first</b>' | tee a", "sluice"), w.Open("Ended", "@sh echo second | tee b", "sluice")
	liveCheck, endedCheck := w.Check(w.Delivered(live)), w.Check(w.Delivered(ended))
	has(t, "the check's text", endedCheck.Text, "second")

	_, page := fetchPage(t, liveCheck.LogURL)
	has(t, "the page", page, `<details class="Tool">`, "&lt;b&gt;first")
	lacks(t, "the page", page, "<b>first")
	signature := liveCheck.LogURL[strings.LastIndex(liveCheck.LogURL, "/"):]
	for _, forged := range []string{
		strings.TrimSuffix(liveCheck.LogURL, signature), liveCheck.LogURL + "0",
		endedCheck.LogURL[:strings.LastIndex(endedCheck.LogURL, "/")] + signature,
	} {
		if status, page := fetchPage(t, forged); status < http.StatusBadRequest || strings.Contains(page, "echo") {
			t.Errorf("%s gives %d:\n%s", forged, status, page)
		}
	}

	hasSession := func(issue int) bool {
		return len(must[[]string](t)(filepath.Glob(fmt.Sprintf("%s/data/blobs/sessions/*/%d/*", w.Dir, issue)))) > 0
	}
	equal(t, "whether the run has a session before its end", hasSession(ended), true)
	w.Merge(w.Delivery(ended), "merge")
	rig.Eventually(t, "the ended run's session to be deleted", func() bool { return !hasSession(ended) })
	rig.Eventually(t, "the ended run's log to expire", func() bool { return !strings.Contains(w.Log(endedCheck), "second") })
	has(t, "the live run's log", w.Log(liveCheck), "first")
	equal(t, "whether the live run has its session", hasSession(live), true)
}

func TestTheLogPageFollowsAWorkingAgent(t *testing.T) {
	cues := rig.NewCues(t)
	w := start(t, rig.Options{Settings: cues.Settings()})
	pull := w.Delivery(w.Open("Slow", "@sh echo $((6*7))\n@sh "+rig.OnCue("on")+"\n@sh echo $((7*8)) | tee a", "sluice"))
	b := openBrowser(t, w.AwaitCheck(pull, "Working").LogURL)
	b.do(chromedp.EmulateViewport(360, 640))
	b.see("details:not([open])", "42")
	b.with("details", "42", "it.open = true")
	cues.Give("on")
	b.see("details:not([open])", "56")
	b.see("details[open]", "42")
	b.see("header", "accepted")
	b.with("html", "", "document.body.id = it.scrollWidth <= innerWidth ? 'narrow' : ''")
	b.see("#narrow", "Slow")
	dark := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}
	_, err := chromedp.Call(b.Tab, emulation.SetEmulatedMedia, dark)
	succeeds(t, err)
	b.with("body", "", `it.id = getComputedStyle(it).color.match(/\d+/g).every(part => part > 180) ? 'light-text' : ''`)
	b.see("#light-text", "Slow")
}
