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
	// The default reserve is a part of the disk, up to a size.
	reservePart, largestReserve = 10, 2 << 30
	// littlePart is the part of the reserve that a command can write without blame. The
	// default number of workers can then take half of it.
	littlePart = 16
)

// reserve keeps commands from taking the last of the disk.
type reserve struct {
	size      int64 // zero for the default
	freeSpace func()
	freeing   singleflight.Group

	mu      sync.Mutex
	running []*meter
	// excused is the shortage that has been dealt with. Without it, a stopped command's files
	// would be blamed on the next command until they are deleted.
	excused int64
}

func (r *reserve) join(m *meter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = append(r.running, m)
}

func (r *reserve) leave(m *meter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = slices.DeleteFunc(r.running, func(other *meter) bool { return other == m })
}

// check acts when the room on m's disk falls below the reserve, and again whenever it falls further.
func (r *reserve) check(m *meter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := cmp.Or(r.size, min(m.first.size.bytes/reservePart, largestReserve))
	little := size / littlePart
	shortage := size - m.disk().room()
	if r.excused = max(min(r.excused, shortage+little), 0); shortage <= r.excused {
		return
	}
	if !slices.ContainsFunc(r.running, (*meter).stopped) {
		r.awaitCaches(m, size/2)
		if now := m.disk(); now.room() < size {
			if culprit, written := r.largest(now); written > little {
				culprit.stop(fmt.Sprintf("the server's disk ran into its reserve of %d MiB, and this command had written the most", size>>20))
			}
		}
	}
	r.excused = size - m.disk().room() + little
}

// awaitCaches waits for freeSpace, but not while the room is below least and still falling.
func (r *reserve) awaitCaches(m *meter, least int64) {
	if r.freeSpace == nil {
		return
	}
	done := r.freeing.DoChan("", func() (any, error) {
		r.freeSpace()
		return nil, nil
	})
	for {
		before := m.disk().room()
		select {
		case <-done:
			return
		case <-time.After(diskInterval):
		}
		if m.disk().room() < min(before, least) {
			return
		}
	}
}

// largest finds the command that has written the most. One that can't be measured in full is
// charged with all that the disk has lost in its time, and that no command accounts for.
func (r *reserve) largest(now disk) (culprit *meter, most int64) {
	var usages []*usage
	var accounted int64
	for _, m := range r.running {
		u := m.measure()
		usages, accounted = append(usages, u), accounted+now.weigh(u.amount)
	}
	for i, m := range r.running {
		written := now.weigh(usages[i].amount)
		if usages[i].partial {
			written += max(now.weigh(m.first.free)-now.room()-accounted, 0)
		}
		if written > most {
			culprit, most = m, written
		}
	}
	return culprit, most
}
