package repo

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// Keep returns the cache's folder for a key, which must stand for content that never changes. If there is none, fill
// writes it into an empty one. The folder outlives the process, and is not deleted before release.
func (s *Store) Keep(ctx context.Context, key string, fill func(dir string) error) (dir string, release func(), err error) {
	dir = filepath.Join(s.keptDir(), fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
	unlock, err := s.filling.lock(ctx, dir)
	if err != nil {
		return "", nil, err
	}
	defer unlock()
	s.countUsers(dir, +1)
	release = sync.OnceFunc(func() { s.countUsers(dir, -1) })
	if !exist(dir) {
		if err := s.fillKept(dir, fill); err != nil {
			release()
			return "", nil, err
		}
	}
	return dir, release, nil
}

func (s *Store) keptDir() string { return filepath.Join(s.dir, "kept") }

// countUsers also notes the time of use in the folder, where a later process finds it.
func (s *Store) countUsers(dir string, change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keptUsers[dir] += change; s.keptUsers[dir] == 0 {
		delete(s.keptUsers, dir)
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // It may not exist.
}

// fillKept lets the folder appear only once it is whole and on the disk.
func (s *Store) fillKept(dir string, fill func(dir string) error) error {
	scratch, err := s.newScratch()
	if err != nil {
		return err
	}
	if err = fill(scratch); err == nil {
		syscall.Sync()
		err = errors.Join(makeDirs(readable, s.keptDir()), os.Rename(scratch, dir))
	}
	if err != nil {
		s.deleteLater(scratch)
	}
	return err
}

// keptEntries needs the Store's lock.
func (s *Store) keptEntries() (items []cached) {
	entries, _ := os.ReadDir(s.keptDir()) // The folder may not exist.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			dir := filepath.Join(s.keptDir(), entry.Name())
			items = append(items, cached{dir, info.ModTime(), func() string {
				trash := filepath.Join(s.scratchDir(), rand.Text())
				if s.keptUsers[dir] > 0 || s.makeFolders() != nil || os.Rename(dir, trash) != nil {
					return ""
				}
				return trash
			}})
		}
	}
	return items
}
