package repo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sys/unix"
)

// stamp changes whenever a file is touched in any way, since no task can set the time of a change. Git's own
// test is not enough: when in doubt it reads a file again, and then reports changes that nobody made in files
// that were committed against the repository's attributes.
type stamp struct {
	inode   uint64
	changed int64
}

func stampOf(path string) (stamp, error) {
	var status unix.Stat_t
	if err := unix.Lstat(path, &status); err != nil {
		return stamp{}, &os.PathError{Op: "lstat", Path: path, Err: err}
	}
	return stamp{status.Ino, status.Ctim.Nano()}, nil
}

// untouched reports whether a tracked file is still as it was checked out.
func (c *Checkout) untouched(name string) bool {
	then, stamped := c.stamps[name]
	if !stamped {
		return false
	}
	now, err := stampOf(c.abs(name))
	return err == nil && now == then
}

// awaitNewStamps returns once the file system's clock has moved on, so that any further change
// gives a new stamp. The task's index was the last file to be stamped.
func (c *Checkout) awaitNewStamps(ctx context.Context) error {
	clock := filepath.Join(c.root, "clock")
	_, err := backoff.Retry(ctx, func() (stamp, error) {
		written := os.WriteFile(clock, []byte{0}, 0o600)
		now, err := stampOf(clock)
		if err = cmp.Or(written, err); err == nil && now.changed == c.gitIndex.changed {
			return now, errors.New("the file system's clock stands still")
		}
		return now, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Millisecond)))
	return err
}
