package repo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sluice/workflow"
)

// maxIdle bounds the checkouts that wait for reuse, over all repositories.
const maxIdle = 16

// A checkout and setup's products both hold these two folders.
const workFolder, homeFolder = "work", "home"

// View says what a checkout is to hold.
type View struct {
	Commit workflow.Commit
	Branch string
	Refs   Refs   // the other refs of its .git
	Config string // added to the settings of its .git, unless the products have their own
	// Excluded are the agents' own files, which are never part of a result when they are new.
	Excluded Patterns
	Products *Products // may be nil
	// Copy copies the products into the checkout. Without it, the sandbox must mount them as a lower layer.
	Copy bool
	// Merging is set if Commit holds the files of a merge with conflicts. The task's git is then in that merge.
	Merging *Merging
}

// Merging is a merge that has yet to be finished.
type Merging struct {
	Merged
	Ours, Theirs workflow.Commit
}

// Checkout is a private folder of files for one step. Its contents follow from its View alone, whoever used
// the folder before. The caller must call Release or Discard. None of the task's processes may be running
// during a call.
type Checkout struct {
	Dir  string // the files
	Home string // the task's home, beside Dir
	// Objects is what Dir/.git borrows from the mirror. A sandbox mounts it read-only at this path.
	Objects string

	mirror     *Mirror
	root       string
	owner      int // the user who owns everything in Dir
	view       View
	tracked    *layout          // of the view's commit
	stamps     map[string]stamp // of the tracked files, as they were checked out
	gitIndex   stamp            // of the task's own index, as it was written
	releasedAt time.Time
	released   bool
}

// Checkout returns a checkout of the view. It reuses an idle one, and rewrites only what differs.
func (m *Mirror) Checkout(ctx context.Context, v View) (*Checkout, error) {
	if err := checkBranch(v.Branch); err != nil {
		return nil, err
	}
	if err := m.Need(ctx, v.Commit); err != nil {
		return nil, err
	}
	if c := m.store.takeIdle(m.gitDir); c != nil {
		c.mirror = m
		err := c.reset(ctx, v)
		if _, unavailable := errors.AsType[*Unavailable](err); err == nil || unavailable || ctx.Err() != nil {
			return c.orDiscard(err)
		}
		slog.Warn("cannot reuse a checkout, so making a new one", "error", err)
		c.Discard()
	}
	root, err := m.store.newScratch()
	if err != nil {
		return nil, fmt.Errorf("make a checkout: %w", err)
	}
	c := &Checkout{
		Dir: filepath.Join(root, workFolder), Home: filepath.Join(root, homeFolder), Objects: m.objects(),
		mirror: m, root: root, tracked: newLayout(nil),
	}
	if err = makeDirs(readable, c.Dir, c.Home); err == nil {
		c.owner, err = m.store.owner(c.Dir)
	}
	if err == nil {
		err = c.reset(ctx, v)
	}
	return c.orDiscard(err)
}

// Reset makes the checkout hold another view, in the same folder.
func (c *Checkout) Reset(ctx context.Context, v View) error {
	if c.released {
		return errReleased
	}
	err := errors.Join(checkBranch(v.Branch), c.mirror.Need(ctx, v.Commit))
	if err == nil {
		_, err = c.orDiscard(c.reset(ctx, v))
	}
	return err
}

var errReleased = errors.New("the checkout was already released")

func (c *Checkout) orDiscard(err error) (*Checkout, error) {
	if err != nil {
		c.Discard()
		return nil, err
	}
	return c, nil
}

// takeIdle returns the repository's most recently used checkout, which tends to differ least.
func (s *Store) takeIdle(repository *gitDir) *Checkout {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, c := range slices.Backward(s.idle) {
		if c.mirror.gitDir == repository {
			s.idle = slices.Delete(s.idle, i, i+1)
			return c
		}
	}
	return nil
}

// Under returns the lower layers that the sandbox must mount under Dir and Home, if any.
func (c *Checkout) Under() (work, home string) {
	if !c.layered() {
		return "", ""
	}
	return c.view.Products.abs(workFolder), c.view.Products.abs(homeFolder)
}

func (c *Checkout) layered() bool { return c.view.Products != nil && !c.view.Copy }

// ErrDeleted means that somebody has deleted caches that were in use. A new attempt makes them again.
var ErrDeleted = errors.New("the git cache was deleted while it was in use")

// Check fails with [ErrDeleted] if a part of the checkout has been deleted. The step's result must then be
// dropped.
func (c *Checkout) Check() error {
	if !exist(c.index(), c.Dir, c.Home) || c.view.Products != nil && !c.view.Products.intact() {
		return ErrDeleted
	}
	return c.mirror.Check()
}

// Release hands the checkout back for reuse. After Release or Discard, both do nothing.
func (c *Checkout) Release() {
	if c.released {
		return
	}
	idle := *c // The next job gets a copy, which a second Release can't affect.
	idle.view, idle.releasedAt, c.released = View{}, time.Now(), true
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
	if !c.released {
		c.released = true
		c.mirror.store.deleteLater(c.root)
	}
}

func (c *Checkout) index() string { return filepath.Join(c.root, "index") }

func (c *Checkout) abs(name string) string { return filepath.Join(c.Dir, name) }

// git works on the checkout's files with the mirror's settings and an index out of the task's reach.
func (c *Checkout) git(args ...string) gitCmd {
	cmd := c.mirror.git(args...).with("GIT_WORK_TREE="+c.Dir, "GIT_INDEX_FILE="+c.index())
	cmd.dir = c.Dir
	return cmd.with(c.mirror.largeFiles().FilterEnv(c.mirror.store.options.Program, c.missingList())...)
}

func exist(paths ...string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
}
