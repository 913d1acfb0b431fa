package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/migrate"
	"sluice/queue"
	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/runner/store"
	"sluice/standin"
	"sluice/webhooks"
	"sluice/workflow"
)

var newSample = flag.String("sample", "", "write a sample of the present format to this new `folder`; a released one never changes")

// A sample is what a version stored: Redis, the blobs, the branches, and the threads with their markers.
// It has a task at a gate after a rework (#1), a question (#3), an ended run (#5), and a command
// that no worker has seen.
const (
	sampleGate, sampleGatePull         = 1, 2
	sampleQuestion, sampleQuestionPull = 3, 4
	sampleEnded                        = 5
)

type sampleThread struct {
	Title, Body string
	Head, Base  string // of a pull request
	Comments    []string
}

func TestWhatFormat1StoredOpensWhole(t *testing.T) {
	sample := must[string](t)(filepath.Abs("testdata/format1"))
	if *newSample != "" {
		sample = must[string](t)(filepath.Abs(*newSample))
		writeSample(t, sample)
	}
	read := func(name string) []byte { return must[[]byte](t)(os.ReadFile(filepath.Join(sample, name))) }
	redis := queuetest.Start(t)
	w := start(t, rig.Options{NoApp: true, Env: []string{"REDIS_URL=" + redis.URL}})
	redis.Load(read("redis.json"))
	if err := os.CopyFS(filepath.Join(w.Dir, "data", "blobs"), os.DirFS(filepath.Join(sample, "blobs"))); err != nil {
		t.Fatal(err)
	}
	git := w.Clone()
	git.Git("fetch", "-q", filepath.Join(sample, "branches.bundle"), "refs/remotes/origin/*:refs/sample/*")
	git.Git("push", "-q", "--force", "origin", "refs/sample/*:refs/heads/*")
	restoreThreads(w, must[[]sampleThread](t)(store.Decode[[]sampleThread](read("threads.json"))))
	checkNoFieldIsLost(t, redis.URL, w.GitHub.RepoID)
	w.Serve()

	rig.Eventually(t, "the stored command to be carried out", func() bool { return len(w.Files(sampleGatePull)) == 2 })
	check := w.AwaitCheck(sampleGatePull, "Review needed")
	has(t, "the session", git.Show("sluice/1/t1-keep", "history.txt"), "firstwords", "Once more.")
	has(t, "the card", w.Card(sampleGatePull), "sluice/1/snapshots/t1-keep-", "Once more.")
	has(t, "the log", w.Log(check), "firstwords")
	w.Command(sampleGatePull, "/accept")
	w.Delivered(sampleGate)

	w.Tick(w.AwaitComment(sampleQuestionPull, "Which one?").ID, "Second", "Submit")
	w.AwaitCheck(sampleQuestionPull, "Review needed")
	w.AwaitLog(sampleQuestionPull, "Answer: Second")

	w.Refused(sampleEnded, "/accept", "cancelled by writer")
}

// checkNoFieldIsLost reads each issue, and writes it again as this version would.
func checkNoFieldIsLost(t *testing.T, redisURL string, repoID int64) {
	q := must[*queue.Queue](t)(migrate.Open(t.Context(), queue.Options{URL: redisURL}))
	defer q.Close()
	for _, number := range []int{sampleGate, sampleQuestion, sampleEnded} {
		state := must[map[string][]byte](t)(q.State(t.Context(), webhooks.Mailbox(repoID, number)))
		issue := must[*workflow.Issue](t)(store.LoadIssue(state))
		equal(t, "the runs of an issue", len(issue.Runs), 1)
		for field, again := range store.Changed(issue, state) {
			stored := gjson.ParseBytes(state[field]).Value().(map[string]any)
			delete(stored, "generation") // it only named a checkout in a replica's cache
			equal(t, field, gjson.ParseBytes(again).Value(), any(stored))
		}
	}
}

func restoreThreads(w *rig.World, threads []sampleThread) {
	for n := range 200 { // GitHub never gives an id twice, so use up those that the sample knows
		w.Do(http.MethodPost, "/labels", rig.Object{"name": fmt.Sprint(n)})
	}
	app := w.AsApp()
	for n, thread := range threads {
		if thread.Head == "" {
			w.Open(thread.Title, thread.Body)
		} else {
			app.Do(http.MethodPost, "/pulls", rig.Object{"title": thread.Title, "body": thread.Body, "head": thread.Head, "base": thread.Base, "draft": true})
		}
		for _, comment := range thread.Comments {
			app.Comment(n+1, comment)
		}
	}
}

func writeSample(t *testing.T, dir string) {
	redis := queuetest.Start(t)
	w := rig.New(t, rig.Options{Env: []string{"REDIS_URL=" + redis.URL, "SLUICE_PUBLIC_URL=https://sluice.example"}})
	r := submitStoredRun(t, w)
	r.awaitGate()
	w.Command(r.pull, "/rework Once more.")
	r.awaitGate()
	w.Open("A question", `@tool ask_questions {"questions": [{"text": "Which one?", "type": "one", "options": ["First", "Second"]}]}`, "sluice")
	w.AwaitComment(w.Delivery(sampleQuestion), "Which one?")
	w.Open("Ended", "```yaml\ntasks: [{id: 1, title: Never, run: 'true'}]\n```", "sluice") // it waits behind the first
	w.AwaitLabel(sampleEnded, workflow.PhaseQueued)
	w.Command(sampleEnded, "/cancel")
	w.AwaitLabel(sampleEnded, workflow.PhaseDone)
	w.App.Stop()
	w.Serve("SLUICE_ROLES=web")
	w.Comment(r.pull, "/request-changes @sh cp $HISTORY_FILE history.txt")
	w.SetFaults(standin.Faults{})
	w.App.Stop()

	var threads []sampleThread
	for number := sampleGate; number <= sampleEnded; number++ {
		found := w.Get("/issues/%d", number)
		thread := sampleThread{Title: found.Get("title").Str, Body: found.Get("body").Str}
		if found.Get("pull_request").Exists() {
			pull := w.Get("/pulls/%d", number)
			thread.Head, thread.Base = pull.Get("head.ref").Str, pull.Get("base.ref").Str
		}
		for _, comment := range w.Said(number) {
			thread.Comments = append(thread.Comments, comment.Body)
		}
		threads = append(threads, thread)
	}
	err := errors.Join(
		os.CopyFS(filepath.Join(dir, "blobs"), os.DirFS(filepath.Join(w.Dir, "data", "blobs"))),
		os.WriteFile(filepath.Join(dir, "redis.json"), redis.Dump(), 0o644),
		os.WriteFile(filepath.Join(dir, "threads.json"), must[[]byte](t)(json.MarshalIndent(threads, "", "  ")), 0o644),
	)
	if err != nil {
		t.Fatal(err)
	}
	r.git.Fetch().Git("bundle", "create", "-q", filepath.Join(dir, "branches.bundle"), "--exclude=origin/HEAD", "--remotes")
}
