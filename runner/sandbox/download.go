package sandbox

import (
	"errors"
	"fmt"
	"net/http"
	"os"
)

// What Sluice downloads for a task is held to the rules for what the task would download itself.

// PublicTransport reaches what a sandbox with Public does. For any other address its error wraps [ErrNotPublic].
func (rt *Runtime) PublicTransport() *http.Transport {
	return newProxy(nil, rt.opts.PrivateHosts, true).transport
}

// CheckRoom fails if a download into a folder has written more than a command may, or has run into the reserve.
func (rt *Runtime) CheckRoom(folder string, written int64) error {
	if written > rt.opts.Disk {
		return fmt.Errorf("it takes more than the limit of %d MiB. Name a smaller one, or have the operator raise `sandbox.disk`", rt.opts.Disk>>20)
	}
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	short := func() bool {
		now, err := diskOf(dir)
		return err == nil && now.available() < rt.reserve.sizeOn(now)
	}
	if short() && rt.reserve.freeSpace != nil {
		rt.reserve.freeSpace()
	}
	if short() {
		return errors.New("the server's disk has no room for it. Have the operator free some")
	}
	return nil
}
