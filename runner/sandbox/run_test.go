package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestStreamsAndExit(t *testing.T) {
	bothModes(t, func(t *testing.T, opts Options) {
		sb := open(t, opts, Spec{})
		var stdout, stderr bytes.Buffer
		err := sb.Run(t.Context(), Command{
			Args:  shell(`cat /dev/stdin; printf %s "$1" >/dev/stderr; exit 7`, "a $b \xff"),
			Stdin: strings.NewReader("in"), Stdout: &stdout, Stderr: &stderr,
		})
		equal(t, exitOf(t, err).Code, 7)
		equal(t, stdout.String(), "in")
		equal(t, stderr.String(), "a $b \xff")
		equal(t, sh(t, sb, "echo 1; echo 2 >&2; echo 3"), "1\n2\n3")
		equal(t, len(sh(t, sb, "head -c 3000000 /dev/zero")), 3000000)

		_, err = output(t.Context(), sb, shell("kill -TERM $$")...)
		equal(t, err.Error(), "exit status 143")
		equal(t, sh(t, sb, "pwd; echo $HOME"), sb.Workspace()+"\n"+sb.Home())
		sh(t, sb, `test -x "$1"`, sb.Self())
	})
}

func exitOf(t *testing.T, err error) *ExitError {
	t.Helper()
	var exit *ExitError
	if !errors.As(err, &exit) {
		t.Fatalf("got %v, want an exit status", err)
	}
	return exit
}

func TestProgramNotFound(t *testing.T) {
	bothModes(t, func(t *testing.T, opts Options) {
		workspace := t.TempDir()
		write(t, workspace+"/plain", "#!/bin/sh", 0o644)
		write(t, workspace+"/orphan", "#!/no/such/interpreter", 0o755)
		sb := open(t, opts, Spec{Workspace: workspace})
		for _, program := range []string{"no-such-program", "./plain", "./orphan"} {
			_, err := output(t.Context(), sb, program)
			equal(t, errors.Is(err, ErrNotFound), true)
			mentions(t, err, program)
		}
		_, err := output(t.Context(), sb, shell("exit 127")...)
		equal(t, errors.Is(err, ErrNotFound), false)
		_, err = output(t.Context(), sb)
		mentions(t, err, "empty")
	})
}

func TestCleanEnvironment(t *testing.T) {
	t.Setenv("SLUICE_WEBHOOK_SECRET", "canary")
	// Unlike Go's own, a duplicated descriptor is inherited.
	file, err := os.Open(write(t, t.TempDir()+"/canary", "", 0o644))
	check(t, err)
	defer file.Close()
	const leaked = 200
	check(t, unix.Dup2(int(file.Fd()), leaked))
	defer syscall.Close(leaked)

	bothModes(t, func(t *testing.T, opts Options) {
		sb := open(t, opts, Spec{})
		var out bytes.Buffer
		check(t, sb.Run(t.Context(), Command{
			Args: shell(`echo $LANG $TERM; env; cat /proc/$PPID/environ || true; ls -l /dev/fd/`),
			Env:  []string{"TERM=command"}, Stdout: &out,
		}))
		if text := out.String(); !strings.HasPrefix(text, "C.UTF-8 command\n") || strings.Contains(text, "canary") || strings.Contains(text, "socket:") {
			t.Errorf("the command saw:\n%s", text)
		}
	})
}

// detach leaves a process in a session of its own, which holds a lock as long as it lives.
const detach = `exec 9>lock; flock 9; (setsid sh -c 'touch detached; exec sleep 600' &)
	until test -e detached; do sleep 0.01; done; echo ready; `

func locked(t *testing.T, workspace string) bool {
	t.Helper()
	file, err := os.Open(workspace + "/lock")
	check(t, err)
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

func waitUnlocked(t *testing.T, workspace string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); locked(t, workspace); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a process outlived its command")
		}
	}
}

// start runs a script, with an input that never ends, until its first line of output.
func start(ctx context.Context, t *testing.T, sb *Sandbox, script string) <-chan error {
	t.Helper()
	stdin, silent := io.Pipe()
	lines, stdout := io.Pipe()
	t.Cleanup(func() { check(t, errors.Join(silent.Close(), lines.Close())) })
	done := make(chan error, 1)
	go func() {
		done <- sb.Run(ctx, Command{Args: shell(script), Stdin: stdin, Stdout: stdout})
		_ = stdout.Close()
	}()
	if _, err := bufio.NewReader(lines).ReadString('\n'); err != nil {
		t.Fatalf("no output: %v", <-done)
	}
	return done
}

func TestWholeTreeDies(t *testing.T) {
	bothModes(t, func(t *testing.T, opts Options) {
		for _, end := range []string{"exit", "cancel", "close"} {
			workspace := t.TempDir()
			sb := open(t, opts, Spec{Workspace: workspace})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if end == "exit" {
				check(t, <-start(ctx, t, sb, detach))
			} else {
				done := start(ctx, t, sb, detach+"trap '' TERM; sleep 600")
				equal(t, locked(t, workspace), true)
				if end == "close" {
					check(t, sb.Close())
					mentions(t, sb.Run(ctx, Command{Args: []string{"true"}}), "closed")
				} else {
					cancel()
				}
				equal(t, errors.Is(<-done, context.Canceled), true)
			}
			if opts.Off {
				waitUnlocked(t, workspace)
			} else if locked(t, workspace) {
				t.Errorf("after %s, a process outlived Run", end)
			}
		}
	})
}

func TestTreeDiesWithSluice(t *testing.T) {
	if workspace := os.Getenv("DOOMED_WORKSPACE"); workspace != "" {
		sb := open(t, Options{}, Spec{Workspace: workspace, Home: workspace})
		t.Fatal(sb.Run(t.Context(), Command{Args: shell(detach + "sleep 600"), Stdout: os.Stdout}))
	}
	workspace := t.TempDir()
	sluice := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^TestTreeDiesWithSluice$")
	sluice.Env = append(os.Environ(), "DOOMED_WORKSPACE="+workspace)
	out, err := sluice.StdoutPipe()
	check(t, err)
	check(t, sluice.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	equal(t, line, "ready\n")
	equal(t, locked(t, workspace), true)
	check(t, sluice.Process.Kill())
	mentions(t, sluice.Wait(), "killed")
	waitUnlocked(t, workspace)
}

func TestCancelWhileStarting(t *testing.T) {
	sb := open(t, Options{}, Spec{})
	for delay := range 25 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(delay)*time.Millisecond)
		_, err := output(ctx, sb, "sleep", "600")
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after %d ms: %v", delay, err)
		}
	}
}

func TestCancelWhileOutputIsNotRead(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	done := start(ctx, t, open(t, Options{}, Spec{}), "yes")
	cancel()
	equal(t, errors.Is(<-done, context.Canceled), true)
}

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	sb := open(t, Options{Memory: 64 << 20}, Spec{})
	// Each holds 30 MB, blocked on a full pipe.
	_, err := output(t.Context(), sb, shell("for i in 1 2 3; do dd if=/dev/zero bs=30M count=1 | sleep 600 & done; wait")...)
	mentions(t, exitOf(t, err), "64 MiB of memory")
	for _, dir := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
		sh(t, sb, "head -c 1M /dev/zero >$1/small", dir)
		denied(t, sb, "head -c 17M /dev/zero >$1/large", dir)
	}
	equal(t, sh(t, sb, "cat /proc/self/oom_score_adj"), "1000")
}

func TestProcessLimit(t *testing.T) {
	t.Parallel()
	for _, opts := range []Options{{Processes: 100}, {Processes: 100, Copies: true}} {
		ctx, cancel := context.WithCancel(t.Context())
		greedy := start(ctx, t, open(t, opts, Spec{}),
			`if sh -c 'i=0; while test $i -lt 200; do sleep 600 & i=$((i+1)); done'; then exit; fi; echo full; exec sleep 600`)
		sh(t, open(t, opts, Spec{}), "for i in $(seq 20); do sleep 600 & done")
		cancel()
		equal(t, errors.Is(<-greedy, context.Canceled), true)
	}
}
