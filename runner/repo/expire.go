package repo

import (
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// keepUnused is how long a repository's mirror and checkouts stay after its last job.
const keepUnused = 30 * 24 * time.Hour

// keepExpiring waits before its first look too: after a long halt, jobs get to claim their mirrors.
func (s *Store) keepExpiring() {
	for hourly := time.Tick(time.Hour); ; {
		select {
		case <-s.closing.Done():
			return
		case now := <-hourly:
			if err := s.expire(now.Add(-keepUnused)); err != nil {
				slog.Warn("cannot delete an unused mirror", "error", err)
			}
		}
	}
}

// expire deletes the mirrors that nothing has used since that time, with their checkouts.
func (s *Store) expire(since time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries, failed := os.ReadDir(s.mirrorsDir())
	for _, entry := range entries {
		dir := filepath.Join(s.mirrorsDir(), entry.Name())
		if open := s.mirrors[dir]; open != nil && open.users > 0 {
			continue
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().Before(since) {
			err = s.drop(dir)
		}
		failed = errors.Join(failed, err)
	}
	return failed
}

// drop moves a mirror away first, so that no job and no later process meets half of one.
func (s *Store) drop(dir string) error {
	trash := filepath.Join(s.scratchDir(), rand.Text())
	if err := os.Rename(dir, trash); err != nil {
		return err
	}
	s.throwAway(trash)
	delete(s.mirrors, dir)
	s.idle = slices.DeleteFunc(s.idle, func(c *Checkout) bool {
		if c.mirror.dir == dir {
			c.Discard()
		}
		return c.returned
	})
	return nil
}
