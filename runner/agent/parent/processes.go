package parent

import (
	"fmt"
	"os"
	"strings"

	"sluice/runner/sandbox/proc"
)

// maxCommand is enough of a command line to recognize it by.
const maxCommand = 1000

// Process descends from the agent.
type Process struct {
	PID     int
	Command string
	Orphan  bool // It has outlived the command that started it.
}

// descendants lists the processes below this one, apart from the program itself.
func descendants(program int) (list []Process) {
	children := map[int][]int{}
	for _, pid := range proc.Others() {
		parent, _ := proc.Field(pid, "status", "PPid")
		children[int(parent)] = append(children[int(parent)], pid)
	}
	var visit func(parent int)
	visit = func(parent int) {
		for _, pid := range children[parent] {
			args := proc.File(pid, "cmdline")
			if command := strings.TrimSpace(strings.ReplaceAll(string(args), "\x00", " ")); command != "" && pid != program {
				list = append(list, Process{PID: pid, Command: fmt.Sprintf("%.*s", maxCommand, command), Orphan: parent == os.Getpid()})
			}
			visit(pid)
		}
	}
	visit(os.Getpid())
	return list
}
