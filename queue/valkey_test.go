//go:build slow

package queue_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/queue"
	"sluice/queue/queuetest"
)

// valkeyAs returns a folder in which Valkey's server has that name.
func valkeyAs(t *testing.T, name string) string {
	t.Helper()
	program, err := filepath.Abs("../.tools/valkey/bin/valkey-server")
	must(t, err)
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v: run make test-slow", err)
	}
	dir := t.TempDir()
	must(t, os.Symlink(program, filepath.Join(dir, name)))
	return dir
}

func TestValkeyIsThePrivateServerWhereItIsInstalled(t *testing.T) {
	t.Setenv("PATH", valkeyAs(t, "valkey-server"))
	dir := t.TempDir()
	q := queuetest.OpenWith(t, queue.Options{Dir: dir})
	must(t, q.Post(t.Context(), message("a", "kept")))
	must(t, q.Close())
	equal(t, receive(t, newDriver(t, queuetest.OpenWith(t, queue.Options{Dir: dir})).messages), "kept")
}

func TestValkeyPassesTheQueuesTests(t *testing.T) {
	tests := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.skip=Valkey|Blobs")
	tests.Env = append(os.Environ(), "PATH="+valkeyAs(t, "redis-server")+":"+os.Getenv("PATH"))
	if output, err := tests.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: TestAFailOverShowsInTheNextLease") {
		t.Errorf("%v\n%s", err, output)
	}
}
