package sandbox

import (
	"os"
	"syscall"
	"time"
)

func diskOf(file *os.File) (disk, error) {
	var s syscall.Statfs_t
	err := syscall.Fstatfs(int(file.Fd()), &s)
	return disk{
		size: amount{int64(s.Blocks) * s.Frsize, int64(s.Files)},
		free: amount{int64(s.Bavail) * s.Frsize, int64(s.Ffree)},
	}, os.NewSyscallError("fstatfs", err)
}

// changed is the time of a file's last change, which no task can set.
func changed(stat *syscall.Stat_t) time.Time { return time.Unix(stat.Ctim.Unix()) }
