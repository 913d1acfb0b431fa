package sandbox

import (
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const supervisorArg = "--sandbox-supervisor"

// Without this check, a test binary that forgot Main would run its tests again inside.
var mainCalled bool

// Main must be called first in main and in TestMain. If this process was
// started to supervise a command, Main does so and never returns.
//
// The supervisor is process 1 of the sandbox: when it exits, the kernel kills
// every process there before bwrap learns of it.
func Main() {
	mainCalled = true
	if len(os.Args) != 2 || os.Args[1] != supervisorArg {
		return
	}
	// syscall.Exit skips the race detector's pause of a second.
	if err := followOrder(); err != nil {
		fmt.Fprintln(os.Stderr, "sandbox supervisor:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func followOrder() error {
	// A task's `kill 1` must not end it. Ignoring signals would be inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	control, err := controlConn(controlFD)
	if err != nil {
		return err
	}
	var job order
	if err := gob.NewDecoder(control).Decode(&job); err != nil {
		return err
	}
	if job.Isolated {
		if err := errors.Join(confine(job), sendHandles(control)); err != nil {
			return err
		}
	}
	result, err := job.carryOut(control)
	if err != nil {
		return err
	}
	return gob.NewEncoder(control).Encode(result)
}

// carryOut runs the command until it exits, passes a limit or lifeline ends.
func (o order) carryOut(lifeline io.Reader) (outcome, error) {
	marker := "SLUICE_COMMAND=" + rand.Text()
	if !o.Isolated {
		o.Env = append(o.Env, marker)
	}
	if err := errors.Join(withholdDescriptors(), o.enter()); err != nil {
		return outcome{}, err
	}
	pid, err := o.start()
	if cannotExecute(err) {
		return outcome{NotFound: errors.Unwrap(err).Error()}, nil
	} else if err != nil {
		return outcome{}, err
	}

	ended := make(chan ExitError, 2)
	go func() { ended <- ExitError{Code: reap(pid)} }()
	if o.Isolated {
		useHeadroom()
		go func() { ended <- ExitError{Code: 128 + int(syscall.SIGKILL), Reason: watchMemory(o.Memory)} }()
	} else {
		defer killTree(pid, marker)
	}
	cut := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		close(cut)
	}()
	select {
	case exit := <-ended:
		return outcome{Exit: exit}, nil
	case <-cut:
		return outcome{}, errors.New("stopped")
	}
}

// withholdDescriptors keeps the command from inheriting any, such as those that
// Sluice's own parent left open.
func withholdDescriptors() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// enter takes on the command's folder and environment, so that the program is
// looked up as the command itself would look it up.
func (o order) enter() error {
	os.Clearenv()
	for _, entry := range o.Env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("environment variable %q: %w", name, err)
		}
	}
	return os.Chdir(o.Dir)
}

func (o order) start() (pid int, err error) {
	program, err := exec.LookPath(o.Args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, err
	}
	streams := []uintptr{controlFD + 1, controlFD + 2, controlFD + 3}
	pid, err = syscall.ForkExec(program, o.Args, &syscall.ProcAttr{
		Env: os.Environ(), Files: streams, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", program, err)
	}
	return pid, nil
}

func cannotExecute(err error) bool {
	var lookup *exec.Error
	return errors.As(err, &lookup) ||
		errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOEXEC)
}

// reap collects orphans, as process 1 must, until pid exits, and returns its code.
func reap(pid int) int {
	for {
		var status syscall.WaitStatus
		if got, _ := syscall.Wait4(-1, &status, 0, nil); got != pid {
			continue
		}
		if status.Signaled() {
			return 128 + int(status.Signal())
		}
		return status.ExitStatus()
	}
}

// killTree is the best that can be done without a sandbox: it kills the
// command's process group, and the processes that left it but kept its marker.
func killTree(group int, marker string) {
	_ = syscall.Kill(-group, syscall.SIGKILL)
	for range 100 {
		marked := markedProcesses(marker)
		if len(marked) == 0 {
			return
		}
		for _, pid := range marked {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
