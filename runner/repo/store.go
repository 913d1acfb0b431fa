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
	"sync"
	"syscall"
)

// Store holds the mirrors and checkouts of one process:
//
//	DIR/SLOT/lock
//	DIR/SLOT/mirrors/REPOSITORY-ID/
//	DIR/SLOT/scratch/RANDOM/{work,home,index}
//
// Mirrors outlive the process, until nothing has used them for keepUnused. Scratch folders do not.
type Store struct {
	dir  string
	lock *os.File

	closing context.Context // ends background work
	stop    context.CancelFunc
	chores  sync.WaitGroup
	keeper  sync.WaitGroup // apart from the chores, which it starts

	mu      sync.Mutex
	mirrors map[string]*gitDir // by folder
	idle    []*Checkout        // least recently used first
}

// Open takes over what an earlier process left in dir. Processes that share a dir each get a slot
// of their own in it.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{mirrors: map[string]*gitDir{}}
	if err := s.claimSlot(dir); err != nil {
		return nil, fmt.Errorf("open the git cache: %w", err)
	}
	s.closing, s.stop = context.WithCancel(context.Background())
	leftovers, err := os.ReadDir(s.scratchDir())
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for _, entry := range leftovers {
		s.throwAway(filepath.Join(s.scratchDir(), entry.Name()))
	}
	s.keeper.Go(s.keepExpiring)
	return s, nil
}

func (s *Store) claimSlot(dir string) (err error) {
	if err := makeDirs(private, dir); err != nil {
		return err
	}
	for slot := 0; ; slot++ {
		s.dir = filepath.Join(dir, strconv.Itoa(slot))
		if err := makeDirs(readable, s.dir, s.mirrorsDir(), s.scratchDir()); err != nil {
			return err
		}
		if s.lock, err = os.Create(filepath.Join(s.dir, "lock")); err != nil {
			return err
		}
		if err = syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return nil
		}
		_ = s.lock.Close()
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
	}
}

// Close waits for background work and frees the slot. Call it after the last job has ended.
func (s *Store) Close() error {
	s.stop()
	s.keeper.Wait()
	s.chores.Wait()
	// Closing alone leaves the lock held while a child that is just starting shares the descriptor.
	return errors.Join(syscall.Flock(int(s.lock.Fd()), syscall.LOCK_UN), s.lock.Close())
}

func (s *Store) mirrorsDir() string { return filepath.Join(s.dir, "mirrors") }
func (s *Store) scratchDir() string { return filepath.Join(s.dir, "scratch") }

// throwAway deletes in the background, since a large checkout takes seconds.
func (s *Store) throwAway(path string) {
	s.chores.Go(func() {
		if err := removeAll(path); err != nil {
			slog.Warn("cannot delete from the git cache", "error", err)
		}
	})
}

// The top folder keeps the machine's other users out. A sandbox mounts folders below it, and may
// run as another user, who must be able to read those.
const (
	private  fs.FileMode = 0o700
	readable fs.FileMode = 0o755
)

// makeDirs gives the folders their mode whatever the umask.
func makeDirs(mode fs.FileMode, dirs ...string) error {
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, mode); err != nil {
			return err
		}
		if err := os.Chmod(dir, mode); err != nil {
			return err
		}
	}
	return nil
}

// writeFiles writes contents by relative path under dir.
func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), readable); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// removeAll also gets through folders that a task made read-only or unreadable.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the second attempt reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(path)
}
