// Package parent is the process that starts an agent in its sandbox. It does there what can't be
// done from outside: it keeps the agent from changing files as it starts, and it sees what the
// agent's commands leave running, which no agent reports of `make test &`.
package parent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"syscall"
	"time"
)

// Run runs the program at the path args[0] on this process's stdio, and returns its exit code.
// Meanwhile it obeys the Link at url. The protected paths are read-only until that says otherwise.
func Run(url string, protected, args []string) (code int, err error) {
	if err := becomeReaper(); err != nil {
		return 0, err
	}
	unprotect := protect(protected)
	defer unprotect()
	program, err := syscall.ForkExec(args[0], args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return 0, fmt.Errorf("starting %s: %w", args[0], err)
	}
	go obey(url, func(o order) []Process {
		if o == unprotectOrder {
			unprotect()
			return nil
		}
		return descendants(program)
	})
	return wait(program), nil
}

// wait also collects the orphans that end before the program does.
func wait(program int) (code int) {
	for {
		var status syscall.WaitStatus
		if ended, _ := syscall.Wait4(-1, &status, 0, nil); ended != program {
			continue
		}
		if status.Signaled() {
			return 128 + int(status.Signal())
		}
		return status.ExitStatus()
	}
}

func obey(url string, carryOut func(order) []Process) {
	for {
		next := insist(func() (*http.Response, error) { return http.Get(url) })
		answer, _ := json.Marshal(carryOut(order(next))) // scalars always encode
		insist(func() (*http.Response, error) { return http.Post(url, "application/json", bytes.NewReader(answer)) })
	}
}

// insist repeats a request until it has a reply, since a task can use up its connections for a while.
func insist(request func() (*http.Response, error)) []byte {
	for ; ; time.Sleep(time.Second) {
		if response, err := request(); err == nil {
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body) // a word at most, which comes with the header
			return body
		}
	}
}
