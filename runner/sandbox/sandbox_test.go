package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	Main()
	syscall.Umask(0o022)
	os.Exit(m.Run())
}

// open gives a sandbox, with new folders unless spec names some.
func open(t testing.TB, opts Options, spec Spec) *Sandbox {
	t.Helper()
	if spec.Workspace == "" {
		spec.Workspace = t.TempDir()
	}
	if spec.Home == "" {
		spec.Home = t.TempDir()
	}
	s, err := New(t.Context(), opts)
	check(t, err)
	sb, err := s.Open(spec)
	check(t, err)
	t.Cleanup(func() { check(t, sb.Close()) })
	return sb
}

// bothModes runs a test of what holds with and without isolation.
func bothModes(t *testing.T, test func(t *testing.T, opts Options)) {
	t.Run("on", func(t *testing.T) { test(t, Options{}) })
	t.Run("off", func(t *testing.T) { test(t, Options{Off: true}) })
}

func shell(script string, args ...string) []string {
	return append([]string{"sh", "-ec", script, "sh"}, args...)
}

func output(ctx context.Context, sb *Sandbox, args ...string) (string, error) {
	var out bytes.Buffer
	err := sb.Run(ctx, Command{Args: args, Stdout: &out, Stderr: &out})
	return strings.TrimSpace(out.String()), err
}

// sh runs a script that must succeed.
func sh(t testing.TB, sb *Sandbox, script string, args ...string) string {
	t.Helper()
	out, err := output(t.Context(), sb, shell(script, args...)...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// denied runs a script that must fail.
func denied(t *testing.T, sb *Sandbox, script string, args ...string) {
	t.Helper()
	var exit *ExitError
	if out, err := output(t.Context(), sb, shell(script, args...)...); !errors.As(err, &exit) || exit.Code == 127 {
		t.Errorf("%s %q: got %v, want a refusal\n%s", script, args, err, out)
	}
}

func write(t testing.TB, path, content string, mode os.FileMode) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), mode))
	return path
}

// host runs a script outside any sandbox.
func host(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one that says %q", err, word)
		}
	}
}

// The sandbox is built differently for root, so root runs the tests again as
// nobody. Any other user can test only their own way.
func TestAsOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		equal(t, sh(t, open(t, Options{}, Spec{}), "id -u"), "1000")
		return
	}
	t.Parallel()
	dir, err := os.MkdirTemp("", "sandbox-user-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	const nobody = 65534
	check(t, os.Chown(dir, nobody, nobody))
	self, err := os.ReadFile("/proc/self/exe")
	check(t, err)

	cmd := exec.CommandContext(t.Context(), write(t, dir+"/test", string(self), 0o755), "-test.timeout=5m")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "GOCOVERDIR=" + dir}
	cmd.Args = append(cmd.Args, "-test.skip=^TestHostTools") // root's may be out of nobody's reach
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestNewNamesCauseAndRemedy(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	_, err := New(t.Context(), Options{})
	mentions(t, err, "apt install bubblewrap", "SLUICE_SANDBOX=off")
	_, err = New(t.Context(), Options{Off: true})
	check(t, err)

	for complaint, remedy := range map[string]string{
		"bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted": "bwrap-userns-restrict",
		"bwrap: No permissions to create new namespace":                "seccomp=unconfined",
		"bwrap: Unknown option --size":                                 "0.8 or later",
	} {
		write(t, bin+"/bwrap", "#!/bin/sh\necho '"+complaint+"' >&2; exit 1", 0o755)
		_, err = New(t.Context(), Options{})
		mentions(t, err, complaint, remedy, "SLUICE_SANDBOX=off")
	}
	equal(t, strings.Contains(remedy("darwin", exec.ErrNotFound), "macOS"), true)
}

func TestBadSettings(t *testing.T) {
	dir := t.TempDir()
	for want, opts := range map[string]Options{
		"negative":       {Memory: -1},
		"be negative":    {Reserve: -1},
		"no such file":   {Tools: []string{dir + "/missing"}},
		"cannot mount /": {Tools: []string{"/"}},
		"is not a host":  {PrivateHosts: []string{"https://example.com"}},
	} {
		_, err := New(t.Context(), opts)
		mentions(t, err, want)
	}
	s, err := New(t.Context(), Options{})
	check(t, err)
	for want, spec := range map[string]Spec{
		"needs a workspace": {Home: dir},
		"home:":             {Workspace: dir, Home: dir + "/missing"},
		"allowHosts":        {Workspace: dir, Home: dir, AllowHosts: []string{"*"}},
		"cannot mount /tmp": {Workspace: dir, Home: dir, Mounts: []string{"/tmp"}},
		"is empty":          {Workspace: dir, Home: dir, Mounts: []string{""}},
	} {
		_, err := s.Open(spec)
		mentions(t, err, want)
	}
}

func BenchmarkRun(b *testing.B) {
	large := b.TempDir()
	for i := range 20000 {
		write(b, fmt.Sprintf("%s/%d/%d", large, i/100, i), "", 0o644)
	}
	measure := func(name string, spec Spec, quick bool) {
		b.Run(name, func(b *testing.B) {
			sb := open(b, Options{}, spec)
			check(b, sb.Run(b.Context(), Command{Args: []string{"true"}}))
			for b.Loop() {
				check(b, sb.Run(b.Context(), Command{Args: []string{"true"}, Quick: quick}))
			}
		})
	}
	measure("empty", Spec{}, false)
	measure("20000 files", Spec{Workspace: large}, false)
	measure("20000 files, quick", Spec{Workspace: large}, true)
	measure("over 20000 files", Spec{Under: Under{Workspace: large}}, false)
}
