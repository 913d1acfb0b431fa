//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
)

// Only Linux can isolate a command, and confine refuses before the next two are reached.

func confine(request) error { return errors.ErrUnsupported }

func useHeadroom() {}

func watchMemory(int64) string { return errors.ErrUnsupported.Error() }

func newUserNamespace() (*syscall.SysProcAttr, error) { return nil, errors.ErrUnsupported }

func markedProcesses(marker string) (pids []int) {
	ps := exec.CommandContext(context.Background(), "/bin/ps", "-xEww", "-o", "pid=,command=")
	ps.Env = []string{} // Otherwise ps would find the marker on itself.
	list, _ := ps.Output()
	for line := range strings.Lines(string(list)) {
		var pid int
		if _, err := fmt.Sscan(line, &pid); err == nil && pid > 1 && strings.Contains(line, marker) {
			pids = append(pids, pid)
		}
	}
	return pids
}
