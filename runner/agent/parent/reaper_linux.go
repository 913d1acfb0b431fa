package parent

import "golang.org/x/sys/unix"

// becomeReaper makes this process the parent of each descendant that loses its own.
func becomeReaper() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
