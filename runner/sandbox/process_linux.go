package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"sluice/lists"
	"sluice/runner/sandbox/proc"
)

const (
	// headroom is the number of threads kept for the supervisor when a task has used up its own.
	headroom = 32
	// memoryInterval lets a task overshoot its limit by some hundreds of megabytes at most.
	memoryInterval = 200 * time.Millisecond
)

// confine drops the supervisor's privileges, and sets the limits that the command inherits.
func confine(req request) error {
	// If the machine runs out of memory, the kernel picks a task and not Sluice or Redis.
	if err := os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0); err != nil {
		return err
	}
	if os.Getuid() == 0 {
		err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(req.UID), syscall.Setuid(req.UID))
		if err != nil {
			return fmt.Errorf("become user %d: %w", req.UID, err)
		}
	}
	var processes unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &processes); err != nil {
		return err
	}
	processes.Max = min(processes.Max, uint64(req.Processes)+headroom)
	processes.Cur = min(processes.Max, uint64(req.Processes))
	return errors.Join(
		unix.Setrlimit(unix.RLIMIT_NPROC, &processes),
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}), // A core file would be committed.
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),     // The task has the same user, and must not trace the supervisor.
	)
}

// useHeadroom is called once the command has inherited the lower limit.
func useHeadroom() {
	var processes unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &processes) == nil {
		processes.Cur = processes.Max
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &processes)
	}
}

// watchMemory returns, with the reason, when the sandbox's processes together
// use more than limit. An rlimit would count each process alone, and would
// count the address space that runtimes and sanitizers reserve but never touch.
func watchMemory(limit int64) string {
	for {
		time.Sleep(memoryInterval)
		// Resident sizes are cheap to read, but count shared pages many times.
		if total(residentKiB) > limit && total(proportionalKiB) > limit {
			return fmt.Sprintf("the command used more than its %d MiB of memory", limit>>20)
		}
	}
}

func total(kib func(pid int) int64) (size int64) {
	for _, pid := range proc.Others() {
		size += kib(pid) << 10
	}
	return size
}

func residentKiB(pid int) int64 {
	size, _ := proc.Field(pid, "status", "VmRSS")
	return size
}

func proportionalKiB(pid int) int64 {
	if size, ok := proc.Field(pid, "smaps_rollup", "Pss"); ok {
		return size
	}
	return residentKiB(pid) // A process can close its maps to others.
}

func markedProcesses(marker string) []int {
	return lists.Keep(proc.Others(), func(pid int) bool { return bytes.Contains(proc.File(pid, "environ"), []byte(marker)) })
}
