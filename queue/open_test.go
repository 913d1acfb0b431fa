package queue_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"sluice/queue"
	"sluice/queue/queuetest"
)

const childVariable = "QUEUE_TEST_CHILD_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(childVariable); dir != "" {
		fmt.Println(child(dir))
		return
	}
	m.Run()
}

// child is a process for tests to signal. It holds a mailbox until it is interrupted, and then drains.
func child(dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	q, err := queue.Open(ctx, queue.Options{Dir: dir, Lease: shortLease})
	if err != nil {
		return err
	}
	defer q.Close()
	if err := q.Post(ctx, message("a", "acknowledged")); err != nil {
		return err
	}
	return q.Serve(ctx, 1, func(ctx context.Context, l *queue.Lease) error {
		fmt.Println("holding")
		<-ctx.Done()
		return l.Commit(ctx, queue.Change{Ack: 1, Send: []queue.Message{message("a", "drained")}})
	})
}

func TestASignalledProcessLosesNothing(t *testing.T) {
	t.Parallel()
	for sig, want := range map[syscall.Signal]string{syscall.SIGKILL: "acknowledged", syscall.SIGINT: "drained"} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			process := exec.CommandContext(t.Context(), os.Args[0])
			process.Env = append(os.Environ(), childVariable+"="+dir)
			process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			output, err := process.StdoutPipe()
			must(t, err)
			must(t, process.Start())
			line, _ := bufio.NewReader(output).ReadString('\n')
			equal(t, line, "holding\n")

			_, err = queue.Open(t.Context(), queue.Options{Dir: dir})
			refused(t, err, "another Sluice is using")

			must(t, syscall.Kill(-process.Process.Pid, sig)) // Its whole group, as a terminal would.
			_, _ = io.Copy(io.Discard, output)
			_ = process.Wait()
			d := newDriver(t, queuetest.OpenWith(t, queue.Options{Dir: dir, Lease: shortLease}))
			equal(t, receive(t, d.messages), want)
		})
	}
}

func TestThePrivateRedisIsPrivateAndFitsAnyFolder(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), strings.Repeat("a long 'odd' $name?%", 8))
	q := queuetest.OpenWith(t, queue.Options{Dir: dir})
	must(t, q.Post(t.Context(), message("a", "kept")))
	must(t, q.Close())
	refused(t, q.Post(t.Context(), message("a", "lost")), "closed")
	checkPrivate(t, dir)
	equal(t, receive(t, newDriver(t, queuetest.OpenWith(t, queue.Options{Dir: dir})).messages), "kept")
}

func TestThePrivateRedisIsStartedAgain(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("/tmp", "queue-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	q := queuetest.OpenWith(t, queue.Options{Dir: dir})
	must(t, q.Post(t.Context(), message("a", "kept")))
	direct := redis.NewClient(&redis.Options{Network: "unix", Addr: dir + "/redis.sock", MaxRetries: -1})
	defer direct.Close()
	direct.ShutdownNoSave(t.Context())
	equal(t, receive(t, newDriver(t, q).messages), "kept")
}

func checkPrivate(t *testing.T, dir string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func withPassword(server *queuetest.Server, password string) string {
	return strings.Replace(server.URL, "unix://", "unix://:"+password+"@", 1)
}

func TestOpenRefusesWithTheRemedy(t *testing.T) {
	t.Parallel()
	damaged := t.TempDir()
	must(t, os.WriteFile(filepath.Join(damaged, "appendonly.aof"), []byte("damaged\n"), 0o600))
	for words, options := range map[string]queue.Options{
		"set maxmemory-policy noeviction": {URL: queuetest.Start(t, "--maxmemory-policy", "allkeys-lru").URL},
		"set appendonly yes":              {URL: queuetest.Start(t, "--appendonly", "no").URL},
		"since the last snapshot":         {URL: queuetest.Start(t, "--appendonly", "no", "--save", "1 1").URL},
		"correct the password":            {URL: withPassword(queuetest.Start(t, "--requirepass", "right"), "hunter2")},
		"correct REDIS_URL":               {URL: "unix://" + t.TempDir() + "/absent"},
		"percent-encode":                  {URL: "redis://:hunter2%zz@"},
		"is not like redis://":            {URL: "ftp://:hunter2@"},
		"a data folder":                   {},
		"Bad file format":                 {Dir: damaged},
	} {
		_, err := queue.Open(t.Context(), options)
		refused(t, err, words)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in: %v", err)
		}
	}
}

func TestOpenAcceptsAServerThatHidesItsSettings(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t, "--requirepass", "secret", "--rename-command", "CONFIG", "")
	q := open(t, withPassword(server, "secret"), endless)
	must(t, q.Post(t.Context(), message("a", "")))
}

func TestOpenNamesAMissingProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := queue.Open(t.Context(), queue.Options{Dir: t.TempDir()})
	refused(t, err, "apt install redis-server")
}

func TestAnotherFormatIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	direct := server.Client()
	for format, remedy := range map[string]string{"3": "run a newer Sluice", "0": "start sluice serve", "0-upgrading": "start sluice serve"} {
		must(t, direct.Set(t.Context(), "sluice:format", format, 0).Err())
		_, err := queue.Join(t.Context(), queue.Options{URL: server.URL})
		refused(t, err, remedy)
		equal(t, direct.Keys(t.Context(), "*").Val(), []string{"sluice:format"})
		equal(t, direct.Get(t.Context(), "sluice:format").Val(), format)
	}
}

func TestAFullRedisRefusesAMessageWithoutRememberingIt(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	q, direct := open(t, server.URL, endless), server.Client()
	once := queue.Message{To: "a", Body: []byte("again"), Once: "id"}
	must(t, direct.ConfigSet(t.Context(), "maxmemory", "1").Err())
	refused(t, q.Post(t.Context(), once), "OOM")
	must(t, direct.ConfigSet(t.Context(), "maxmemory", "0").Err())
	must(t, q.Post(t.Context(), once))
	equal(t, receive(t, newDriver(t, q).messages), "again")
}
