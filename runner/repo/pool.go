package repo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
)

// maxIdle bounds the checkouts that wait for reuse, over all repositories.
const maxIdle = 16

// Checkout is a task's private folder of files. Reset it before use, and end with Release or
// Discard. None of the task's processes may be running during a call.
type Checkout struct {
	Dir  string // the files
	Home string // the task's home, beside Dir
	// Objects is what Dir/.git borrows from the mirror. A sandbox mounts it read-only at this path.
	Objects string
	// Kept says that this owner had the checkout last, and that Home and what was installed are
	// still there.
	Kept bool

	mirror    *Mirror
	root      string
	owner     string
	tracked   *layout          // of the last Reset; nil if there was none or it failed
	installed map[string]stamp // nil until Installed
	returned  bool
}

// Checkout returns the owner's last checkout if it is idle, else the repository's least recently
// used one with all traces of its owner removed, else a new one.
func (m *Mirror) Checkout(ctx context.Context, owner string) (*Checkout, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if c := m.store.takeIdle(m.gitDir, owner); c != nil {
		c.Kept = c.owner == owner && c.installed != nil
		c.mirror, c.owner = m, owner
		if c.Kept {
			return c, nil
		}
		err := c.wipe()
		if err == nil {
			return c, nil
		}
		slog.Warn("cannot clean a checkout, so making a new one", "error", err)
		c.Discard()
	}
	root, err := os.MkdirTemp(m.store.scratchDir(), "")
	if err != nil {
		return nil, fmt.Errorf("make a checkout: %w", err)
	}
	c := &Checkout{
		Dir: filepath.Join(root, "work"), Home: filepath.Join(root, "home"), Objects: m.objects(),
		mirror: m, root: root, owner: owner,
	}
	if err := makeDirs(readable, root, c.Dir, c.Home); err != nil {
		c.Discard()
		return nil, fmt.Errorf("make a checkout: %w", err)
	}
	return c, nil
}

func (s *Store) takeIdle(repository *gitDir, owner string) *Checkout {
	s.mu.Lock()
	defer s.mu.Unlock()
	chosen := -1
	for i, c := range s.idle {
		if c.mirror.gitDir == repository && (chosen < 0 || c.owner == owner) {
			chosen = i
		}
	}
	if chosen < 0 {
		return nil
	}
	c := s.idle[chosen]
	s.idle = slices.Delete(s.idle, chosen, chosen+1)
	return c
}

// wipe leaves only tracked paths, whose contents the next Reset puts right.
func (c *Checkout) wipe() error {
	c.installed = nil
	found, err := c.survey(c.tracked)
	if err != nil {
		return err
	}
	return errors.Join(c.remove(found.misfits), c.remove(found.untracked), removeAll(c.Home), makeDirs(readable, c.Home))
}

// Release hands the checkout back for reuse. After Release or Discard, both do nothing.
func (c *Checkout) Release() {
	if c.returned || c.tracked == nil {
		c.Discard()
		return
	}
	idle := *c // the next job gets a value of its own, out of reach of a second Release
	c.returned, c.tracked = true, nil
	s := c.mirror.store
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, &idle)
	if len(s.idle) > maxIdle {
		s.idle[0].Discard()
		s.idle = slices.Delete(s.idle, 0, 1)
	}
}

// Discard deletes the checkout.
func (c *Checkout) Discard() {
	if !c.returned {
		c.returned, c.tracked = true, nil
		c.mirror.store.throwAway(c.root)
	}
}
