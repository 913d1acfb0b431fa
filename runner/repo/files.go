package repo

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"sluice/runner/filetree"
)

// The top folder keeps the machine's other users out. A sandbox mounts folders below it, and may
// run as another user, who must be able to read those.
const (
	private  fs.FileMode = 0o700
	readable fs.FileMode = 0o755
)

// maxPath is the longest path in a checkout. With the checkout's own it stays within Linux's 4,096 bytes.
const maxPath = 3500

// makeDirs gives the folders their mode whatever the umask.
func makeDirs(mode fs.FileMode, dirs ...string) error {
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, mode); err != nil {
			return err
		}
		if err := os.Chmod(dir, mode); err != nil {
			return err
		}
	}
	return nil
}

// writeFiles writes contents by relative path under dir.
func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), readable); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// restoreAccess gives a file or folder's owner back the access that a task took away.
func restoreAccess(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if mode, missing := filetree.OwnerAccess(info); missing {
		return os.Chmod(path, mode)
	}
	return nil
}

// walk visits name under top, and then in order all below it that visit asks for. It follows no link, skips
// paths that are too long, and stops at the first error. Unlike with [filetree.Walk], no task may be running.
func walk(top, name string, visit func(name string, info fs.FileInfo) (enter bool, err error)) error {
	if len(name) > maxPath {
		return nil
	}
	abs := filepath.Join(top, name)
	info, err := os.Lstat(abs)
	if err != nil {
		return err
	}
	if enter, err := visit(name, info); err != nil || !enter || !info.IsDir() {
		return err
	}
	entries, err := os.ReadDir(abs)
	for _, entry := range entries {
		if err == nil {
			err = walk(top, path.Join(name, entry.Name()), visit)
		}
	}
	return err
}

// readSmall reads a file that a task may have written, without leaving its folder or waiting on a pipe.
func readSmall(top, folder, name string) (text string, found bool) {
	root, err := os.OpenRoot(filepath.Join(top, folder))
	if err != nil {
		return "", false
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 8<<20)) // A file that can't be read counts as empty.
	return string(content), true
}

// sameContent compares two regular files of one size.
func sameContent(a, b string) bool {
	first, errA := os.Open(a)
	second, errB := os.Open(b)
	defer first.Close()
	defer second.Close()
	if errA != nil || errB != nil {
		return false
	}
	for ours, theirs := make([]byte, 32<<10), make([]byte, 32<<10); ; {
		n, err := io.ReadFull(first, ours)
		m, _ := io.ReadFull(second, theirs)
		if same := bytes.Equal(ours[:n], theirs[:m]); !same || err != nil {
			return same && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF))
		}
	}
}

// When setup's products are a lower layer, the kernel records in the checkout what a task deletes of them. A
// deleted file becomes a device of the same name, and a folder that was made anew gets opaqueMark.
const opaqueMark = "user.overlay.opaque"

func isDeletion(kind fs.FileMode) bool { return kind&fs.ModeCharDevice != 0 }

func isOpaque(dir string) bool {
	value := make([]byte, 1)
	size, err := unix.Lgetxattr(dir, opaqueMark, value)
	return err == nil && size == 1 && value[0] == 'y'
}

// clearFolder undoes all that a task may have done to a tracked folder itself.
func clearFolder(dir string) error {
	if err := os.Chmod(dir, readable); err != nil {
		return err
	}
	names := make([]byte, 4096)
	size, err := unix.Llistxattr(dir, names)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	for _, name := range splitNUL(string(names[:max(size, 0)])) {
		if strings.HasPrefix(name, "user.") || strings.HasPrefix(name, "system.posix_acl") {
			err = errors.Join(err, unix.Lremovexattr(dir, name))
		}
	}
	return err
}
