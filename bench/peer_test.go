//go:build bench

package bench

import (
	"crypto/hmac"
	"crypto/rand"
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

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/standin"
)

const tools = "../.tools/"

// probot runs one of the apps in testdata as the stand-in's App, until stop is called.
func (w *world) probot(app string, env ...string) (webhookURL string, pid int, stop func()) {
	address := rig.FreeAddress(w.T)
	host, port, _ := net.SplitHostPort(address)
	modules := must(filepath.Abs(tools + "probot/node_modules"))
	cmd := exec.CommandContext(w.T.Context(), tools+"bin/node", modules+"/probot/bin/probot.js", "run", "./testdata/"+app)
	cmd.Env = append([]string{
		"NODE_ENV=production", "NODE_PATH=" + modules, "LOG_LEVEL=warn", "HOST=" + host, "PORT=" + port,
		"GHE_PROTOCOL=http", "GHE_HOST=" + strings.TrimPrefix(w.GitHub.URL, "http://"),
		fmt.Sprint("APP_ID=", w.GitHub.AppID), "PRIVATE_KEY=" + string(w.GitHub.PrivateKey), "WEBHOOK_SECRET=" + w.GitHub.WebhookSecret,
	}, env...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Start(); err != nil {
		w.T.Fatal(err)
	}
	rig.Eventually(w.T, "Probot to listen", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return "http://" + address + "/api/github/webhooks", cmd.Process.Pid, func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}

// flooder returns a function that sends one of GitHub's example payloads, with a command in it, from
// 32 connections. That function fails the test unless every webhook is taken.
func (w *world) flooder() func(url string, length time.Duration) (answered, rate float64) {
	examples := must(os.ReadFile(tools + "github/node_modules/@octokit/webhooks-examples/api.github.com/index.json"))
	payload := gjson.GetBytes(examples, `#(name=="issue_comment").examples.3`).Value().(rig.Object)
	payload["comment"].(rig.Object)["body"] = "/accept Reads well."
	body, file := must(json.Marshal(payload)), filepath.Join(w.Dir, "payload.json")
	if err := os.WriteFile(file, body, 0o600); err != nil {
		w.T.Fatal(err)
	}
	mac := hmac.New(sha256.New, []byte(w.GitHub.WebhookSecret))
	mac.Write(body)
	return func(url string, length time.Duration) (answered, rate float64) {
		report := string(must(exec.Command("wrk", "-t1", "-c32", "--timeout=10s", "-d"+length.String(), "-s", "testdata/flood.lua", url,
			"--", file, fmt.Sprintf("sha256=%x", mac.Sum(nil)), rand.Text()).Output()))
		if strings.Contains(report, "Non-2xx") || strings.Contains(report, "Socket errors") {
			w.T.Fatalf("some webhooks were not taken:\n%s", report)
		}
		return number(w.T, report, `(\d+) requests in`), number(w.T, report, `Requests/sec:\s+(\S+)`)
	}
}

// intake holds one server's figures, with an entry for each round. CPU is for one webhook.
type intake struct {
	rate          []float64
	memory        []int64
	cpu, redisCPU []time.Duration
}

// TestIntake gives Sluice and Probot, in alternation, an empty Redis that syncs each write before it answers.
func TestIntake(t *testing.T) {
	w := start(t, rig.Options{NoApp: true})
	flood := w.flooder()
	measure := func(into *intake, serve func(redisURL string) (webhookURL string, pid int, stop func())) {
		server := queuetest.Start(t)
		defer server.Kill()
		client := server.Client()
		redisPID := int(number(t, client.Info(t.Context()).Val(), `process_id:(\d+)`))
		url, pid, stop := serve(server.URL)
		defer stop()

		// Node compiles as it runs, so the warm-up is a number of webhooks, however slow the machine.
		var warmUp float64
		for warmUp < 25_000 {
			answered, _ := flood(url, time.Second)
			warmUp += answered
		}
		before, redisBefore := cpu(pid), cpu(redisPID)
		answered, rate := flood(url, 3*time.Second)
		each := func(total time.Duration) time.Duration {
			return (total / time.Duration(answered)).Round(time.Microsecond)
		}
		into.cpu, into.redisCPU = append(into.cpu, each(cpu(pid)-before)), append(into.redisCPU, each(cpu(redisPID)-redisBefore))
		into.rate, into.memory = append(into.rate, rate), append(into.memory, memory(t, pid, "VmHWM"))

		// Both servers know a delivery again by a key of its own.
		if keys := must(client.DBSize(t.Context()).Result()); float64(keys) < warmUp+answered {
			t.Fatalf("%s answered %.0f webhooks, but left only %d keys in Redis", url, warmUp+answered, keys)
		}
	}
	var ours, theirs intake
	for range 3 {
		measure(&ours, func(redisURL string) (string, int, func()) {
			app := w.Serve("SLUICE_ROLES=web", "REDIS_URL="+redisURL)
			return w.WebhookURL(), app.Process.Pid, app.Stop
		})
		measure(&theirs, func(redisURL string) (string, int, func()) {
			return w.probot("store.cjs", "QUEUE_SOCKET="+strings.TrimPrefix(redisURL, "unix://"))
		})
	}
	speed, size := ratio(median(ours.rate), median(theirs.rate)), ratio(median(ours.memory), median(theirs.memory))
	row("Webhooks stored a second", fmt.Sprintf("%.0f", median(ours.rate)), fmt.Sprintf("Probot %.0f", median(theirs.rate)), times(speed), "2x or more", speed >= 2)
	fmt.Printf("  CPU for each: the App %s and its Redis %s, Probot %s and its Redis %s\n",
		median(ours.cpu), median(ours.redisCPU), median(theirs.cpu), median(theirs.redisCPU))
	row("Peak memory meanwhile", mb(median(ours.memory)), "Probot "+mb(median(theirs.memory)), times(size), "0.5x or less", size <= 0.5)
}

func TestReaction(t *testing.T) {
	const samples = 9
	w := start(t, rig.Options{})
	probot, _, stop := w.probot("react.cjs")
	defer stop()
	issue, other := w.Submit(chains(samples, 1, true, "true")), w.Open("For Probot", "")
	react := func(url string, thread int, text, request string) time.Duration {
		w.awaitQuiet(600 * time.Millisecond) // Probot makes at most one write a second.
		w.GitHub.SetWebhookURL(url)
		said, mark := w.say(thread, text)
		return w.await(mark, "POST", request).at.Sub(said)
	}
	var pulls []int
	for task := range samples {
		pulls = append(pulls, w.awaitGate(issue, task+1))
	}
	git, own := w.Clone(), make([]int, samples)
	for n := range own {
		own[n] = git.OpenPull(fmt.Sprint("own-", n), "main", rig.Files{"own.txt": fmt.Sprint(n)})
	}
	w.SetFaults(standin.Faults{LatencyMs: 50})
	var ours, theirs, mentions []time.Duration
	for n, pull := range pulls {
		ours, theirs = append(ours, react(w.WebhookURL(), pull, "/accept", "addReaction")), append(theirs, react(probot, other, "/accept", "/reactions"))
		mentions = append(mentions, react(w.WebhookURL(), own[n], "@sluice why?", "addReaction"))
		w.AwaitComment(own[n], "changed no file")
	}
	r := ratio(median(ours), median(theirs))
	row("Comment to reaction, at 50 ms", ms(median(ours)), "Probot "+ms(median(theirs)), times(r), "1.25x or less", r <= 1.25)
	r = ratio(median(mentions), median(ours))
	row("A first mention to its reaction", ms(median(mentions)), "/accept "+ms(median(ours)), times(r), "1.1x or less", r <= 1.1)
}
