package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sluice/app/e2e/rig"
	"sluice/queue/queuetest"
)

// operate runs shell commands as docs/storage.md gives them, in the folder of a backup.
func operate(t *testing.T, backup, script string, env ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = backup, append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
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
	w := start(t, rig.Options{NoApp: true})
	data := shortDataDir(t)
	w.Serve(data)
	r := submitStoredRun(t, w)
	r.awaitGate()

	// From one data folder to another, while Sluice runs.
	backup := t.TempDir()
	operate(t, backup, `redis-cli -s "$SLUICE_DATA_DIR/redis/redis.sock" --rdb redis.rdb; cp -a "$SLUICE_DATA_DIR/blobs" blobs`, data)
	w.App.Kill()
	data = shortDataDir(t)
	operate(t, backup, `mkdir -p -m 700 "$SLUICE_DATA_DIR/redis"
		cp redis.rdb "$SLUICE_DATA_DIR/redis/appendonly.aof"; cp -a blobs "$SLUICE_DATA_DIR/blobs"`, data)
	w.Serve(data)
	r.round("private")

	// From there to a shared Redis and a bucket, and from those to new ones.
	s3 := queuetest.StartS3(t)
	restore := func(prefix string) *queuetest.Server {
		w.App.Kill()
		redis := queuetest.New(t)
		operate(t, backup, `cp redis.rdb "$REDIS_DIR/appendonly.aof"`, "REDIS_DIR="+redis.Dir)
		redis.Restart()
		s3.Upload(filepath.Join(backup, "blobs"), prefix)
		w.Serve(append(s3.Env(prefix), "REDIS_URL="+redis.URL, ownDataDir(t))...)
		r.round(prefix)
		return redis
	}
	backup = t.TempDir()
	operate(t, backup, `redis-cli -s "$SLUICE_DATA_DIR/redis/redis.sock" --rdb redis.rdb; cp -a "$SLUICE_DATA_DIR/blobs" blobs`, data)
	redis := restore("shared")

	backup = t.TempDir()
	operate(t, backup, `redis-cli -s "$REDIS_DIR/redis.sock" --rdb redis.rdb`, "REDIS_DIR="+redis.Dir)
	s3.Download("shared", filepath.Join(backup, "blobs"))
	restore("restored")
	has(t, "the log after three restores", w.Log(r.check), "firstwords", "private.txt", "shared.txt", "restored.txt")
	r.deliver()
}

func TestAFullOrRestartedRedisDelaysWorkAndLosesNone(t *testing.T) {
	redis, cues := queuetest.Start(t), rig.NewCues(t)
	w := start(t, rig.Options{Env: []string{"REDIS_URL=" + redis.URL, "SLUICE_SWEEP_EVERY=300ms"}, Settings: cues.Settings()})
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
		cues.Await(outage.name)
		outage.begin()
		cues.Give(outage.name)
		status := postWebhook(w, w.GitHub.WebhookSecret, "issues", labelledPayload(w, r.issue))
		equal(t, "the status while Redis is "+outage.name, status, http.StatusServiceUnavailable)
		meanwhile := w.Comment(r.issue, "/status")
		if err := w.GitHub.Settle(t.Context()); err != nil {
			t.Fatal(err)
		}
		outage.end()
		r.awaitRound(outage.name)
		rig.Eventually(t, "the refused command to be taken", func() bool { return w.ThumbedUp(meanwhile) })
	}
	has(t, "the server's log", w.App.Output(), "raise its maxmemory")
	r.deliver()
}

func TestStorageThatCannotBeTrustedStopsStartUp(t *testing.T) {
	w := start(t, rig.Options{NoApp: true})
	newer := queuetest.Start(t)
	newer.Load([]byte(`{"sluice:format": {"string": "2"}, "sluice:2:novelty": {"list": ["a"]}}`))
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
		app := rig.Run(t, append(w.Env[:len(w.Env):len(w.Env)], env...), "serve")
		equal(t, "the exit status", app.Wait(), 1)
		has(t, "the refusal", app.Output(), remedy)
	}
	equal(t, "the state in a newer format", string(newer.Dump()), before)
}
