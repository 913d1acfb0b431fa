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

	"sluice/runner/filetree"
)

// minFileSize is the size that an empty file counts as, since a disk has only so many inodes.
const minFileSize = 4096

// amount is disk space and a number of inodes.
type amount struct{ bytes, files int64 }

// disk is the state of a file system. One that makes inodes as it needs them has no files.
type disk struct{ size, free amount }

// available is how much is left of whichever is scarcer, space or inodes.
func (d disk) available() int64 { return d.inBytes(d.free) }

// inBytes converts an amount to bytes. If inodes are scarcer than space, each counts as its share of the disk.
func (d disk) inBytes(a amount) int64 {
	perFile := float64(d.size.bytes) / float64(max(d.size.files, 1))
	if d.size.files > 0 && float64(d.free.files)*perFile < float64(d.free.bytes) {
		return int64(float64(a.files) * perFile)
	}
	return a.bytes
}

// usage adds up the files that were made or changed since a time. Each file's time of change decides that, so
// a command can start without a first measurement.
type usage struct {
	since time.Time

	mu sync.Mutex
	amount
	seen    map[uint64]bool // the inodes that can be met twice
	partial bool            // Some files could not be read.
}

func (u *usage) add(info fs.FileInfo) {
	stat := filetree.Stat(info)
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
	u.bytes += max(stat.Blocks*512, minFileSize)
	u.files++
}

func (u *usage) addFolder(folder string) {
	err := filetree.Walk(folder, func(dir *os.Root, _ string, info fs.FileInfo) error {
		u.add(info)
		if info.IsDir() && filetree.TooDeep(dir) {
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
			// The descriptors of a process that has exited can't be read either, but it has no memory.
			state, _ := os.ReadFile(process + "/status")
			u.partial = u.partial || strings.Contains(string(state), "\nVmRSS:")
		}
		for _, descriptor := range descriptors {
			link := process + "/fd/" + descriptor.Name()
			if target, _ := os.Readlink(link); !filetree.Within(target, insideRoot) {
				continue // It is in memory, or is no file.
			}
			if info, err := os.Stat(link); err == nil && filetree.Stat(info).Nlink == 0 {
				u.add(info)
			}
		}
	}
}
