package repo

import (
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sluice/runner/filetree"
)

const (
	// keepUnused is how long anything stays in the cache after its last job.
	keepUnused = 30 * 24 * time.Hour
	trimEvery  = time.Minute
)

// cached is a mirror, an idle checkout, an image, or setup's products.
type cached struct {
	dir  string
	used time.Time
	// detach takes the entry out of the cache and returns the folder to delete, or nothing if a job is using
	// it. It needs the Store's lock.
	detach func() string
}

// trimPeriodically also waits before its first pass, so that after a long halt jobs can claim their mirrors
// first.
func (s *Store) trimPeriodically() {
	for tick := time.Tick(trimEvery); ; {
		select {
		case <-s.closing.Done():
			return
		case now := <-tick:
			s.trim(s.options.Size, now.Add(-keepUnused))
		}
	}
}

// FreeSpace deletes all that no job is using.
func (s *Store) FreeSpace() {
	for _, item := range s.cacheEntries() {
		s.evict(item)
	}
}

// trim deletes what has not been used since that time, and then the least recently used until the
// rest fits the size.
func (s *Store) trim(size int64, since time.Time) {
	items, sizes, total := s.cacheEntries(), map[sizeKey]int64{}, int64(0)
	for _, item := range items {
		bytes, known := s.sizes[item.sizeKey()]
		if !known {
			bytes = filetree.DiskUse(item.dir)
		}
		sizes[item.sizeKey()], total = bytes, total+bytes
	}
	s.sizes = sizes
	for _, item := range items {
		if (size > 0 && total > size || item.used.Before(since)) && s.evict(item) {
			total -= sizes[item.sizeKey()]
		}
	}
}

// sizeKey names a folder as its last job left it. Its size is remembered, or every pass would walk the whole
// cache.
type sizeKey struct {
	dir  string
	used int64
}

func (c cached) sizeKey() sizeKey { return sizeKey{c.dir, c.used.UnixNano()} }

func (s *Store) evict(item cached) bool {
	s.mu.Lock()
	dir := item.detach()
	s.mu.Unlock()
	if dir != "" {
		deleteCached(dir)
	}
	return dir != ""
}

func deleteCached(dir string) {
	if err := filetree.RemoveAll(dir); err != nil {
		slog.Warn("cannot delete from the git cache", "error", err)
	}
}

// cacheEntries lists the cache, least recently used first.
func (s *Store) cacheEntries() (items []cached) {
	s.mu.Lock()
	defer s.mu.Unlock()
	items = s.keptEntries()
	for _, c := range s.idle {
		items = append(items, cached{c.root, c.releasedAt, func() string {
			at := slices.Index(s.idle, c)
			if at < 0 {
				return ""
			}
			s.idle = slices.Delete(s.idle, at, at+1)
			return c.root
		}})
	}
	for _, d := range s.mirrors {
		for _, p := range d.products {
			items = append(items, cached{p.dir, p.releasedAt, func() string {
				if !d.forgetProducts(p) {
					return ""
				}
				return p.dir
			}})
		}
	}
	entries, _ := os.ReadDir(s.mirrorsDir()) // The folder may have been deleted.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			dir := filepath.Join(s.mirrorsDir(), entry.Name())
			items = append(items, cached{dir, info.ModTime(), func() string {
				if open := s.mirrors[dir]; open != nil && open.users > 0 {
					return ""
				}
				return s.detachMirror(dir)
			}})
		}
	}
	slices.SortStableFunc(items, func(a, b cached) int { return a.used.Compare(b.used) })
	return items
}

// detachMirror moves a mirror away, so that no job and no later process meets half of one, and
// drops what was made from it. It needs the Store's lock.
func (s *Store) detachMirror(dir string) (trash string) {
	if d := s.mirrors[dir]; d != nil {
		d.deleted.Store(true)
		for _, p := range d.products {
			s.deleteLater(p.dir)
		}
		d.products = nil
		delete(s.mirrors, dir)
	}
	s.idle = slices.DeleteFunc(s.idle, func(c *Checkout) bool {
		if c.mirror.dir == dir {
			c.Discard()
		}
		return c.released
	})
	trash = filepath.Join(s.scratchDir(), rand.Text())
	if s.makeFolders() != nil || os.Rename(dir, trash) != nil {
		return ""
	}
	return trash
}
