package queuetest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const diskVariable = "SMALL_DISK"

// WithSmallDisk is the start of a command line. The program that follows keeps the process and
// its user, and is alone in seeing a tmpfs on dir. The options are mount's, such as size=16M.
func WithSmallDisk(dir, options string) []string {
	const mount = `mount -t tmpfs -o "$1" small "$2"; shift 2; exec "$@"`
	if os.Geteuid() == 0 {
		return []string{"unshare", "--mount", "sh", "-ec", mount, "sh", options, dir}
	}
	return []string{
		"unshare", "--mount", "--map-root-user", "sh", "-ec", mount, "sh", options, dir,
		"unshare", fmt.Sprint("--map-user=", os.Geteuid()), fmt.Sprint("--map-group=", os.Getegid()),
	}
}

// OnSmallDisk runs the calling test again in a process that has a small disk, and calls test there.
func OnSmallDisk(t *testing.T, options string, test func(dir string)) {
	t.Helper()
	if dir := os.Getenv(diskVariable); dir != "" {
		test(dir)
		return
	}
	dir := t.TempDir()
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	args := append(WithSmallDisk(dir, options), os.Args[0], "-test.run="+only, "-test.timeout=2m", "-test.v")
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Env = append(os.Environ(), diskVariable+"="+dir, "GORACE=atexit_sleep_ms=0")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, out)
	}
}

// Fill takes all that is left of the small disk on dir, until free is called.
func Fill(t testing.TB, dir string) (free func()) {
	t.Helper()
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil || disk.Blocks*uint64(disk.Bsize) > 1<<30 {
		t.Fatalf("%s is not on a small disk (%v)", dir, err)
	}
	file, err := os.CreateTemp(dir, "filler-")
	for chunk := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(chunk)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	return func() {
		if err := errors.Join(file.Close(), os.Remove(file.Name())); err != nil {
			t.Fatal(err)
		}
	}
}
