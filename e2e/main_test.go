// Package e2e tests the real sluice binary from outside, as its users meet it.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sluice/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type files = map[string]string

// start gives a test a world of its own, beside the others.
func start(t *testing.T, o rig.Options) *rig.World {
	t.Helper()
	t.Parallel()
	return rig.New(t, o)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func has(t *testing.T, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !rig.Has(text, word) {
			t.Errorf("%s lacks %q:\n%s", what, word, text)
		}
	}
}

func lacks(t *testing.T, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if rig.Has(text, word) {
			t.Errorf("%s has %q:\n%s", what, word, text)
		}
	}
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		succeeds(t, err)
		return value
	}
}

// tempFile writes a file into a new folder, and returns its path.
func tempFile(t *testing.T, name, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	succeeds(t, os.WriteFile(file, []byte(text), 0o700))
	return file
}

// shell runs a script that must succeed, with the PATH and env, and returns its output.
func shell(t testing.TB, dir string, env []string, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// exits runs sluice to its end, wants that exit status, and returns its output.
func exits(t *testing.T, status int, env []string, args ...string) string {
	t.Helper()
	p := rig.Run(t, env, args...)
	equal(t, fmt.Sprint("the exit status of ", args), p.Wait(), status)
	return p.Output()
}
