package sandbox

import (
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
)

// userFor picks the user of a workspace's commands. The kernel counts processes by user and user
// namespace, so under root workspaces get different users unless each command has a namespace.
// The choice follows the folder itself, so a reused checkout needs no new owner.
func (s *Sandbox) userFor(workspace string) (int, error) {
	info, err := os.Stat(workspace)
	switch {
	case err != nil || !s.asRoot:
		return mappedUID, err
	case s.namespace != nil:
		return firstUID, nil
	}
	const scatter = 0x9e3779b97f4a7c15 // file systems hand out inodes in strides
	return firstUID + int((status(info).Ino*scatter>>32)%uidCount), nil
}

func status(info fs.FileInfo) *syscall.Stat_t {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat
}

// Owner returns the user to whom a workspace's files are given before each command, or -1 if they stay Sluice's.
func (s *Sandbox) Owner(workspace string) (int, error) {
	if !s.asRoot {
		return -1, nil
	}
	return s.userFor(workspace)
}

// Lend makes a folder that Sluice has put together fit to lie under boxes.
func (s *Sandbox) Lend(folder string) error {
	uid, err := s.userFor(folder)
	if err != nil {
		return err
	}
	return s.lend(folder, uid)
}

// lend gives a folder to a task's user. Root can still use it.
func (s *Sandbox) lend(folder string, uid int) error {
	if !s.asRoot {
		return nil
	}
	return setPermissions(folder, func(dir *os.Root, name string, info fs.FileInfo) error {
		stat := status(info)
		if linkedElsewhere := stat.Uid == 0 && !info.IsDir() && stat.Nlink > 1; linkedElsewhere {
			return nil
		}
		if int(stat.Uid) != uid {
			if err := dir.Lchown(name, uid, uid); err != nil {
				return err
			}
		}
		return openToOwner(dir, name, info)
	})
}

// reclaim lets a Sluice that is not root read and remove what a task left.
func reclaim(folder string) error {
	if os.Geteuid() == 0 {
		return nil
	}
	if info, err := os.Stat(folder); err == nil {
		_ = os.Chmod(folder, info.Mode()|0o700) // if it matters, the walk fails
	}
	return setPermissions(folder, openToOwner)
}

func setPermissions(folder string, set visitor) error {
	if err := walk(folder, set); err != nil {
		return fmt.Errorf("set permissions in %s: %w", folder, err)
	}
	return nil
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
