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
	"slices"
	"strings"
	"syscall"
	"time"
)

// stopGrace is how long a supervisor may take to stop before it is killed.
const stopGrace = 10 * time.Second

// ErrNotFound is wrapped by the error for a program that doesn't exist or can't be executed.
var ErrNotFound = exec.ErrNotFound

// notFoundError is ErrNotFound in more exact words.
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
	// Args starts with the program, which is looked up on the box's PATH.
	Args []string
	// Env is added to the box's clean environment, as NAME=value.
	Env []string
	// Stdin need not end: Run leaves its last Read pending. Nil is empty.
	Stdin io.Reader
	// Stdout and Stderr may be nil, or the same writer.
	Stdout, Stderr io.Writer
	// Quick makes the workspace and the home read-only, and starts without looking through them.
	// It is for a command that follows another: what Sluice has added since may be closed to it.
	Quick bool
}

// Run runs a command until its main process exits, ctx ends or the box closes.
// Every process that it started is dead when Run returns. The error is an
// *ExitError, wraps ErrNotFound, is the context's, or is the sandbox's own failure.
func (b *Box) Run(ctx context.Context, c Command) error {
	b.running.RLock()
	defer b.running.RUnlock()
	switch {
	case len(c.Args) == 0:
		return errors.New("sandbox: the command is empty")
	case b.open.Err() != nil:
		return errors.New("sandbox: the box is closed")
	case ctx.Err() != nil:
		return ctx.Err()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.open, cancel)()

	own, err := b.folders(c)
	if err == nil && !c.Quick {
		err = b.sandbox.lend(b.spec.Home, b.uid)
	}
	if err == nil && !c.Quick && !b.spec.Lent {
		err = b.sandbox.lend(b.spec.Workspace, b.uid)
	}
	if err != nil {
		return fmt.Errorf("sandbox: %w", errors.Join(err, own.release()))
	}
	err = b.sandbox.metered(ctx, own, func(ctx context.Context, m *meter) error { return b.supervise(ctx, c, m) })
	if releaseErr := own.release(); releaseErr != nil {
		return errors.Join(err, fmt.Errorf("sandbox: %w", releaseErr))
	}
	return err
}

// supervise starts a supervisor, gives it the command and waits for its outcome.
func (b *Box) supervise(ctx context.Context, c Command, m *meter) error {
	var files inherited
	control, err := files.addControl()
	if err != nil {
		return err
	}
	defer control.Close()
	streams, err := b.connect(c, &files)
	defer streams.finish(ctx, b.sandbox.opts.Off)
	if err != nil {
		files.close()
		return err
	}

	var complaints bytes.Buffer
	cmd, err := b.supervisor(ctx, m.folders, &files)
	if err == nil {
		cmd.Stderr = &complaints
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
	result, talkErr := b.talk(control, c, m)
	_ = control.CloseWrite()
	waitErr := cmd.Wait()
	close(exited)

	switch {
	case talkErr == nil:
		return result.err(c.Args[0])
	case ctx.Err() != nil:
		return ctx.Err()
	case complaints.Len() > 0:
		return errors.New(strings.TrimSpace(complaints.String()))
	default:
		return fmt.Errorf("the sandbox ended unexpectedly: %w", errors.Join(waitErr, talkErr))
	}
}

func (b *Box) supervisor(ctx context.Context, own folders, files *inherited) (*exec.Cmd, error) {
	program, args := b.sandbox.self, []string{supervisorArg}
	if !b.sandbox.opts.Off {
		options, err := b.bwrapOptions(own, files)
		if err != nil {
			return nil, err
		}
		program, args = b.sandbox.bwrap, slices.Concat(options, []string{"--", insideSelf}, args)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{} // nil would pass on Sluice's secrets
	cmd.Dir = "/"
	cmd.ExtraFiles = *files
	cmd.SysProcAttr = new(syscall.SysProcAttr)
	if b.sandbox.namespace != nil {
		*cmd.SysProcAttr = *b.sandbox.namespace
	}
	cmd.SysProcAttr.Setsid = true // no terminal to type into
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

// talk sends the order, serves the listener that the supervisor opened in its
// network, and reads the outcome.
func (b *Box) talk(control *net.UnixConn, c Command, m *meter) (result outcome, err error) {
	opts := b.sandbox.opts
	job := order{
		Args: c.Args, Env: b.environment(c.Env), Dir: b.Workspace(),
		Isolated: !opts.Off, UID: b.uid, Memory: opts.Memory, Processes: opts.Processes,
	}
	if err := gob.NewEncoder(control).Encode(job); err != nil {
		return result, err
	}
	if job.Isolated {
		listener, proc, err := receiveHandles(control)
		if err != nil {
			return result, err
		}
		m.proc.Store(proc)
		defer listener.Close()
		b.serve(listener)
	}
	err = gob.NewDecoder(control).Decode(&result)
	return result, err
}

// inherited are the files that the supervisor finds from descriptor 3 on.
type inherited []*os.File

// add takes over file and returns its descriptor in the supervisor.
func (f *inherited) add(file *os.File) string {
	*f = append(*f, file)
	return fmt.Sprint(controlFD + len(*f) - 1)
}

func (f *inherited) close() {
	for _, file := range *f {
		_ = file.Close()
	}
	*f = nil
}
