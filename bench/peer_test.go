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

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/standin"
)

const tools = "../.tools/"

// probot starts one of the apps in testdata as the stand-in's App, which is all that it can reach.
func (w *world) probot(app string) (webhookURL string, pid int, stop func()) {
	address := rig.FreeAddress(w.T)
	host, port, _ := net.SplitHostPort(address)
	cmd := exec.CommandContext(w.T.Context(), tools+"bin/node", tools+"probot/node_modules/probot/bin/probot.js", "run", "./testdata/"+app)
	cmd.Env = []string{
		"NODE_ENV=production", "LOG_LEVEL=warn", "HOST=" + host, "PORT=" + port,
		"GHE_PROTOCOL=http", "GHE_HOST=" + strings.TrimPrefix(w.GitHub.URL, "http://"),
		fmt.Sprint("APP_ID=", w.GitHub.AppID), "PRIVATE_KEY=" + string(w.GitHub.PrivateKey), "WEBHOOK_SECRET=" + w.GitHub.WebhookSecret,
	}
	stop = w.listen(cmd, address)
	return "http://" + address + "/api/github/webhooks", cmd.Process.Pid, stop
}

// bare starts the program in the folder bare, with a Redis of its own.
func (w *world) bare(t *testing.T) (webhookURL string, stop func()) {
	program, address, server := filepath.Join(t.TempDir(), "bare"), rig.FreeAddress(t), queuetest.Start(t)
	must(exec.Command("go", "build", "-o", program, "./bare").Output())
	end := w.listen(exec.CommandContext(t.Context(), program, address, w.GitHub.WebhookSecret, server.URL), address)
	return "http://" + address, func() { end(); server.Kill() }
}

func (w *world) listen(cmd *exec.Cmd, address string) (stop func()) {
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Start(); err != nil {
		w.T.Fatal(err)
	}
	rig.Eventually(w.T, cmd.Path+" to listen", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}

// flood sends one of GitHub's example payloads, with a command in it, from 32 connections.
// It returns the answers a second after a warm-up, and the CPU that each took of the processes.
func (w *world) flood(url string, pids ...int) (rate float64, costs []time.Duration) {
	examples := must(os.ReadFile(tools + "github/node_modules/@octokit/webhooks-examples/api.github.com/index.json"))
	payload := gjson.GetBytes(examples, `#(name=="issue_comment").examples.3`).Value().(rig.Object)
	payload["comment"].(rig.Object)["body"] = "/accept Reads well."
	body, file := must(json.Marshal(payload)), filepath.Join(w.Dir, "payload.json")
	if err := os.WriteFile(file, body, 0o600); err != nil {
		w.T.Fatal(err)
	}
	mac := hmac.New(sha256.New, []byte(w.GitHub.WebhookSecret))
	mac.Write(body)
	send := func(length string) string {
		report := string(must(exec.Command("wrk", "-t1", "-c32", "--timeout=10s", "-d"+length, "-s", "testdata/flood.lua", url,
			"--", file, fmt.Sprintf("sha256=%x", mac.Sum(nil)), rand.Text()).Output()))
		if strings.Contains(report, "Non-2xx") || strings.Contains(report, "Socket errors") {
			w.T.Fatalf("some webhooks were not taken:\n%s", report)
		}
		return report
	}
	send("2s")
	for _, pid := range pids {
		costs = append(costs, cpu(pid))
	}
	report := send("3s")
	for n, pid := range pids {
		costs[n] = ((cpu(pid) - costs[n]) / time.Duration(number(w.T, report, `(\d+) requests in`))).Round(time.Microsecond)
	}
	return number(w.T, report, `Requests/sec:\s+(\S+)`), costs
}

func TestIntake(t *testing.T) {
	w := start(t, rig.Options{NoApp: true})
	var ours, limits, theirs []float64
	var ourMemory, theirMemory []int64
	var appCPU, redisCPU, theirCPU []time.Duration
	for range 3 {
		data := t.TempDir()
		app := w.Serve("SLUICE_ROLES=web", "SLUICE_DATA_DIR="+data)
		private := redis.NewClient(&redis.Options{Network: "unix", Addr: filepath.Join(data, "redis", "redis.sock")})
		rate, costs := w.flood(w.WebhookURL(), app.Process.Pid, int(number(t, private.Info(t.Context()).Val(), `process_id:(\d+)`)))
		ours, appCPU, redisCPU = append(ours, rate), append(appCPU, costs[0]), append(redisCPU, costs[1])
		ourMemory = append(ourMemory, memory(t, app.Process.Pid, "VmHWM"))
		_ = private.Close()
		app.Stop()

		url, pid, stop := w.probot("nothing.cjs")
		rate, costs = w.flood(url, pid)
		theirs, theirCPU, theirMemory = append(theirs, rate), append(theirCPU, costs[0]), append(theirMemory, memory(t, pid, "VmHWM"))
		stop()

		url, stop = w.bare(t)
		rate, _ = w.flood(url)
		limits = append(limits, rate)
		stop()
	}
	speed, size := median(ours)/median(theirs), ratio(median(ourMemory), median(theirMemory))
	row("Webhooks a second", fmt.Sprintf("%.0f", median(ours)), fmt.Sprintf("Probot %.0f", median(theirs)), times(speed), "2x or more", speed >= 2)
	fmt.Printf("  CPU for each: the App %s, Redis %s, Probot %s\n", median(appCPU), median(redisCPU), median(theirCPU))
	fmt.Printf("  the limit: %.0f, which is %s Probot's; Sluice has %s of it\n", median(limits), times(median(limits)/median(theirs)), times(median(ours)/median(limits)))
	row("Peak memory meanwhile", mb(median(ourMemory)), "Probot "+mb(median(theirMemory)), times(size), "0.33x or less", size <= 1./3)
}

func TestReaction(t *testing.T) {
	const samples = 9
	w := start(t, rig.Options{})
	probot, _, stop := w.probot("react.cjs")
	defer stop()
	issue, other := w.Submit(chains(samples, 1, true, "true")), w.Open("For Probot", "")
	react := func(url string, thread int, request string) time.Duration {
		w.rest(600 * time.Millisecond) // Probot makes at most one write a second
		w.GitHub.SetWebhookURL(url)
		said, mark := w.say(thread, "/accept")
		return w.await(mark, "POST", request).at.Sub(said)
	}
	var pulls []int
	for task := range samples {
		pulls = append(pulls, w.awaitGate(issue, task+1))
	}
	w.SetFaults(standin.Faults{LatencyMs: 50})
	var ours, theirs []time.Duration
	for _, pull := range pulls {
		ours, theirs = append(ours, react(w.WebhookURL(), pull, "addReaction")), append(theirs, react(probot, other, "/reactions"))
	}
	r := ratio(median(ours), median(theirs))
	row("Comment to reaction, at 50 ms", ms(median(ours)), "Probot "+ms(median(theirs)), times(r), "1.25x or less", r <= 1.25)
}
