package sandbox

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// diskInterval is the time between looks at the free space, which take one system call.
	diskInterval = 100 * time.Millisecond
	// measureInterval bounds how long others' deletions can hide that a command's files grow.
	measureInterval = 30 * time.Second
)

// meter follows what one command writes to disk, and stops it if that is too much.
type meter struct {
	folders folders
	started time.Time
	first   disk
	onDisk  *os.File                // the workspace, which may be deleted meanwhile
	proc    atomic.Pointer[os.File] // the sandbox's /proc, once it has one
	verdict atomic.Pointer[ExitError]
	kill    context.CancelFunc

	// Only check uses these.
	last     disk
	atMost   int64 // what was measured, and all that the disk has lost since
	measured time.Time
}

// metered runs a command within the disk limit and the reserve.
func (s *Sandbox) metered(ctx context.Context, own folders, run func(context.Context, *meter) error) (err error) {
	m := &meter{folders: own, started: time.Now()}
	if m.onDisk, err = os.Open(own[0].host); err != nil {
		return fmt.Errorf("sandbox: %w", err)
	}
	defer m.close()
	if m.first, err = diskOf(m.onDisk); err != nil {
		return fmt.Errorf("sandbox: %w", err)
	}
	m.last, m.measured = m.first, m.started
	ctx, m.kill = context.WithCancel(ctx)
	s.reserve.join(m)
	defer s.reserve.leave(m)
	s.reserve.check(m) // it must see that room has come back before this command takes it

	check := func() {
		m.check(s.opts.Disk)
		s.reserve.check(m)
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(diskInterval):
				check()
			}
		}
	})
	err = run(ctx, m)
	m.kill()
	watching.Wait()
	check() // fallocate takes no time
	if verdict := m.verdict.Load(); verdict != nil {
		return verdict
	}
	return err
}

// check walks the command's folders only if it may have passed its limit, or after a long time.
func (m *meter) check(limit int64) {
	now := m.disk()
	m.atMost += max(m.last.free.bytes-now.free.bytes, 0) + max(m.last.free.files-now.free.files, 0)*leastSize
	m.last = now
	if m.stopped() || m.atMost <= limit && time.Since(m.measured) < measureInterval {
		return
	}
	m.atMost, m.measured = m.measure().bytes, time.Now()
	if m.atMost > limit {
		m.stop(fmt.Sprintf("the command used more than its %d MiB of disk space", limit>>20))
	}
}

func (m *meter) disk() disk {
	now, err := diskOf(m.onDisk)
	if err != nil {
		return m.first // a disk that fails is no command's fault
	}
	return now
}

func (m *meter) measure() *usage {
	u := &usage{since: m.started, seen: map[uint64]bool{}}
	for _, f := range m.folders {
		if !f.readOnly {
			u.addFolder(f.host)
		}
	}
	if proc := m.proc.Load(); proc != nil {
		u.addDeleted(proc)
	}
	return u
}

func (m *meter) stop(reason string) {
	m.verdict.CompareAndSwap(nil, &ExitError{Code: 128 + int(syscall.SIGKILL), Reason: reason, Disk: true})
	m.kill()
}

func (m *meter) stopped() bool { return m.verdict.Load() != nil }

func (m *meter) close() {
	_ = m.onDisk.Close()
	if proc := m.proc.Load(); proc != nil {
		_ = proc.Close()
	}
}
