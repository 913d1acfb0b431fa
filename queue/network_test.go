package queue_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func writePEM(t *testing.T, kind string, der []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file.pem")
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return file
}

// secured returns a new authority for 127.0.0.1, and the settings of a Redis that has its
// certificate and the password "hunter2".
func secured(t *testing.T) (ca string, settings []string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{
		IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour),
	}
	template.Subject.CommonName = "test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	ca = writePEM(t, "CERTIFICATE", certificate)
	return ca, []string{
		"--tls-cert-file", ca, "--tls-key-file", writePEM(t, "PRIVATE KEY", key), "--tls-ca-cert-file", ca,
		"--tls-auth-clients", "no", "--tls-replication", "yes", "--requirepass", "hunter2", "--masterauth", "hunter2",
	}
}

func TestRedisWithAPasswordAndTLS(t *testing.T) {
	t.Parallel()
	ca, settings := secured(t)
	stranger, _ := secured(t)
	ports := queuetest.Ports(t, 2)
	queuetest.Start(t, append(settings, "--port", ports[0], "--tls-port", ports[1])...)
	plain, secure := "redis://:hunter2@127.0.0.1:"+ports[0]+"/3", "rediss://:hunter2@127.0.0.1:"+ports[1]+"/3"

	must(t, open(t, plain, endless).Post(t.Context(), message("a", "shared")))
	equal(t, receive(t, newDriver(t, open(t, secure+"?ca="+ca, endless)).messages), "shared")

	for address, words := range map[string]string{
		secure:                          "add ca=/PATH/ca.pem",
		secure + "?ca=" + stranger:      "unknown authority",
		secure + "?ca=" + os.DevNull:    "holds no certificate",
		plain + "?ca=" + ca:             "needs rediss://",
		"redis://127.0.0.1:" + ports[0]: "correct the password",
	} {
		_, err := queue.Open(t.Context(), queue.Options{URL: address})
		refused(t, err, words)
	}
}

func TestWorkGoesOnThroughASentinelFailOver(t *testing.T) {
	t.Parallel()
	ca, settings := secured(t)
	ports := queuetest.Ports(t, 4)
	start := func(port string, more ...string) *queuetest.Server {
		server := queuetest.Start(t, slices.Concat(settings, []string{"--tls-port", port}, more)...)
		server.URL = withPassword(server, "hunter2")
		return server
	}
	master, standby := start(ports[0]), start(ports[1], "--replicaof", "127.0.0.1", ports[0])
	first, second := master.Client(), standby.Client()
	caughtUp := func() bool {
		offset := func(c *redis.Client) (n int) {
			_, _ = fmt.Sscan(c.InfoMap(t.Context()).Item("Replication", "master_repl_offset"), &n)
			return n
		}
		wanted := offset(first)
		return second.InfoMap(t.Context()).Item("Replication", "master_link_status") == "up" && offset(second) >= wanted
	}
	eventually(t, "the standby follows", caughtUp)
	_, err := queue.Open(t.Context(), queue.Options{URL: standby.URL})
	refused(t, err, "name its master")
	sentinel := start(ports[2], "--sentinel", "monitor", "main", "127.0.0.1", ports[0], "1",
		"--sentinel", "auth-pass", "main", "hunter2", "--sentinel", "down-after-milliseconds", "main", "2000").Client()
	eventually(t, "the Sentinel knows the standby", func() bool {
		known, _ := sentinel.Do(t.Context(), "SENTINEL", "REPLICAS", "main").Slice()
		return len(known) == 1
	})

	// The Sentinel that is named first is down.
	q := open(t, fmt.Sprintf("rediss://:hunter2@127.0.0.1:%s?addr=127.0.0.1:%s&master_name=main&ca=%s", ports[3], ports[2], ca), 5*shortLease)
	d := newDriver(t, q)
	d.start("")
	started := make(chan struct{}, 2)
	work(t, q, func(ctx context.Context, j *queue.Job) error {
		started <- struct{}{}
		return j.Finish(ctx, message("a", fmt.Sprintf("attempt %d heard %s", j.Attempt, <-j.Signals(ctx))))
	})
	receive(t, started)
	eventually(t, "the standby has it all", caughtUp)

	master.Kill()
	eventually(t, "the standby has taken over", func() bool { return q.Ping(t.Context()) == nil })
	d.signal("the new master")
	equal(t, receive(t, d.messages), "attempt 1 heard the new master")
}

func TestAHolderWhoseWriteRedisLostStartsAgain(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	q, direct := open(t, server.URL, shortLease), server.Client()
	must(t, q.Post(t.Context(), message("a", "one")))
	outcomes := make(chan string, 10)
	serve(t, q, 1, func(ctx context.Context, l *queue.Lease) error {
		if l.Attempt == 1 {
			// As after a fail-over to a standby that lagged by this step.
			if err := l.Commit(ctx, queue.Change{Set: map[string][]byte{"lost": {}}}); err != nil {
				return err
			}
			direct.Del(ctx, "sluice:2:state:mailbox:a")
			direct.HDel(ctx, "sluice:2:lease:mailbox:a", "step")
		}
		err := l.Commit(ctx, queue.Change{Ack: 1})
		outcomes <- fmt.Sprint(l.Attempt, len(l.State), " ", err)
		return err
	})
	equal(t, receive(t, outcomes), "1 1 "+queue.ErrFenced.Error())
	equal(t, receive(t, outcomes), "2 0 <nil>")
}

// After a stall every holder looks dead. Here the holder is also the last to get through again.
func TestAStallOfRedisTakesNoJobFromALiveWorker(t *testing.T) {
	t.Parallel()
	const lease = 3 * shortLease
	server := queuetest.Start(t)
	other, proxy := open(t, server.URL, lease), newProxy(t, server)
	d := newDriver(t, other)
	awaitClock := func(after time.Duration) {
		must(t, other.Post(t.Context(), queue.Message{To: "a", Body: []byte("timer"), After: after}))
		equal(t, receive(t, d.messages), "timer")
	}
	d.start("")
	started := make(chan struct{}, 2)
	work(t, open(t, proxy.url, lease), func(ctx context.Context, j *queue.Job) error {
		started <- struct{}{}
		<-j.Signals(ctx)
		return j.Finish(ctx, message("a", fmt.Sprint("attempt ", j.Attempt)))
	})
	receive(t, started)
	awaitClock(lease * 2 / 3) // By now the other replica looks for dead workers.

	proxy.cut.Store(true)
	must(t, server.Client().ClientPause(t.Context(), lease*11/10).Err())
	eventually(t, "the stall is over", func() bool { return other.Ping(t.Context()) == nil })
	awaitClock(time.Millisecond)
	proxy.cut.Store(false)
	d.signal("finish")
	equal(t, receive(t, d.messages), "attempt 1")
}
