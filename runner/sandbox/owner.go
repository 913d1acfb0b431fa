package sandbox

import (
	"io/fs"
	"os"

	"sluice/runner/filetree"
)

const (
	userName = "agent"
	// mappedUID is what Sluice's own user is called inside, when that is not root.
	mappedUID = 1000
	// Under root, tasks get ids from the range that is kept for services with no account.
	firstUID, uidCount = 61184, 4336
)

// userFor picks the user of a workspace's commands. The kernel counts processes by user and user namespace, so
// under root each workspace needs its own user, unless each command has a namespace. The user follows from the
// folder's inode, so a reused checkout keeps its owner.
func (rt *Runtime) userFor(workspace string) (int, error) {
	info, err := os.Stat(workspace)
	switch {
	case err != nil || !rt.asRoot:
		return mappedUID, err
	case rt.namespace != nil:
		return firstUID, nil
	}
	const scatter = 0x9e3779b97f4a7c15 // File systems hand out inodes in strides, which would collide.
	return firstUID + int((filetree.Stat(info).Ino*scatter>>32)%uidCount), nil
}

// Owner returns the user to whom a workspace's files are given before each command, or -1 if they stay Sluice's.
func (rt *Runtime) Owner(workspace string) (int, error) {
	if !rt.asRoot {
		return -1, nil
	}
	return rt.userFor(workspace)
}

// chownAll gives a folder and all in it to a task's user. A file of root's that has other links is left alone,
// since those may lie outside.
func (rt *Runtime) chownAll(folder string, uid int) error {
	if !rt.asRoot {
		return nil
	}
	return filetree.Walk(folder, func(dir *os.Root, name string, info fs.FileInfo) error {
		stat := filetree.Stat(info)
		if linkedElsewhere := stat.Uid == 0 && !info.IsDir() && stat.Nlink > 1; linkedElsewhere {
			return nil
		}
		if int(stat.Uid) != uid {
			if err := dir.Lchown(name, uid, uid); err != nil {
				return err
			}
		}
		return filetree.OpenToOwner(dir, name, info)
	})
}
