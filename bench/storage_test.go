//go:build bench

package bench

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"sluice/queue/queuetest"
	"sluice/rig"
)

// TestWaiting runs one workflow to its gates and copies what that left in Redis, since running
// them all would take hours.
func TestWaiting(t *testing.T) {
	const workflows = 10_000
	for _, gates := range []int{1, 5} {
		server := queuetest.Start(t)
		client := server.Client()
		w := start(t, rig.Options{Env: []string{"REDIS_URL=" + server.URL, "SLUICE_SWEEP_EVERY=1s"}})
		issue := w.Submit(prompted(5, gates))
		for task := range gates {
			w.awaitGate(issue, task+1)
		}
		time.Sleep(3 * time.Second) // for the status comment's last edit
		idle := func() (requests int) {
			w.App.Stop()
			w.Serve()
			before := w.CountCalls()
			time.Sleep(3500 * time.Millisecond)
			return w.CountCalls() - before
		}
		forOne := idle()
		multiply(t, client, w.GitHub.RepoID, workflows)
		forAll := idle()
		info := client.Info(t.Context()).Val()
		inRedis := int64(number(t, info, `used_memory_rss:(\d+)`))
		total := inRedis + memory(t, w.App.Process.Pid, "VmRSS")
		row(fmt.Sprintf("10,000 workflows, each at %d of 5 gates", gates), mb(total), "Redis alone "+mb(inRedis), "", "under 150 MB", total < 150e6)
		row("Requests in 3.5 s of that", fmt.Sprint(forAll), fmt.Sprint("one workflow ", forOne), "", "no more", forAll <= forOne+1)
		w.App.Stop()
	}
}

// prompted writes a workflow of gated tasks in that many chains. The agent answers each prompt of
// 60 words with a summary of 40, and changes three files.
func prompted(tasks, chains int) string {
	random, vocabulary := random(), regexp.MustCompile(`\b[a-z]+\b`).FindAllString(string(must(os.ReadFile("../docs/architecture.md"))), -1)
	words := func(count int) (text string) {
		for range count {
			text += vocabulary[random.IntN(len(vocabulary))] + " "
		}
		return text
	}
	yaml := "queue: none\nmaxConcurrency: 5\ntaskAutoAccepted: none\ntasks:\n"
	for n := 1; n <= tasks; n++ {
		after := ""
		if n > chains {
			after = fmt.Sprint(n - chains)
		}
		prompt := fmt.Sprintf("%s\n@sh touch part%d.go part%[2]d_test.go part%[2]d.md\n@say %s", words(20), n, words(40))
		yaml += fmt.Sprintf("- {id: %d, title: %q, dependencies: [%s], prompt: %q}\n", n, words(4), after, prompt)
	}
	return yaml
}

// multiply copies every key of the repository's threads and logs to other numbers, until there are that many of each.
func multiply(t *testing.T, client *redis.Client, repoID int64, count int) {
	ctx, thread := t.Context(), regexp.MustCompile(fmt.Sprintf(`\b%d/[1-9]\d*`, repoID))
	renumber := func(name string, n int) string {
		return thread.ReplaceAllStringFunc(name, func(old string) string { return old + strconv.Itoa(1e5+n) })
	}
	for _, key := range must(client.Keys(ctx, "*").Result()) {
		var members []string
		if client.Type(ctx, key).Val() == "zset" { // an index
			members = must(client.ZRange(ctx, key, 0, -1).Result())
		}
		watch := client.HGet(ctx, key, "watch/1").Val() // a repository's note of a live run
		copies := client.Pipeline()
		for n := 1; n < count; n++ {
			if thread.MatchString(key) {
				copies.Copy(ctx, key, renumber(key, n), 0, false)
			}
			if watch != "" {
				copies.HSet(ctx, key, fmt.Sprint("watch/", n+1), watch)
			}
			for _, member := range members {
				copies.ZAddNX(ctx, key, redis.Z{Member: renumber(member, n)})
			}
		}
		must(copies.Exec(ctx))
	}
}
