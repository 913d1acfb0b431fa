package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	socketName    = "redis.sock"
	maxSocketPath = 103 // macOS's limit; Linux allows 107

	// stopWithParent runs a program that gets SIGTERM when its standard input closes, as it does when we
	// die in any way. The program keeps descriptor 3, its lock on the folder.
	stopWithParent = `umask 077; exec 4<&0; (read -r _ <&4; kill 0) >/dev/null 2>&1 3>&- & exec "$@" 4<&-`
)

// server is a private redis-server that is started again if it dies, and never outlives us.
type server struct {
	program string
	dir     string
	socket  string
	inUse   *os.File // locked for as long as we or the server live
	cleanUp []func()
}

func startServer(ctx context.Context, dir string, log *slog.Logger) (*server, error) {
	s := &server{}
	if err := s.prepare(ctx, dir); err != nil {
		s.stop()
		return nil, err
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	starting, exited := context.WithCancelCause(ctx)
	done := make(chan struct{})
	s.cleanUp = append(s.cleanUp, func() { cancel(); <-done })
	go func() {
		defer close(done)
		var last error
		_ = retry(running, 500*time.Millisecond, always, func() error {
			if last != nil {
				log.Error("starting the private Redis again", "cause", last)
			}
			last = s.run(running)
			exited(last)
			return last
		})
	}()
	// The server listens before it has read its files, so only an answer shows that it is ready.
	if retry(starting, 5*time.Millisecond, always, func() error { return s.ping(starting) }) != nil {
		err := context.Cause(starting)
		s.stop()
		return nil, err
	}
	return s, nil
}

// ServerProgram finds the program of a private server, which is Redis or Valkey.
func ServerProgram() (string, error) {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", errors.New("neither redis-server nor valkey-server is on the PATH: install one (apt install redis-server, brew install redis)")
}

func (s *server) prepare(ctx context.Context, dir string) (err error) {
	if dir == "" {
		return errors.New("the queue needs REDIS_URL or a data folder")
	}
	if s.program, err = ServerProgram(); err != nil {
		return fmt.Errorf("%w, or set REDIS_URL", err)
	}
	if s.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("make the data folder: %w", err)
	}
	ours, err := lock(ctx, filepath.Join(s.dir, "sluice.lock"), time.Second)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return fmt.Errorf("another Sluice is using %s: stop it, or give this one its own SLUICE_DATA_DIR (replicas share a REDIS_URL)", s.dir)
	} else if err != nil {
		return err
	}
	s.cleanUp = append(s.cleanUp, func() { _ = ours.Close() })

	// A killed Sluice's server may still be closing its files.
	if s.inUse, err = lock(ctx, filepath.Join(s.dir, "redis.lock"), 30*time.Second); err != nil {
		return fmt.Errorf("an earlier redis-server still uses %s; stop it: %w", s.dir, err)
	}
	s.cleanUp = append(s.cleanUp, func() { _ = s.inUse.Close() })

	s.socket = filepath.Join(s.dir, socketName)
	if len(s.socket) > maxSocketPath {
		short, err := os.MkdirTemp("/tmp", "sluice-")
		if err != nil {
			return fmt.Errorf("%s is too long a path for a socket, and: %w", s.dir, err)
		}
		link := s.socket // by which Join finds it
		s.socket = filepath.Join(short, socketName)
		s.cleanUp = append(s.cleanUp, func() { _, _ = os.Remove(link), os.RemoveAll(short) })
		_ = os.Remove(link)
		return os.Symlink(s.socket, link)
	}
	return nil
}

// run runs the server until it exits or ctx ends, and says why it is over.
func (s *server) run(ctx context.Context) error {
	// A full disk ends the server, and half a rewrite of its file would keep the disk full.
	_ = folder(s.dir).remove(ctx, "temp-")
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", stopWithParent, "sh", s.program,
		"--port", "0", "--unixsocket", s.socket, "--unixsocketperm", "600",
		"--appendonly", "yes", "--appendfsync", "always", "--save", "", "--repl-diskless-sync-delay", "0", "--loglevel", "warning",
		"--hash-max-ziplist-value", "1024") // A state of such fields then takes a quarter less memory.
	output := NewHeadTail(0, 2<<10)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Dir, cmd.Env, cmd.ExtraFiles = s.dir, []string{"LC_ALL=C"}, []*os.File{s.inUse}
	// In a session of its own it gets no Ctrl-C, and so is still there while we drain.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cmd.Cancel, cmd.WaitDelay = input.Close, 10*time.Second
	_ = cmd.Run() // Any exit is unasked for, or expected; its state and output say the rest.
	return fmt.Errorf("%s ended (%v) in %s:\n%s", filepath.Base(s.program), cmd.ProcessState, s.dir, output)
}

// ping uses a new client each time, since one that keeps failing to connect slows its tries to one a second.
func (s *server) ping(ctx context.Context) error {
	probe := redis.NewClient(&redis.Options{Network: "unix", Addr: s.socket, MaxRetries: noRetries, DialerRetries: 1})
	return errors.Join(probe.Ping(ctx).Err(), probe.Close())
}

func (s *server) stop() {
	for i := len(s.cleanUp) - 1; i >= 0; i-- {
		s.cleanUp[i]()
	}
}

// lock locks a file until all who have it open have closed it or died.
func lock(ctx context.Context, path string, timeout time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = retry(ctx, 10*time.Millisecond, always, func() error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) })
	if err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
	}
	return file, nil
}
