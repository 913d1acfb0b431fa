// Package proc waits for processes and reads their files in /proc. On a system without /proc it finds none.
package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// Reap waits until the child pid exits, and returns its exit status, or 128 plus the number of the fatal
// signal. It also collects the orphans that exit meanwhile, which would otherwise stay as zombies.
func Reap(pid int) int {
	for {
		var status syscall.WaitStatus
		if got, _ := syscall.Wait4(-1, &status, 0, nil); got != pid {
			continue
		}
		if status.Signaled() {
			return 128 + int(status.Signal())
		}
		return status.ExitStatus()
	}
}

// Others lists all processes but this one.
func Others() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != os.Getpid() {
			pids = append(pids, pid)
		}
	}
	return pids
}

// File reads one of a process's files. It returns nothing if the process has exited.
func File(pid int, name string) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return data
}

// Field reads the number on the line "NAME: NUMBER" of one of a process's files.
func Field(pid int, file, name string) (number int64, ok bool) {
	_, rest, _ := bytes.Cut(File(pid, file), []byte("\n"+name+":"))
	_, err := fmt.Sscan(string(rest), &number)
	return number, err == nil
}
