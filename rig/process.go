package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"sluice/app"
	"sluice/config"
)

// patience is how long a test waits for anything. It only matters when the test fails.
const patience = 2 * time.Minute

// quickExit spares a program the race detector's pause of a second when it exits.
const quickExit = "GORACE=atexit_sleep_ms=0"

// Eventually waits until the condition holds. what completes "gave up waiting for".
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	limit := patience
	if set, err := time.ParseDuration(os.Getenv("RIG_PATIENCE")); err == nil {
		limit = set
	}
	for deadline, pause := time.Now().Add(limit), 10*time.Millisecond; ; pause = min(pause*3/2, 250*time.Millisecond) {
		began := time.Now()
		if condition() {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		// A costly condition is asked less often, or it would take the processor from what it waits for.
		time.Sleep(max(pause, min(5*time.Since(began), time.Second)))
	}
}

// Process is a run of sluice. It is stopped when the test ends.
type Process struct {
	*exec.Cmd // nil for a server inside the test's process
	t         testing.TB
	stop      func()
	done      chan struct{}
	status    int // set before done is closed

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
	p.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.Dir, quickExit}, env...)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	p.stop = func() { p.signal(syscall.SIGTERM) }
	p.watch(args, func() int {
		_ = p.Cmd.Wait()
		return p.ProcessState.ExitCode()
	})
	return p
}

// serveInProcess is Run for `sluice serve`, inside the test's process.
func serveInProcess(t testing.TB, env []string) *Process {
	t.Helper()
	variables := slices.Concat([]string{"HOME=" + t.TempDir()}, env)
	var file string
	for _, variable := range variables {
		if value, ok := strings.CutPrefix(variable, "SLUICE_CONFIG="); ok {
			file = value
		}
	}
	settings, err := config.LoadServer(file, variables)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context())) // a failure is explained before the App stops
	p := &Process{t: t, stop: stop, done: make(chan struct{})}
	p.watch([]string{"serve"}, func() int {
		if err := app.Serve(ctx, settings, app.Host{Log: p, Program: helper}); err != nil {
			fmt.Fprintln(p, "sluice:", err)
			return 1
		}
		return 0
	})
	return p
}

// watch calls run, which returns the exit status, and looks at the output when the test ends.
func (p *Process) watch(args []string, run func() int) {
	go func() {
		defer close(p.done)
		p.status = run()
	}()
	p.t.Cleanup(func() {
		if p.t.Failed() && os.Getenv("RIG_STACKS") != "" {
			p.printStacks()
		}
		p.Stop()
		if output := p.Output(); strings.Contains(output, "DATA RACE") || strings.Contains(output, "panic") {
			p.t.Error("sluice raced or panicked")
		}
		if p.t.Failed() {
			p.t.Logf("the output of sluice %q:\n%s", args, p.Output())
		}
	})
}

func (p *Process) printStacks() {
	if p.Cmd == nil {
		_ = pprof.Lookup("goroutine").WriteTo(p, 1)
		return
	}
	p.signal(syscall.SIGQUIT)
	p.Wait()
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
	return p.status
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
func (p *Process) Stop() {
	p.stop()
	p.Wait()
}

// Kill is kill -9.
func (p *Process) Kill() {
	p.t.Helper()
	if p.Cmd == nil {
		p.t.Fatal("only the sluice binary can be killed, so this test belongs in e2e")
	}
	p.signal(syscall.SIGKILL)
	p.Wait()
}

func (p *Process) signal(signal syscall.Signal) { _ = p.Process.Signal(signal) } // it may have ended already

// Shell runs a script that must succeed, with the PATH and env, and returns its output.
func Shell(t testing.TB, dir string, env []string, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}
