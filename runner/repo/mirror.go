package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"sluice/runner/lfs"
	"sluice/workflow"
)

// Mirror is the local copy of a repository's objects. It has no branches: commits go by their
// ids, nothing is ever pruned, and only the remote says where a branch is.
//
// Fetch, Resolve, Need, Push, Join, Unbundle and Checkout fetch the commits they lack. The
// other methods expect them to be here.
type Mirror struct {
	*gitDir
	store  *Store
	remote Remote
}

// gitDir is what all the Mirrors of one repository share.
type gitDir struct {
	dir     string
	ready   atomic.Bool
	lost    atomic.Bool // its folder was deleted, so a new gitDir has taken its place
	locks   locks
	writes  atomic.Int64
	packing atomic.Bool

	here      recent[workflow.Commit, bool] // nothing is pruned, so these stay
	pushed    recent[Update, time.Time]     // without Old
	trees     recent[Tree, Tree]
	parents   recent[workflow.Commit, []workflow.Commit]
	cloneRefs recent[string, Refs]

	// Under the Store's lock:
	users    int // Mirrors not yet released
	products []*Products
}

func newGitDir(dir string) *gitDir {
	d := &gitDir{dir: dir}
	d.here.most, d.pushed.most, d.trees.most, d.parents.most, d.cloneRefs.most = 4096, 4096, 4096, 4096, 64
	return d
}

// objectsLock is held for a set-up or a download.
const objectsLock = "objects"

// With unpackLimit a download appears all at once, so a commit that is here has its files and its
// history, even after a kill. No filter but Sluice's own is defined, so attributes can run nothing.
const mirrorConfig = `[core]
	repositoryFormatVersion = 0
	bare = true
	sharedRepository = 0644
	quotePath = false
	bigFileThreshold = 32m
[checkout]
	workers = 0
[fetch]
	unpackLimit = 1
[gc]
	auto = 0
[maintenance]
	auto = false
[merge]
	directoryRenames = false
[http]
	lowSpeedLimit = 1
	lowSpeedTime = 300
` + lfs.FilterConfig

// Mirror returns a repository's mirror, to be released after use. It is cheap and does not call
// the remote, so each job can pass the repository's current address.
func (s *Store) Mirror(ctx context.Context, repoID int64, remote Remote) (*Mirror, error) {
	dir := filepath.Join(s.mirrorsDir(), strconv.FormatInt(repoID, 10))
	s.mu.Lock()
	if d := s.mirrors[dir]; d != nil && d.ready.Load() && d.Check() != nil {
		s.throwAway(s.takeMirror(dir))
	}
	if s.mirrors[dir] == nil {
		s.mirrors[dir] = newGitDir(dir)
	}
	m := &Mirror{gitDir: s.mirrors[dir], store: s, remote: remote}
	m.users++
	s.mu.Unlock()
	if err := errors.Join(s.makeFolders(), m.setUp(ctx)); err != nil {
		m.Release()
		return nil, fmt.Errorf("set up the mirror: %w", err)
	}
	return m, nil
}

// Release ends this use of the mirror. Its folder's time tells of that, also to later processes.
func (m *Mirror) Release() {
	_ = os.Chtimes(m.dir, time.Time{}, time.Now()) // at worst it is fetched again
	m.store.mu.Lock()
	defer m.store.mu.Unlock()
	m.users--
}

// Check fails with ErrDeleted if the mirror is no longer there.
func (d *gitDir) Check() error {
	if d.lost.Load() || !exist(filepath.Join(d.dir, "HEAD"), filepath.Join(d.dir, "config"), filepath.Join(d.dir, "refs"), filepath.Join(d.objects(), "pack")) {
		return ErrDeleted
	}
	return nil
}

// Recheck is for a job that has failed. If objects are missing from the mirror, the next job gets a new one.
func (m *Mirror) Recheck(ctx context.Context) {
	if err := m.git("for-each-ref", "--format=%(objecttype)").run(ctx); strings.Contains(stderrOf(err), "missing object") {
		m.lost.Store(true)
	}
}

func (d *gitDir) objects() string { return filepath.Join(d.dir, "objects") }

// setUp makes the mirror, or completes whatever an earlier process left of it.
func (d *gitDir) setUp(ctx context.Context) error {
	if d.ready.Load() {
		return nil
	}
	unlock, err := d.locks.lock(ctx, objectsLock)
	if err != nil {
		return err
	}
	defer unlock()
	if d.ready.Load() {
		return nil
	}
	if d.tidy() != nil {
		if err := removeAll(d.dir); err != nil {
			return err
		}
	}
	err = errors.Join(
		makeDirs(readable, d.dir, filepath.Join(d.dir, "refs"), d.objects(), filepath.Join(d.objects(), "pack"), filepath.Join(d.objects(), "info")),
		writeFiles(d.dir, map[string]string{"HEAD": "ref: refs/heads/none\n", "config": mirrorConfig}),
		os.RemoveAll(filepath.Join(d.dir, "info")), // attributes there would outrank the repository's
	)
	d.ready.Store(err == nil)
	return err
}

// tidy removes what a killed git leaves behind. It fails if the mirror can't be trusted: a power
// cut leaves empty files where git did not sync.
func (d *gitDir) tidy() error {
	return filepath.WalkDir(d.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := entry.Name()
		if ext := filepath.Ext(name); ext == ".lock" || ext == ".keep" || strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, ".tmp-") {
			return os.Remove(path)
		}
		info, err := entry.Info()
		if err == nil && info.Size() == 0 {
			return fmt.Errorf("%s is empty", path)
		}
		return err
	})
}

const writesPerRepack = 128

// wrote counts a download or a commit, and now and then merges the small files that those leave.
// A geometric repack keeps unreachable objects and leaves the large packs alone.
func (m *Mirror) wrote() {
	if m.writes.Add(1)%writesPerRepack != 0 || !m.packing.CompareAndSwap(false, true) {
		return
	}
	m.store.chores.Go(func() {
		defer m.packing.Store(false)
		err := m.git("repack", "--geometric=2", "-d", "-n", "-q", "--no-write-bitmap-index").run(m.store.closing)
		if err != nil && m.store.closing.Err() == nil {
			slog.Warn("cannot repack a mirror", "dir", m.dir, "error", err)
		}
	})
}
