package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// leastSize is what an empty file counts as, since a disk has only so many.
const leastSize = 4096

// amount is a quantity of disk.
type amount struct{ bytes, files int64 }

// disk is the state of a file system. One that makes inodes as it needs them has no files.
type disk struct{ size, free amount }

// room is how much is left of whichever is scarcer, space or inodes.
func (d disk) room() int64 { return d.weigh(d.free) }

// weigh gives an amount in bytes. Where inodes are the scarcer, each is worth its share of the disk.
func (d disk) weigh(a amount) int64 {
	perFile := float64(d.size.bytes) / float64(max(d.size.files, 1))
	if d.size.files > 0 && float64(d.free.files)*perFile < float64(d.free.bytes) {
		return int64(float64(a.files) * perFile)
	}
	return a.bytes
}

// usage adds up the files that were made or changed since a time. Their own times
// tell which, so a command starts without a first measurement.
type usage struct {
	since time.Time

	mu sync.Mutex
	amount
	seen    map[uint64]bool // the inodes that can be met twice
	partial bool            // something could not be looked into
}

func (u *usage) add(info fs.FileInfo) {
	stat := status(info)
	if changed(stat).Before(u.since) {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if stat.Nlink != 1 && !info.IsDir() {
		if u.seen[stat.Ino] {
			return
		}
		u.seen[stat.Ino] = true
	}
	u.bytes += max(stat.Blocks*512, leastSize)
	u.files++
}

func (u *usage) addFolder(folder string) {
	err := walk(folder, func(dir *os.Root, _ string, info fs.FileInfo) error {
		u.add(info)
		if info.IsDir() && tooDeep(dir) {
			return fs.ErrPermission
		}
		return nil
	})
	u.partial = u.partial || errors.Is(err, fs.ErrPermission)
}

// addDeleted adds the files that have no name any more, but that a process keeps open.
// proc is the sandbox's /proc.
func (u *usage) addDeleted(proc *os.File) {
	root := fmt.Sprint("/proc/self/fd/", proc.Fd())
	processes, _ := filepath.Glob(root + "/[0-9]*")
	for _, process := range processes {
		descriptors, err := os.ReadDir(process + "/fd")
		if errors.Is(err, fs.ErrPermission) && filepath.Base(process) != "1" {
			// A process that has exited is closed too, but has no memory.
			state, _ := os.ReadFile(process + "/status")
			u.partial = u.partial || strings.Contains(string(state), "\nVmRSS:")
		}
		for _, descriptor := range descriptors {
			link := process + "/fd/" + descriptor.Name()
			if target, _ := os.Readlink(link); !within(target, insideRoot) {
				continue // it is in memory, or no file
			}
			if info, err := os.Stat(link); err == nil && status(info).Nlink == 0 {
				u.add(info)
			}
		}
	}
}
