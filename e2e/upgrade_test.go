package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
)

// sampleFolder holds what the last release left of sampleStories: Redis, the blobs, the branches
// and a sampleGitHub. TestWriteSample made it.
const sampleFolder = "testdata/format1"

type sampleGitHub struct {
	WebhookSecret string // It signed the links to logs.
	LastID        int64
	Threads       []sampleThread
}

type sampleThread struct {
	Title, Body string
	Head, Base  string // of a pull request
	Draft       bool
	Comments    []string
}

func TestRunsThatFormat1StoredGoOnToTheirDelivery(t *testing.T) {
	sample := expect.Must[string](t)(filepath.Abs(sampleFolder))
	read := func(name string) []byte { return expect.Must[[]byte](t)(os.ReadFile(filepath.Join(sample, name))) }
	var github sampleGitHub
	expect.NoError(t, json.Unmarshal(read("github.json"), &github))
	redis := queuetest.Start(t)
	w := rig.Start(t, rig.Options{NoApp: true, Env: []string{"REDIS_URL=" + redis.URL}, Cues: true})
	redis.Load(read("redis.json"))
	expect.NoError(t, os.CopyFS(filepath.Join(w.Dir, "data", "blobs"), os.DirFS(filepath.Join(sample, "blobs"))))
	git := w.Clone()
	git.Git("fetch", "-q", filepath.Join(sample, "branches.bundle"), "refs/remotes/origin/*:refs/sample/*")
	git.Git("push", "-q", "--force", "origin", "refs/sample/*:refs/heads/*")
	restoreThreads(w, github)
	old := allSaid(w)

	// Both replicas try to upgrade the store.
	site := rig.FreeAddress(t)
	web := rig.Run(t, slices.Concat(w.Env, []string{"SLUICE_ROLES=web", "SLUICE_LISTEN=" + site, "SLUICE_WEBHOOK_SECRET=" + github.WebhookSecret}), "serve")
	w.Serve()
	web.Await("Sluice is ready")
	finishStories(t, w, sampleStories, old, site)
}

func restoreThreads(w *rig.World, github sampleGitHub) {
	for n := 0; newID(w, fmt.Sprint(n)) < github.LastID; n++ { // GitHub never gives an id twice.
	}
	app := w.AsApp()
	for n, thread := range github.Threads {
		if thread.Head == "" {
			w.Open(thread.Title, thread.Body)
		} else {
			app.Do(http.MethodPost, "/pulls", rig.Object{"title": thread.Title, "body": thread.Body, "head": thread.Head, "base": thread.Base, "draft": thread.Draft})
		}
		for _, comment := range thread.Comments {
			app.Comment(n+1, comment)
		}
	}
}

// newID uses up the stand-in's next id on a label.
func newID(w *rig.World, name string) int64 {
	return w.Do(http.MethodPost, "/labels", rig.Object{"name": name}).Get("id").Int()
}
