// Package parent is the process that starts an agent in its sandbox. It does there what can't be
// done from outside: it keeps the agent from changing files as it starts, it sees what the
// agent's commands leave running, which no agent reports of `make test &`, and it reads what the agent attaches.
package parent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/runner/sandbox/proc"
)

// Run runs the program at the path args[0] on this process's stdio, and returns its exit code.
// Meanwhile it answers the Link at url. The protected paths are read-only until [Link.Unprotect].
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
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		for ctx.Err() == nil {
			var req request
			var reply answer
			err := json.Unmarshal(call(ctx, http.MethodGet, url, nil), &req)
			switch req.Action {
			case unprotectAction:
				unprotect()
			case listAction:
				reply.Processes = descendants(program)
			case readAction:
				reply.File, err = readFile(req.Path, req.Limit)
			}
			if err != nil {
				reply.Error = err.Error()
			}
			body, _ := json.Marshal(reply) // Scalars always encode.
			call(ctx, http.MethodPost, url, body)
		}
	}()
	return proc.Reap(program), nil
}

// call repeats an HTTP request until it has a reply or ctx ends, since a task can use up its connections
// for a while.
func call(ctx context.Context, method, url string, body []byte) []byte {
	reply, _ := backoff.Retry(ctx, func() ([]byte, error) {
		req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		response, err := http.DefaultClient.Do(req)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		return io.ReadAll(response.Body)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(0))
	return reply
}

const ownerWrites = 0o200

// protect makes paths read-only until undo. Git does not record that permission, so nothing
// reaches a result even if this process is killed first. A path that is missing, or that this
// process may not change, needs no protection from the agent, which has the same rights.
func protect(paths []string) (undo func()) {
	modes := map[string]fs.FileMode{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && os.Chmod(path, info.Mode()&^ownerWrites) == nil {
			modes[path] = info.Mode() | ownerWrites // An earlier parent may have been killed before its undo.
		}
	}
	return sync.OnceFunc(func() {
		for path, mode := range modes {
			_ = os.Chmod(path, mode)
		}
	})
}
