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
	// diskInterval is the time between checks of the free space, which take one system call.
	diskInterval = 100 * time.Millisecond
	// measureInterval is the longest time between two walks. Without it, files that others delete could hide
	// that a command's own files grow.
	measureInterval = 30 * time.Second
)

// diskMonitor follows what one command writes to disk, and stops it if that is too much.
type diskMonitor struct {
	folders  folders
	started  time.Time
	initial  disk
	onDisk   *os.File                // the workspace, which may be deleted meanwhile
	proc     atomic.Pointer[os.File] // the sandbox's /proc, once it has one
	exceeded atomic.Pointer[ExitError]
	kill     context.CancelFunc

	// Only check uses these.
	last       disk
	upperBound int64 // the last measurement, plus all the space that the disk has lost since
	measured   time.Time
}

// withDiskLimits runs a command within the disk limit and the reserve.
func (rt *Runtime) withDiskLimits(ctx context.Context, own folders, run func(context.Context, *diskMonitor) error) (err error) {
	m := &diskMonitor{folders: own, started: time.Now()}
	if m.onDisk, err = os.Open(own[0].host); err != nil {
		return fmt.Errorf("sandbox: %w", err)
	}
	defer m.close()
	if m.initial, err = diskOf(m.onDisk); err != nil {
		return fmt.Errorf("sandbox: %w", err)
	}
	m.last, m.measured = m.initial, m.started
	ctx, m.kill = context.WithCancel(ctx)
	rt.reserve.add(m)
	defer rt.reserve.remove(m)
	rt.reserve.check(m) // The reserve must see that space has come back before this command takes it.

	check := func() {
		m.check(rt.opts.Disk)
		rt.reserve.check(m)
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
	check() // A command can fill the disk between two checks, as with fallocate.
	if exceeded := m.exceeded.Load(); exceeded != nil {
		return exceeded
	}
	return err
}

// check walks the command's folders only if it may have passed its limit, or after a long time.
func (m *diskMonitor) check(limit int64) {
	now := m.disk()
	m.upperBound += max(m.last.free.bytes-now.free.bytes, 0) + max(m.last.free.files-now.free.files, 0)*minFileSize
	m.last = now
	if m.stopped() || m.upperBound <= limit && time.Since(m.measured) < measureInterval {
		return
	}
	m.upperBound, m.measured = m.measure().bytes, time.Now()
	if m.upperBound > limit {
		m.stop(fmt.Sprintf("the command used more than its %d MiB of disk space", limit>>20))
	}
}

func (m *diskMonitor) disk() disk {
	now, err := diskOf(m.onDisk)
	if err != nil {
		return m.initial // A disk that fails must not get a command stopped.
	}
	return now
}

func (m *diskMonitor) measure() *usage {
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

func (m *diskMonitor) stop(reason string) {
	m.exceeded.CompareAndSwap(nil, &ExitError{Code: 128 + int(syscall.SIGKILL), Reason: reason, Disk: true})
	m.kill()
}

func (m *diskMonitor) stopped() bool { return m.exceeded.Load() != nil }

func (m *diskMonitor) close() {
	_ = m.onDisk.Close()
	if proc := m.proc.Load(); proc != nil {
		_ = proc.Close()
	}
}
