package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// newUserNamespace gives the attributes that start a process of root's in a user namespace where
// every id is itself. That grants nothing, but the kernel counts the processes in it apart.
func newUserNamespace() (*syscall.SysProcAttr, error) {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return nil, err
	}
	version := make([]int, 2)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &version[0], &version[1])
	if slices.Compare(version, []int{5, 14}) < 0 {
		return nil, errors.New("before Linux 5.14, tasks with one user would share one limit on processes")
	}
	uids, uidErr := ownIDs("/proc/self/uid_map")
	gids, gidErr := ownIDs("/proc/self/gid_map")
	return &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, UidMappings: uids, GidMappings: gids, GidMappingsEnableSetgroups: true,
	}, errors.Join(uidErr, gidErr)
}

// ownIDs maps each id that exists here to itself. In a container, that is not all of them.
func ownIDs(file string) (ids []syscall.SysProcIDMap, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(text)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
	}
	return ids, nil
}
