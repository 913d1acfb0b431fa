package rig

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"sluice/queue/queuetest"
)

// patience is how long a test waits for anything. It only matters when the test fails.
const patience = 2 * time.Minute

// QuickExit spares a program the race detector's pause of a second when it exits.
const QuickExit = "GORACE=atexit_sleep_ms=0"

// Eventually waits until the condition holds. what completes "gave up waiting for".
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	limit := patience
	if set, err := time.ParseDuration(os.Getenv("RIG_PATIENCE")); err == nil {
		limit = set
	}
	for deadline, pause := time.Now().Add(limit), 10*time.Millisecond; !condition(); pause = min(pause*3/2, 250*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	return "127.0.0.1:" + queuetest.Ports(t, 1)[0]
}

// Process is a run of the sluice binary. It is stopped when the test ends.
type Process struct {
	*exec.Cmd
	t    testing.TB
	done chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Run starts sluice in an empty folder, with a clean environment plus env.
func Run(t testing.TB, env []string, args ...string) *Process {
	t.Helper()
	return start(t, t.TempDir(), env, Sluice, args...)
}

// RunScript is Run for a shell script that ends by running sluice, which takes the shell's place.
func RunScript(t testing.TB, dir string, env []string, script string) *Process {
	t.Helper()
	return start(t, dir, env, "sh", "-ec", "alias sluice='exec \"$0\"'\n"+script, Sluice)
}

func start(t testing.TB, dir string, env []string, program string, args ...string) *Process {
	t.Helper()
	p := &Process{Cmd: exec.Command(program, args...), t: t, done: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr = dir, p, p
	p.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.Dir, QuickExit}, env...)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		_ = p.Cmd.Wait()
	}()
	t.Cleanup(func() {
		if t.Failed() && os.Getenv("RIG_STACKS") != "" {
			p.end(syscall.SIGQUIT)
		}
		p.Stop()
		if output := p.Output(); strings.Contains(output, "DATA RACE") || strings.Contains(output, "panic") {
			t.Error("sluice raced or panicked")
		}
		if t.Failed() {
			t.Logf("the output of sluice %q:\n%s", args, p.Output())
		}
	})
	return p
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output is what the process has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end, and returns its exit status.
func (p *Process) Wait() int {
	p.t.Helper()
	Eventually(p.t, "sluice to exit", p.Exited)
	return p.ProcessState.ExitCode()
}

// Await waits until the process has printed the text.
func (p *Process) Await(text string) {
	p.t.Helper()
	Eventually(p.t, "sluice to print "+text, func() bool {
		exited := p.Exited()
		printed := strings.Contains(p.Output(), text)
		if exited && !printed {
			p.t.Fatalf("sluice exited before it printed %q", text)
		}
		return printed
	})
}

// Stop asks the process to end, and waits for that.
func (p *Process) Stop() { p.end(syscall.SIGTERM) }

// Kill is kill -9.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

func (p *Process) end(signal syscall.Signal) {
	_ = p.Process.Signal(signal) // it may have ended already
	p.Wait()
}
