package e2e

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
)

// postWebhook posts a body that is signed with the secret, and returns the status.
func postWebhook(w *rig.World, secret, event, body string) int {
	w.T.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	request, err := http.NewRequest(http.MethodPost, w.WebhookURL(), strings.NewReader(body))
	if err != nil {
		w.T.Fatal(err)
	}
	request.Header = http.Header{
		"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}, "X-Github-Event": {event}, "X-Github-Delivery": {rand.Text()},
		"Content-Type": {"application/json"}, "Expect": {"100-continue"},
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		w.T.Fatal(err)
	}
	reply.Body.Close()
	return reply.StatusCode
}

// labelledPayload is the webhook that GitHub would send if the writer labelled the issue.
func labelledPayload(w *rig.World, issue int) string {
	thread := w.Get("/issues/%d", issue)
	return fmt.Sprintf(`{"action": "labeled", "label": {"name": "sluice"}, "issue": %s, "repository": %s, "sender": %s, "installation": {"id": %d}}`,
		thread.Raw, w.Get("").Raw, thread.Get("user").Raw, w.GitHub.InstallationID)
}

func TestAWebhookIsTakenOnlyIfItIsSignedAndStored(t *testing.T) {
	redis := queuetest.Start(t)
	w := rig.Start(t, rig.Options{Env: []string{"REDIS_URL=" + redis.URL}})
	secret := w.GitHub.WebhookSecret
	never := labelledPayload(w, w.Open("Never submitted", "@sh touch never"))
	expect.Equal(t, "the status for a wrong signature", postWebhook(w, "wrong", "issues", never), http.StatusUnauthorized)
	expect.Equal(t, "the status for a large body", postWebhook(w, secret, "issues", never+strings.Repeat(" ", 25<<20)), http.StatusRequestEntityTooLarge)
	expect.Equal(t, "the status for an unknown event", postWebhook(w, secret, "novelty", never), http.StatusNoContent)
	expect.Equal(t, "the status for half a body", postWebhook(w, secret, "issues", never[:len(never)/2]), http.StatusBadRequest)

	issue := w.Open("Submitted in the end", "@sh touch done")
	redis.Kill()
	expect.Equal(t, "the status without Redis", postWebhook(w, secret, "issues", labelledPayload(w, issue)), http.StatusServiceUnavailable)
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/readyz": http.StatusServiceUnavailable} {
		status, _ := rig.FetchPage(t, "http://"+w.Address+path)
		expect.Equal(t, path+" without Redis", status, want)
	}
	redis.Restart()
	rig.Eventually(t, "the webhook to be taken", func() bool {
		return postWebhook(w, secret, "issues", labelledPayload(w, issue)) == http.StatusAccepted
	})
	w.Delivered(issue)
	expect.Equal(t, "the branches", w.Clone().Branches("sluice/"), []string{rig.IntegrationBranch(issue)})
}

func TestEveryPublishedWebhookIsTaken(t *testing.T) {
	index, err := os.ReadFile("../.tools/github/node_modules/@octokit/webhooks-examples/api.github.com/index.json")
	if err != nil {
		t.Fatalf("%v: run `make tools`", err)
	}
	// Go and git send whatever is not for loopback to the proxy.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("Sluice followed a payload to %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	w := rig.Start(t, rig.Options{Env: []string{"http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "no_proxy=127.0.0.1"}})
	statuses := map[int]int{}
	for _, event := range gjson.ParseBytes(index).Array() {
		for _, example := range event.Get("examples").Array() {
			// Few examples matter as they are, so each is also sent with Sluice's label and a command.
			relevant := strings.NewReplacer(`"name": "bug"`, `"name": "sluice"`, `"comment": {`, `"comment": {"body": "/submit",`).Replace(example.Raw)
			for body := range map[string]bool{example.Raw: true, relevant: true} {
				statuses[postWebhook(w, w.GitHub.WebhookSecret, event.Get("name").Str, body)]++
			}
		}
	}
	if len(statuses) != 2 || statuses[http.StatusAccepted] == 0 || statuses[http.StatusNoContent] < 300 {
		t.Errorf("the statuses are %v; want only 202 and 204", statuses)
	}
	issue := w.Open("Afterwards", "@sh touch done", "sluice")
	w.Delivered(issue)
	expect.Equal(t, "the branches", w.Clone().Branches("sluice/"), []string{rig.IntegrationBranch(issue)})
	if errors := strings.Count(w.App.Output(), "level=ERROR"); errors > statuses[http.StatusAccepted] {
		t.Errorf("%d errors were logged for %d events of repositories that the App is not installed on", errors, statuses[http.StatusAccepted])
	}
}
