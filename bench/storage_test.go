//go:build bench

package bench

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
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
		time.Sleep(3 * time.Second) // The status comment's last edit is paced.
		idle := func() (requests int) {
			w.App.Stop()
			w.Serve()
			before := w.CountCalls()
			time.Sleep(3500 * time.Millisecond)
			return w.CountCalls() - before
		}
		forOne := idle()
		multiply(t, client, w.GitHub.RepoID, issue, workflows)
		forAll := idle()
		info := client.Info(t.Context()).Val()
		inRedis := int64(number(t, info, `used_memory_rss:(\d+)`))
		total := inRedis + memory(t, w.App.Process.Pid, "VmRSS")
		row(fmt.Sprintf("10,000 workflows, each at %d of 5 gates", gates), mb(total), "Redis alone "+mb(inRedis), "", "under 250 MB", total < 250e6)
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

// multiply copies an issue's workflow in Redis, under other thread numbers, until there are that many.
// It assumes only that whatever belongs to a thread has REPO/NUMBER in its name, and that a field
// about a run, in a hash of the whole repository, ends in /ISSUE.
func multiply(t *testing.T, client *redis.Client, repoID int64, issue, count int) {
	ctx, thread := t.Context(), regexp.MustCompile(fmt.Sprintf(`\b%d/[1-9]\d*`, repoID))
	copies, keys, fields := client.Pipeline(), 0, 0
	repeat := func(add func(suffix string)) {
		for n := 1; n < count; n++ {
			add(strconv.Itoa(1e5 + n))
		}
		must(copies.Exec(ctx))
	}
	renumber := func(name, suffix string) string { return thread.ReplaceAllString(name, "${0}"+suffix) }
	for _, key := range must(client.Keys(ctx, "*").Result()) {
		switch kind := client.Type(ctx, key).Val(); {
		case thread.MatchString(key):
			keys++
			repeat(func(suffix string) { copies.Copy(ctx, key, renumber(key, suffix), 0, false) })
		case kind == "zset":
			for _, z := range must(client.ZRangeWithScores(ctx, key, 0, -1).Result()) {
				repeat(func(suffix string) {
					copies.ZAddNX(ctx, key, redis.Z{Score: z.Score, Member: renumber(z.Member.(string), suffix)})
				})
			}
		case kind == "hash":
			for field, value := range must(client.HGetAll(ctx, key).Result()) {
				if strings.HasSuffix(field, fmt.Sprint("/", issue)) {
					fields++
					repeat(func(suffix string) { copies.HSet(ctx, key, field+suffix, value) })
				}
			}
		}
	}
	if keys == 0 || fields == 0 {
		t.Fatalf("copied %d keys and %d fields, so the stored names are not as assumed", keys, fields)
	}
}
