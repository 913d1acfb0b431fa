//go:build bench

package bench

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"sluice/app/e2e/rig"
	"sluice/gh/standin"
)

const tools = "../.tools/"

// probot starts one of the apps in testdata as the stand-in's App, which is all that it can reach.
func (w *world) probot(app string) (webhookURL string, pid int, stop func()) {
	address := rig.FreeAddress(w.T)
	host, port, _ := net.SplitHostPort(address)
	cmd := exec.CommandContext(w.T.Context(), tools+"bin/node", tools+"probot/node_modules/probot/bin/probot.js", "run", "./testdata/"+app)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stderr, os.Stderr, []string{
		"NODE_ENV=production", "LOG_LEVEL=warn", "HOST=" + host, "PORT=" + port,
		"GHE_PROTOCOL=http", "GHE_HOST=" + strings.TrimPrefix(w.GitHub.URL, "http://"),
		fmt.Sprint("APP_ID=", w.GitHub.AppID), "PRIVATE_KEY=" + string(w.GitHub.PrivateKey), "WEBHOOK_SECRET=" + w.GitHub.WebhookSecret,
	}
	if err := cmd.Start(); err != nil {
		w.T.Fatal(err)
	}
	rig.Eventually(w.T, "Probot to listen", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return "http://" + address + "/api/github/webhooks", cmd.Process.Pid, func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}

// flood sends one of GitHub's example payloads, with a command in it, from 32 connections.
// It returns the answers a second, after a warm-up.
func (w *world) flood(url string) float64 {
	examples := must(os.ReadFile(tools + "github/node_modules/@octokit/webhooks-examples/api.github.com/index.json"))
	payload := gjson.GetBytes(examples, `#(name=="issue_comment").examples.3`).Value().(rig.Object)
	payload["comment"].(rig.Object)["body"] = "/accept Reads well."
	body, file := must(json.Marshal(payload)), filepath.Join(w.Dir, "payload.json")
	if err := os.WriteFile(file, body, 0o600); err != nil {
		w.T.Fatal(err)
	}
	mac := hmac.New(sha256.New, []byte(w.GitHub.WebhookSecret))
	mac.Write(body)
	var report string
	for _, length := range []string{"2s", "3s"} {
		report = string(must(exec.Command("wrk", "-t1", "-c32", "--timeout=10s", "-d"+length, "-s", "testdata/flood.lua", url,
			"--", file, fmt.Sprintf("sha256=%x", mac.Sum(nil)), length).Output()))
		if strings.Contains(report, "Non-2xx") || strings.Contains(report, "Socket errors") {
			w.T.Fatalf("some webhooks were not taken:\n%s", report)
		}
	}
	return number(w.T, report, `Requests/sec:\s+(\S+)`)
}

func TestIntake(t *testing.T) {
	w := start(t, rig.Options{NoApp: true})
	var ours, theirs []float64
	var ourMemory, theirMemory, ourHeap, theirHeap []int64
	for range 3 {
		app := w.Serve("SLUICE_ROLES=web", "SLUICE_DATA_DIR="+t.TempDir())
		ours, ourMemory = append(ours, w.flood(w.WebhookURL())), append(ourMemory, memory(t, app.Process.Pid, "VmHWM"))
		ourHeap = append(ourHeap, memory(t, app.Process.Pid, "RssAnon"))
		app.Stop()
		url, pid, stop := w.probot("nothing.cjs")
		theirs, theirMemory = append(theirs, w.flood(url)), append(theirMemory, memory(t, pid, "VmHWM"))
		theirHeap = append(theirHeap, memory(t, pid, "RssAnon"))
		stop()
	}
	speed, size := median(ours)/median(theirs), ratio(median(ourMemory), median(theirMemory))
	row("Webhooks a second", fmt.Sprintf("%.0f", median(ours)), fmt.Sprintf("Probot %.0f", median(theirs)), times(speed), "2x or more", speed >= 2)
	row("Peak memory meanwhile", mb(median(ourMemory)), "Probot "+mb(median(theirMemory)), times(size), "0.33x or less", size <= 1./3)
	fmt.Printf("  without the pages of the programs' own files: %s and %s\n", mb(median(ourHeap)), mb(median(theirHeap)))
}

func TestReaction(t *testing.T) {
	const samples = 9
	w := start(t, rig.Options{})
	probot, _, stop := w.probot("react.cjs")
	defer stop()
	issue, other := w.Submit(chains(samples, 1, true, "true")), w.Open("For Probot", "")
	react := func(url string, thread int) time.Duration {
		w.rest(600 * time.Millisecond) // Probot makes at most one write a second
		w.GitHub.SetWebhookURL(url)
		said, mark := w.say(thread, "/accept")
		return w.await(mark, "POST", "eaction").at.Sub(said)
	}
	var pulls []int
	for task := range samples {
		pulls = append(pulls, w.awaitGate(issue, task+1))
	}
	w.SetFaults(standin.Faults{LatencyMs: 50})
	var ours, theirs []time.Duration
	for _, pull := range pulls {
		ours, theirs = append(ours, react(w.WebhookURL(), pull)), append(theirs, react(probot, other))
	}
	r := ratio(median(ours), median(theirs))
	row("Comment to reaction, at 50 ms", ms(median(ours)), "Probot "+ms(median(theirs)), times(r), "1.25x or less", r <= 1.25)
}
