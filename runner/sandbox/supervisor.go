package sandbox

import (
	"context"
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

	"github.com/cenkalti/backoff/v5"

	"sluice/lists"
	"sluice/runner/sandbox/proc"
)

const supervisorArg = "--sandbox-supervisor"

// mainCalled guards against a test binary that does not call Main, and so would run its tests again inside the
// sandbox.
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
	if err := serveRequest(); err != nil {
		fmt.Fprintln(os.Stderr, "sandbox supervisor:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func serveRequest() error {
	// A task's `kill 1` must not end the supervisor. The signals are caught, since the command would inherit
	// an ignored one.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	control, err := controlConn(controlFD)
	if err != nil {
		return err
	}
	var req request
	if err := gob.NewDecoder(control).Decode(&req); err != nil {
		return err
	}
	if req.Isolated {
		if err := errors.Join(confine(req), sendHandles(control)); err != nil {
			return err
		}
	}
	result, err := req.run(control)
	if err != nil {
		return err
	}
	return gob.NewEncoder(control).Encode(result)
}

// run runs the command until it exits, passes a limit, or Sluice closes the control socket.
func (req request) run(control io.Reader) (outcome, error) {
	marker := "SLUICE_COMMAND=" + rand.Text()
	if !req.Isolated {
		req.Env = append(req.Env, marker)
	}
	if err := errors.Join(closeDescriptorsOnExec(), req.enter()); err != nil {
		return outcome{}, err
	}
	ctx, end := context.WithCancelCause(context.Background())
	defer end(nil)
	go func() {
		_, _ = io.Copy(io.Discard, control)
		end(errors.New("stopped"))
	}()
	servers := daemons{shell: req.Shell, workspace: req.Dir}
	var pid int
	if req.Isolated {
		go func() { end(&ExitError{Code: 128 + int(syscall.SIGKILL), Reason: watchMemory(req.Memory)}) }()
	} else {
		defer func() {
			killTree(lists.Without(append(servers.groups, pid), 0), marker)
			_ = os.RemoveAll(servers.dir)
		}()
	}
	err := servers.start(ctx, req.Daemons)
	if err != nil {
		return outcomeOf(err)
	}
	if pid, err = req.start(); cannotExecute(err) {
		return outcome{NotFound: errors.Unwrap(err).Error()}, nil
	} else if err != nil {
		return outcome{}, err
	}
	if req.Isolated {
		useHeadroom()
	}
	go func() {
		code := proc.Reap(pid)
		if code != 0 {
			servers.reportGone(ctx, req.Daemons, os.NewFile(stderrFD, "stderr"))
		}
		end(&ExitError{Code: code})
	}()
	<-ctx.Done()
	return outcomeOf(context.Cause(ctx))
}

// outcomeOf tells how a command ended from the supervisor's own failures.
func outcomeOf(err error) (outcome, error) {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return outcome{Exit: *exit}, nil
	} else if down, ok := errors.AsType[*DaemonError](err); ok {
		return outcome{Down: down}, nil
	}
	return outcome{}, err
}

// closeDescriptorsOnExec keeps the command from inheriting descriptors, such as those that Sluice's own parent
// left open.
func closeDescriptorsOnExec() error {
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
func (req request) enter() error {
	os.Clearenv()
	for _, entry := range req.Env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("environment variable %q: %w", name, err)
		}
	}
	return os.Chdir(req.Dir)
}

func (req request) start() (pid int, err error) {
	program, err := exec.LookPath(req.Args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, err
	}
	streams := []uintptr{stdinFD, stdoutFD, stderrFD}
	pid, err = syscall.ForkExec(program, req.Args, &syscall.ProcAttr{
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

// killTree is the best that can be done without a sandbox: it kills the
// process groups of a command and its daemons, and the processes that left those but kept its marker.
func killTree(groups []int, marker string) {
	for _, group := range groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	// A process may fork while it is being killed, so the search is repeated until it finds none.
	_, _ = backoff.Retry(context.Background(), func() (_ struct{}, err error) {
		for _, pid := range markedProcesses(marker) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			err = errors.New("a process was still running")
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxTries(100))
}
