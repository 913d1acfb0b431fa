package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	// The default reserve is a tenth of the disk, up to 2 GiB.
	reservePart, largestReserve = 10, 2 << 30
	// A command that has written less than 1/smallWritePart of the reserve is never stopped for it. The
	// default number of workers can so take half of the reserve.
	smallWritePart = 16
)

// reserve keeps commands from taking the last of the disk.
type reserve struct {
	size      int64 // zero for the default
	freeSpace func()
	freeing   singleflight.Group

	mu      sync.Mutex
	running []*diskMonitor
	// handled is the shortage that has been acted on already. Without it, a stopped command's files would
	// count against the next command until they are deleted.
	handled int64
}

func (r *reserve) sizeOn(d disk) int64 {
	return cmp.Or(r.size, min(d.size.bytes/reservePart, largestReserve))
}

func (r *reserve) add(m *diskMonitor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = append(r.running, m)
}

func (r *reserve) remove(m *diskMonitor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = slices.DeleteFunc(r.running, func(other *diskMonitor) bool { return other == m })
}

// check acts when the free space on m's disk falls below the reserve, and again whenever it falls further.
func (r *reserve) check(m *diskMonitor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := r.sizeOn(m.initial)
	small := size / smallWritePart
	shortage := size - m.disk().available()
	if r.handled = max(min(r.handled, shortage+small), 0); shortage <= r.handled {
		return
	}
	if !slices.ContainsFunc(r.running, (*diskMonitor).stopped) {
		r.awaitFreeSpace(m, size/2)
		if now := m.disk(); now.available() < size {
			if writer, written := r.largestWriter(now); written > small {
				writer.stop(fmt.Sprintf("the server's disk ran into its reserve of %d MiB, and this command had written the most", size>>20))
			}
		}
	}
	r.handled = size - m.disk().available() + small
}

// awaitFreeSpace waits for freeSpace, but not while the free space is below least and still falling.
func (r *reserve) awaitFreeSpace(m *diskMonitor, least int64) {
	if r.freeSpace == nil {
		return
	}
	done := r.freeing.DoChan("", func() (any, error) {
		r.freeSpace()
		return nil, nil
	})
	for {
		before := m.disk().available()
		select {
		case <-done:
			return
		case <-time.After(diskInterval):
		}
		if m.disk().available() < min(before, least) {
			return
		}
	}
}

// largestWriter finds the command that has written the most. If a command can't be measured in full, all the
// space counts against it that the disk has lost since it started and that no other command accounts for.
func (r *reserve) largestWriter(now disk) (writer *diskMonitor, most int64) {
	var usages []*usage
	var accounted int64
	for _, m := range r.running {
		u := m.measure()
		usages, accounted = append(usages, u), accounted+now.inBytes(u.amount)
	}
	for i, m := range r.running {
		written := now.inBytes(usages[i].amount)
		if usages[i].partial {
			written += max(now.inBytes(m.initial.free)-now.available()-accounted, 0)
		}
		if written > most {
			writer, most = m, written
		}
	}
	return writer, most
}
