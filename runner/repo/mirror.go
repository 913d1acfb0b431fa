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

	"sluice/runner/filetree"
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
	deleted atomic.Bool // Its folder was deleted, so a new gitDir replaces it.
	locks   locks
	writes  atomic.Int64
	packing atomic.Bool

	// These keep the start of a task within the benchmark's limits. Without them, each job would run git to
	// look for every commit that it names, and each step would make two more requests to GitHub.
	present   memo[workflow.Commit, bool] // Nothing is pruned, so a commit stays present.
	pushed    memo[Update, time.Time]     // The keys have no Old.
	cloneRefs memo[string, Refs]
	// These spare each step several runs of git, which the benchmark's chains show.
	trees        memo[Tree, Tree]
	parents      memo[workflow.Commit, []workflow.Commit]
	noSubmodules memo[Tree, bool]

	// Under the Store's lock:
	users    int // Mirrors not yet released
	products []*Products
}

// objectsLock is held for a set-up or a download.
const objectsLock = "objects"

// mirrorConfig is a mirror's git configuration. With unpackLimit a download appears all at once, so a commit
// that is present has its files and its history, even after a kill. No filter but Sluice's own is defined, so
// attributes can run nothing.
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
		s.deleteLater(s.detachMirror(dir))
	}
	if s.mirrors[dir] == nil {
		s.mirrors[dir] = &gitDir{dir: dir, cloneRefs: memo[string, Refs]{limit: maxCloneRefs}}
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

// Release ends this use of the mirror. It sets the folder's time, from which this and later processes see when
// the mirror was last used.
func (m *Mirror) Release() {
	_ = os.Chtimes(m.dir, time.Time{}, time.Now()) // At worst the mirror is evicted early.
	m.store.mu.Lock()
	defer m.store.mu.Unlock()
	m.users--
}

// Check fails with ErrDeleted if the mirror is no longer there.
func (d *gitDir) Check() error {
	if d.deleted.Load() || !exist(filepath.Join(d.dir, "HEAD"), filepath.Join(d.dir, "config"), filepath.Join(d.dir, "refs"), filepath.Join(d.objects(), "pack")) {
		return ErrDeleted
	}
	return nil
}

// Recheck should be called after a job has failed. If objects are missing from the mirror, the next job gets a
// new one.
func (m *Mirror) Recheck(ctx context.Context) {
	if err := m.git("for-each-ref", "--format=%(objecttype)").run(ctx); strings.Contains(stderrOf(err), "missing object") {
		m.deleted.Store(true)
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
	if d.removeStaleFiles() != nil {
		if err := filetree.RemoveAll(d.dir); err != nil {
			return err
		}
	}
	err = errors.Join(
		makeDirs(readable, d.dir, filepath.Join(d.dir, "refs"), d.objects(), filepath.Join(d.objects(), "pack"), filepath.Join(d.objects(), "info")),
		writeFiles(d.dir, map[string]string{"HEAD": "ref: refs/heads/none\n", "config": mirrorConfig}),
		os.RemoveAll(filepath.Join(d.dir, "info")), // Attributes there would outrank the repository's.
	)
	d.ready.Store(err == nil)
	return err
}

// removeStaleFiles removes what a killed git leaves behind. It fails if the mirror can't be trusted: a power
// cut leaves empty files where git did not sync.
func (d *gitDir) removeStaleFiles() error {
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

// countWrite counts a download or a commit, and now and then merges the small files that those leave.
// A geometric repack keeps unreachable objects and leaves the large packs alone.
func (m *Mirror) countWrite() {
	if m.writes.Add(1)%writesPerRepack != 0 || !m.packing.CompareAndSwap(false, true) {
		return
	}
	m.store.background.Go(func() {
		defer m.packing.Store(false)
		err := m.git("repack", "--geometric=2", "-d", "-n", "-q", "--no-write-bitmap-index").run(m.store.closing)
		if err != nil && m.store.closing.Err() == nil {
			slog.Warn("cannot repack a mirror", "dir", m.dir, "error", err)
		}
	})
}
