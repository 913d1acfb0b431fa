package queuetest

import (
	"context"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

// process is a server that a test runs, until it kills it or ends.
type process struct {
	t testing.TB
	// Dir is its own folder, with a path that is short enough for a socket.
	Dir string
	cmd *exec.Cmd
}

func newProcess(t testing.TB) *process {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "queuetest-")
	must(t, err)
	p := &process{t: t, Dir: dir}
	t.Cleanup(func() {
		p.Kill()
		must(t, os.RemoveAll(dir))
	})
	return p
}

// start gives the program no variable of ours, such as a proxy or a real key.
func (p *process) start(program string, args ...string) {
	p.t.Helper()
	// Not the test's context: clean-ups that still need the server run after that has ended.
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Env = p.Dir, []string{"HOME=" + p.Dir, "LC_ALL=C"}
	if err := cmd.Start(); err != nil {
		p.t.Fatalf("%v: run make tools", err)
	}
	p.cmd = cmd
}

// Kill ends the server as kill -9 does.
func (p *process) Kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
		p.cmd = nil
	}
}

// await repeats try until it works.
func (p *process) await(try func() error) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s did not start: %v", p.cmd, err)
		}
	}
}

func (p *process) awaitListening(network, address string) {
	p.t.Helper()
	p.await(func() error {
		conn, err := new(net.Dialer).DialContext(p.t.Context(), network, address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// lastPort starts at random, so that test programs that run side by side rarely try the same ports.
var lastPort atomic.Int32

func init() { lastPort.Store(rand.Int32N(portCount)) }

// The system gives no port in this range to anybody who has not asked for it by number.
const firstPort, portCount = 10_000, 20_000

// Ports returns different loopback ports that nothing listens on. They are the test's until it ends.
func Ports(t testing.TB, count int) (ports []string) {
	t.Helper()
	for tries := 0; len(ports) < count; tries++ {
		port := strconv.Itoa(firstPort + int(lastPort.Add(1))%portCount)
		err := reserve(t, "127.0.0.1:"+port)
		if err == nil {
			ports = append(ports, port)
		} else if tries > portCount {
			t.Fatal(err)
		}
	}
	return ports
}

// reserve holds the UDP port of the same number. That keeps other test programs from choosing
// the address while its server has yet to start, or restarts.
func reserve(t testing.TB, address string) error {
	held, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", address)
	if err != nil {
		return err
	}
	t.Cleanup(func() { _ = held.Close() })
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}
