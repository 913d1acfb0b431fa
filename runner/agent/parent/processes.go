package parent

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// maxCommand is enough of a command line to recognize it by.
const maxCommand = 1000

// Process descends from the agent.
type Process struct {
	PID     int
	Command string
	Orphan  bool // it has outlived the command that started it
}

// descendants lists this process's, apart from the program itself.
func descendants(program int) (list []Process) {
	children := childrenByParent()
	var visit func(parent int)
	visit = func(parent int) {
		for _, pid := range children[parent] {
			args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // empty once it has ended
			if command := strings.TrimSpace(strings.ReplaceAll(string(args), "\x00", " ")); command != "" && pid != program {
				list = append(list, Process{PID: pid, Command: fmt.Sprintf("%.*s", maxCommand, command), Orphan: parent == os.Getpid()})
			}
			visit(pid)
		}
	}
	visit(os.Getpid())
	return list
}

// childrenByParent finds nothing on a system that has no /proc.
func childrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // empty once it has gone
		_, rest, _ := strings.Cut(string(status), "\nPPid:")
		var parent int
		if _, err := fmt.Sscan(rest, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}
