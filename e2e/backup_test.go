package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
)

// storageScripts splits one of the page's blocks into its two paragraphs, and fits the second to a
// test's Redis. The test's own client stands for aws.
func storageScripts(block string) (private, shared string) {
	private, shared, _ = strings.Cut(block, "\n\n")
	return private, strings.NewReplacer("-h HOST", `-s "$REDIS_DIR/redis.sock"`, "\naws s3 sync ", "\n# ").Replace(shared)
}

// shortDataDir names a data folder whose path is short enough to hold the private Redis's socket.
func shortDataDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "data-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return "SLUICE_DATA_DIR=" + dir
}

func TestARunAtAGateSurvivesBackupAndRestore(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	data := shortDataDir(t)
	w.Serve(data)
	r := submitStoredRun(t, w)
	r.awaitGate()

	blocks := manual.Take(t, "docs/storage.md#back-up-and-restore", 2)
	backUpPrivate, backUpShared := storageScripts(blocks[0])
	restorePrivate, restoreShared := storageScripts(blocks[1])

	// From one data folder to another, while Sluice runs.
	backup := t.TempDir()
	rig.Shell(t, backup, []string{data}, backUpPrivate)
	w.App.Kill()
	data = shortDataDir(t)
	rig.Shell(t, backup, []string{data}, restorePrivate)
	w.Serve(data)
	r.round("private")

	// From there to a shared Redis and a bucket, and from those to new ones.
	s3 := queuetest.StartS3(t)
	restore := func(prefix string) (env []string) {
		w.App.Kill()
		redis := queuetest.New(t, "--requirepass", "PASSWORD")
		env = []string{"REDIS_DIR=" + redis.Dir}
		rig.Shell(t, backup, env, restoreShared)
		redis.Restart()
		s3.Upload(filepath.Join(backup, "blobs"), prefix)
		w.Serve(append(s3.Env(prefix), "REDIS_URL="+strings.Replace(redis.URL, "://", "://:PASSWORD@", 1), ownDataDir(t))...)
		r.round(prefix)
		return env
	}
	backup = t.TempDir()
	rig.Shell(t, backup, []string{data}, backUpPrivate)
	shared := restore("shared")

	backup = t.TempDir()
	rig.Shell(t, backup, shared, backUpShared)
	s3.Download("shared", filepath.Join(backup, "blobs"))
	restore("restored")
	expect.Has(t, "the log after three restores", w.Log(r.check), "firstwords", "private.txt", "shared.txt", "restored.txt")
	r.deliver()
}

func TestAFullOrRestartedRedisDelaysWorkAndLosesNone(t *testing.T) {
	redis := queuetest.Start(t)
	w := rig.Start(t, rig.Options{Env: []string{"REDIS_URL=" + redis.URL, "SLUICE_SWEEP_EVERY=300ms"}, Cues: true})
	r := submitStoredRun(t, w)
	r.awaitGate()
	limit := func(bytes string) {
		if err := redis.Client().ConfigSet(t.Context(), "maxmemory", bytes).Err(); err != nil {
			t.Fatal(err)
		}
	}
	for _, outage := range []struct {
		name       string
		begin, end func()
	}{
		{"full", func() { limit("1") }, func() { limit("0") }},
		{"restarted", redis.Kill, redis.Restart},
	} {
		r.ask(outage.name, rig.OnCue(outage.name))
		w.Cues.Await(outage.name)
		outage.begin()
		w.Cues.Give(outage.name)
		status := postWebhook(w, w.GitHub.WebhookSecret, "issues", labelledPayload(w, r.issue))
		expect.Equal(t, "the status while Redis is "+outage.name, status, http.StatusServiceUnavailable)
		meanwhile := w.Comment(r.issue, "/status")
		w.AwaitWebhooks()
		outage.end()
		r.awaitRound(outage.name)
		rig.Eventually(t, "the refused command to be taken", func() bool { return w.ThumbedUp(meanwhile) })
	}
	expect.Has(t, "the server's log", w.App.Output(), "raise its maxmemory")
	r.deliver()
}

func TestStorageThatCannotBeTrustedStopsStartUp(t *testing.T) {
	w := rig.Start(t, rig.Options{NoApp: true})
	newer := queuetest.Start(t)
	newer.Load([]byte(`{"sluice:format": {"string": "3"}, "sluice:3:novelty": {"list": ["a"]}}`))
	before := string(newer.Dump())
	for remedy, env := range map[string][]string{
		"run a newer Sluice":              {"REDIS_URL=" + newer.URL},
		"set appendonly yes":              {"REDIS_URL=" + queuetest.Start(t, "--appendonly", "no", "--save", "60 1").URL},
		"set maxmemory-policy noeviction": {"REDIS_URL=" + queuetest.Start(t, "--maxmemory-policy", "volatile-lru").URL},
		"let Sluice write to the folder":  {"SLUICE_BLOB_URL=file://" + os.DevNull},
		"start the server at http://127.0.0.1:": {
			"SLUICE_BLOB_URL=s3://blobs?endpoint=http://" + rig.FreeAddress(t), "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=secret",
		},
	} {
		expect.Has(t, "the refusal", exits(t, 1, slices.Concat(w.Env, env), "serve"), remedy)
	}
	expect.Equal(t, "the state in a newer format", string(newer.Dump()), before)
}
