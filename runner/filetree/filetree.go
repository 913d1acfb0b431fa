// Package filetree walks, measures, fills and deletes folders that a task may have written. Such a folder
// can hold links that lead outside it, and files that are closed to their own owner.
package filetree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Within reports whether path is dir or lies under it. Both must be clean, and both absolute or both relative.
func Within(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

// Stat returns what the system knows of a file.
func Stat(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

// DiskUse returns the bytes that a folder takes up. What can't be read does not count.
func DiskUse(folder string) int64 {
	var bytes atomic.Int64
	_ = Walk(folder, func(_ *os.Root, _ string, info fs.FileInfo) error {
		bytes.Add(Stat(info).Blocks * 512)
		return nil
	})
	return bytes.Load()
}

// OwnerAccess returns the permissions that the owner needs to read a file or to empty a folder, and
// whether one of them is missing.
func OwnerAccess(info fs.FileInfo) (mode fs.FileMode, missing bool) {
	mode = info.Mode()
	if info.IsDir() {
		mode |= 0o700
	} else if mode.Type() != fs.ModeSymlink {
		mode |= 0o400
	}
	return mode, mode != info.Mode()
}

// OpenToOwner is a [Visitor] that undoes permissions such as those of Go's read-only module cache.
func OpenToOwner(dir *os.Root, name string, info fs.FileInfo) error {
	if mode, missing := OwnerAccess(info); missing {
		return dir.Chmod(name, mode)
	}
	return nil
}

// RestoreAccess lets this process read and remove everything in a folder. Root always can.
func RestoreAccess(folder string) error {
	info, err := os.Lstat(folder)
	if os.Geteuid() == 0 || err == nil && !info.IsDir() {
		return nil
	} else if err == nil {
		_ = os.Chmod(folder, info.Mode()|0o700) // If this matters, the walk fails.
	}
	return Walk(folder, OpenToOwner)
}

// Create writes a new file under root, with exactly that mode whatever the umask. It fails if the name is
// taken, so it never writes through a link. A zero time leaves the file with the present one.
func Create(root *os.Root, name string, content io.Reader, mode fs.FileMode, modified time.Time) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode.Perm()), file.Close(), root.Chtimes(name, time.Time{}, modified))
}

// RemoveAll is [os.RemoveAll] that also gets through folders which a task has closed.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = RestoreAccess(path) // The second attempt reports what is still in the way.
	return os.RemoveAll(path)
}
