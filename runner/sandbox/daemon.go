package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// LogsVariable names the folder that has each daemon's output, as NAME.log.
	LogsVariable = "SLUICE_SERVICES"
	// WorkspaceVariable names the workspace for a daemon, which starts elsewhere.
	WorkspaceVariable = "SLUICE_WORKSPACE"

	readyInterval = 25 * time.Millisecond
	logTail       = 8 << 10
)

// Daemon is a server that runs inside, beside a command. A repository's settings call it a service. The
// supervisor starts it, so it is none of the command's processes.
type Daemon struct {
	Name, Run string
	// It is ready when Port takes connections and the script Ready passes. Either may be unset.
	Port    int
	Ready   string
	Timeout time.Duration
}

// DaemonError reports a daemon that did not get ready. The command was not started.
type DaemonError struct {
	Name, Cause string
	Log         string // the end of its output
}

func (e *DaemonError) Error() string { return fmt.Sprintf("the service `%s` %s", e.Name, e.Cause) }

// DaemonsTime is the longest that a command may have to wait for its daemons.
func (sb *Sandbox) DaemonsTime() (sum time.Duration) {
	for _, d := range sb.spec.Daemons {
		sum += d.Timeout
	}
	return sum
}

// daemons are those of one command, in the supervisor.
type daemons struct {
	shell, workspace string
	dir              string // has a folder and a log for each
	groups           []int
}

// start starts each daemon when the one before is ready.
func (ds *daemons) start(ctx context.Context, all []Daemon) (err error) {
	if len(all) == 0 {
		return nil
	}
	if ds.dir, err = os.MkdirTemp("/tmp", "services-"); err != nil {
		return err
	}
	if err := os.Setenv(LogsVariable, ds.dir); err != nil {
		return err
	}
	for _, d := range all {
		if err := ds.startOne(ctx, d); err != nil {
			return cmp.Or[error](context.Cause(ctx), &DaemonError{Name: d.Name, Cause: err.Error(), Log: tail(ds.log(d))})
		}
	}
	return nil
}

func (ds *daemons) startOne(ctx context.Context, d Daemon) error {
	if d.Port != 0 && listens(ctx, d.Port) { // Whatever answers there would pass for the daemon.
		return fmt.Errorf("cannot have port %d, which is in use", d.Port)
	}
	log, err := os.OpenFile(ds.log(d), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	defer log.Close()
	server := ds.command(context.WithoutCancel(ctx), d, d.Run)
	server.Stdout, server.Stderr = log, log
	if err = ds.makeFolder(d); err == nil {
		err = server.Start()
	}
	if err != nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	ds.groups = append(ds.groups, server.Process.Pid)

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		if err := server.Wait(); err != nil { // One that ends well may have left its server in the background.
			fail(fmt.Errorf("ended before it was ready, with %w", err))
		}
	}()
	return ds.awaitReady(ctx, d, log)
}

func (ds *daemons) awaitReady(ctx context.Context, d Daemon, log io.Writer) error {
	limited, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	for d.Port != 0 && !listens(limited, d.Port) {
		if !pause(limited, readyInterval) {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("did not open port %d within its `timeout` of %s", d.Port, d.Timeout))
		}
	}
	var said string
	for d.Ready != "" {
		last, err := ds.runReady(limited, d)
		if err == nil {
			break
		}
		if said = cmp.Or(last, said); !pause(limited, 4*readyInterval) {
			_, _ = io.WriteString(log, said)
			return cmp.Or(context.Cause(ctx), fmt.Errorf("did not pass its `ready` command within its `timeout` of %s", d.Timeout))
		}
	}
	return nil
}

// runReady keeps the output apart from the daemon's log, which its repeats would crowd out.
func (ds *daemons) runReady(ctx context.Context, d Daemon) (said string, err error) {
	output, err := os.Create(filepath.Join(ds.dir, d.Name+".ready"))
	if err != nil {
		return err.Error(), err
	}
	defer output.Close()
	check := ds.command(ctx, d, d.Ready)
	check.Stdout, check.Stderr = output, output
	err = check.Run()
	return tail(output.Name()), err
}

func pause(ctx context.Context, d time.Duration) (goOn bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func listens(ctx context.Context, port int) bool {
	for _, host := range []string{"127.0.0.1", "::1"} {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
			_ = conn.Close()
			return conn.LocalAddr().String() != conn.RemoteAddr().String() // TCP lets a socket reach itself.
		}
	}
	return false
}

func (ds *daemons) command(ctx context.Context, d Daemon, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, ds.shell, "-e", "-c", script)
	cmd.Dir, cmd.SysProcAttr = ds.folder(d), &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(cmd.Environ(), WorkspaceVariable+"="+ds.workspace)
	return cmd
}

func (ds *daemons) folder(d Daemon) string { return filepath.Join(ds.dir, d.Name+".d") }
func (ds *daemons) log(d Daemon) string    { return filepath.Join(ds.dir, d.Name+".log") }

// makeFolder makes the folder in which a daemon starts. Through its links, the repository's paths work there,
// while the files that servers drop where they stand stay out of the workspace.
func (ds *daemons) makeFolder(d Daemon) error {
	entries, err := os.ReadDir(ds.workspace)
	err = errors.Join(err, os.Mkdir(ds.folder(d), 0o700))
	for _, entry := range entries {
		err = errors.Join(err, os.Symlink(filepath.Join(ds.workspace, entry.Name()), filepath.Join(ds.folder(d), entry.Name())))
	}
	return err
}

// tail returns the end of a log. It starts with a whole line, since half a secret is not recognised.
func tail(path string) string {
	log, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer log.Close()
	start, _ := log.Seek(-logTail, io.SeekEnd) // A short log is read from its start.
	end, _ := io.ReadAll(io.LimitReader(log, logTail))
	text := strings.ToValidUTF8(strings.ReplaceAll(string(end), "\x00", ""), "\uFFFD")
	if start > 0 {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

// reportGone says which daemons have died since they were ready, which may be why a command has failed.
func (ds *daemons) reportGone(ctx context.Context, all []Daemon, to io.Writer) {
	for _, d := range all {
		if d.Port != 0 && !listens(ctx, d.Port) {
			fmt.Fprintf(to, "\nSluice: the service `%s` no longer answers on port %d. Its log ends:\n%s", d.Name, d.Port, tail(ds.log(d)))
		}
	}
}
