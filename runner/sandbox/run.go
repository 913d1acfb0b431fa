package sandbox

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// stopGrace is how long a supervisor may take to stop before it is killed.
const stopGrace = 10 * time.Second

// ErrNotFound is wrapped by the error for a program that doesn't exist or can't be executed.
var ErrNotFound = exec.ErrNotFound

// notFoundError is [ErrNotFound] with the name of the program and the cause.
type notFoundError string

func (e notFoundError) Error() string { return string(e) }
func (notFoundError) Unwrap() error   { return ErrNotFound }

// ExitError reports a command that ran and failed.
type ExitError struct {
	// Code is the exit status, or 128 plus the number of the fatal signal.
	Code int
	// Reason is set when the sandbox ended the command for passing a limit.
	Reason string
	// Disk says that the limit was one on disk space. The workspace and home still hold what
	// the command wrote: the caller must delete them soon, and must commit none of it.
	Disk bool
}

func (e *ExitError) Error() string {
	if e.Reason != "" {
		return e.Reason
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// Command is a program to run in the workspace.
type Command struct {
	// Args starts with the program, which is looked up on the sandbox's PATH.
	Args []string
	// Env is added to the sandbox's clean environment, as NAME=value.
	Env []string
	// Stdin need not end: Run leaves its last Read pending. Nil is empty.
	Stdin io.Reader
	// Stdout and Stderr may be nil, or the same writer.
	Stdout, Stderr io.Writer
	// Quick makes the workspace and the home read-only, and skips the walk that gives their files to the
	// task's user. So the command may be unable to read what Sluice has added since the last command. It gets no daemons.
	Quick bool
}

// Run runs a command until its main process exits, ctx ends or the sandbox closes.
// Every process that it started is dead when Run returns. The error is an
// *ExitError or a *DaemonError, wraps ErrNotFound, is the context's, or is the sandbox's own failure.
func (sb *Sandbox) Run(ctx context.Context, c Command) error {
	sb.running.RLock()
	defer sb.running.RUnlock()
	switch {
	case len(c.Args) == 0:
		return errors.New("sandbox: the command is empty")
	case sb.lifetime.Err() != nil:
		return errors.New("sandbox: it is closed")
	case ctx.Err() != nil:
		return ctx.Err()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(sb.lifetime, cancel)()

	own, err := sb.folders(c)
	if err == nil && !c.Quick {
		err = sb.runtime.chownAll(sb.spec.Home, sb.uid)
	}
	if err == nil && !c.Quick && !sb.spec.Owned {
		err = sb.runtime.chownAll(sb.spec.Workspace, sb.uid)
	}
	if err != nil {
		return fmt.Errorf("sandbox: %w", errors.Join(err, own.release()))
	}
	err = sb.runtime.withDiskLimits(ctx, own, func(ctx context.Context, m *diskMonitor) error { return sb.supervise(ctx, c, m) })
	if releaseErr := own.release(); releaseErr != nil {
		return errors.Join(err, fmt.Errorf("sandbox: %w", releaseErr))
	}
	return err
}

// supervise starts a supervisor, gives it the command and waits for its outcome.
func (sb *Sandbox) supervise(ctx context.Context, c Command, m *diskMonitor) error {
	var files extraFiles
	control, err := files.addControl()
	if err != nil {
		return err
	}
	defer control.Close()
	streams, err := sb.connect(c, &files)
	defer streams.finish(ctx, sb.runtime.opts.Off)
	if err != nil {
		files.close()
		return err
	}

	var stderr bytes.Buffer
	cmd, err := sb.supervisor(ctx, m.folders, &files)
	if err == nil {
		cmd.Stderr = &stderr
		// The supervisor ends everything when its input ends: now, or when Sluice dies.
		// Killing bwrap instead would leave no way to wait for the processes inside.
		cmd.Cancel = control.CloseWrite
		err = cmd.Start()
	}
	files.close()
	if err != nil {
		return errors.Join(err, ctx.Err())
	}
	exited := make(chan struct{})
	go killIfStuck(ctx, cmd.Process.Pid, exited)
	result, exchangeErr := sb.exchange(control, c, m)
	_ = control.CloseWrite()
	waitErr := cmd.Wait()
	close(exited)

	switch {
	case exchangeErr == nil:
		return result.err(c.Args[0])
	case ctx.Err() != nil:
		return ctx.Err()
	case stderr.Len() > 0:
		return errors.New(strings.TrimSpace(stderr.String()))
	default:
		return fmt.Errorf("the sandbox ended unexpectedly: %w", errors.Join(waitErr, exchangeErr))
	}
}

func (sb *Sandbox) supervisor(ctx context.Context, own folders, files *extraFiles) (*exec.Cmd, error) {
	program, args := sb.runtime.self, []string{supervisorArg}
	if !sb.runtime.opts.Off {
		options, err := sb.bwrapOptions(own, files)
		if err != nil {
			return nil, err
		}
		program, args = sb.runtime.bwrap, append(options, args...)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	// It gets none of Sluice's secrets. A collection of garbage while the program starts would double the cost of that.
	cmd.Env = []string{"GOGC=400"}
	cmd.Dir = "/"
	cmd.ExtraFiles = *files
	cmd.SysProcAttr = new(syscall.SysProcAttr)
	if sb.runtime.namespace != nil {
		*cmd.SysProcAttr = *sb.runtime.namespace
	}
	cmd.SysProcAttr.Setsid = true // The task must not be able to type into Sluice's terminal.
	return cmd, nil
}

func killIfStuck(ctx context.Context, group int, exited <-chan struct{}) {
	select {
	case <-exited:
	case <-ctx.Done():
		select {
		case <-exited:
		case <-time.After(stopGrace):
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
	}
}

// exchange sends the request, serves the listener that the supervisor opened in its
// network, and reads the outcome.
func (sb *Sandbox) exchange(control *net.UnixConn, c Command, m *diskMonitor) (result outcome, err error) {
	opts := sb.runtime.opts
	req := request{
		Args: c.Args, Env: sb.environment(c.Env), Dir: sb.Workspace(), Shell: sb.Shell(), Daemons: sb.spec.Daemons,
		Isolated: !opts.Off, UID: sb.uid, Memory: opts.Memory, Processes: opts.Processes,
	}
	if c.Quick {
		req.Daemons = nil
	}
	if err := gob.NewEncoder(control).Encode(req); err != nil {
		return result, err
	}
	if req.Isolated {
		listener, proc, err := receiveHandles(control)
		if err != nil {
			return result, err
		}
		m.proc.Store(proc)
		defer listener.Close()
		sb.serve(listener)
	}
	err = gob.NewDecoder(control).Decode(&result)
	return result, err
}

// extraFiles are the files that the supervisor finds from descriptor 3 on.
type extraFiles []*os.File

// add takes over file and returns its descriptor in the supervisor.
func (f *extraFiles) add(file *os.File) string {
	*f = append(*f, file)
	return fmt.Sprint(controlFD + len(*f) - 1)
}

func (f *extraFiles) close() {
	for _, file := range *f {
		_ = file.Close()
	}
	*f = nil
}
