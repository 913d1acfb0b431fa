package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

const (
	userName = "agent"
	// mappedUID is what Sluice's own user is called inside, when that is not root.
	mappedUID = 1000
	// Under root, tasks get ids from the range that is kept for services with no account.
	firstUID, uidCount = 61184, 4336
	// maxPath is the longest path that programs can use. Each level of a walk
	// holds its whole path, so endless nesting would exhaust Sluice's memory.
	maxPath = 4096
)

// userFor picks the user of a workspace's commands. Under root, workspaces get
// different ones because the kernel counts processes by user. The choice follows
// the folder itself, so a reused checkout needs no new owner.
func (s *Sandbox) userFor(workspace string) (int, error) {
	info, err := os.Stat(workspace)
	if err != nil || !s.asRoot {
		return mappedUID, err
	}
	const scatter = 0x9e3779b97f4a7c15 // file systems hand out inodes in strides
	return firstUID + int((status(info).Ino*scatter>>32)%uidCount), nil
}

func status(info fs.FileInfo) *syscall.Stat_t {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat
}

// lendFolders gives the workspace and home to the task's user. Root can still use them.
func (b *Box) lendFolders() error {
	if !b.sandbox.asRoot {
		return nil
	}
	return b.walkFolders(func(dir *os.Root, name string, info fs.FileInfo) error {
		stat := status(info)
		if linkedElsewhere := stat.Uid == 0 && !info.IsDir() && stat.Nlink > 1; linkedElsewhere {
			return nil
		}
		if int(stat.Uid) != b.uid {
			if err := dir.Lchown(name, b.uid, b.uid); err != nil {
				return err
			}
		}
		return openToOwner(dir, name, info)
	})
}

// reclaimFolders lets a Sluice that is not root read and remove what a task left.
func (b *Box) reclaimFolders() error {
	if os.Geteuid() == 0 {
		return nil
	}
	for _, folder := range []string{b.spec.Workspace, b.spec.Home} {
		if info, err := os.Stat(folder); err == nil {
			_ = os.Chmod(folder, info.Mode()|0o700) // if it matters, the walk fails
		}
	}
	return b.walkFolders(openToOwner)
}

// openToOwner undoes permissions such as those of Go's read-only module cache.
func openToOwner(dir *os.Root, name string, info fs.FileInfo) error {
	needed := fs.FileMode(0o400)
	if info.IsDir() {
		needed = 0o700
	}
	if info.Mode()&needed == needed || info.Mode()&fs.ModeSymlink != 0 {
		return nil
	}
	return dir.Chmod(name, info.Mode()|needed)
}

type visitor func(dir *os.Root, name string, info fs.FileInfo) error

// walkFolders visits all of the workspace and home, each folder before its
// entries. No link leads it outside, even while another command is changing them.
func (b *Box) walkFolders(visit visitor) error {
	for _, folder := range []string{b.spec.Workspace, b.spec.Home} {
		root, err := os.OpenRoot(folder)
		if err != nil {
			return err
		}
		info, err := root.Stat(".")
		if err == nil {
			err = walk(root, ".", info, visit)
		}
		if err := errors.Join(err, root.Close()); err != nil {
			return fmt.Errorf("set permissions in %s: %w", folder, err)
		}
	}
	return nil
}

func walk(parent *os.Root, name string, info fs.FileInfo, visit visitor) error {
	if err := visit(parent, name, info); err != nil || !info.IsDir() || len(parent.Name()) > maxPath {
		return err
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	list, err := dir.Open(".")
	if err != nil {
		return err
	}
	entries, err := list.Readdir(-1)
	if err := errors.Join(err, list.Close()); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := walk(dir, entry.Name(), entry, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
