package repo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
//	DIR/SLOT/kept/HASH/, an image
//	DIR/SLOT/scratch/RANDOM/{work,home}, a checkout or setup's products
//
// Mirrors and images outlive the process, and scratch folders do not. Any of it may be deleted at any time.
type Store struct {
	dir     string
	lock    *os.File
	options Options

	closing    context.Context // ends background work
	stop       context.CancelFunc
	background sync.WaitGroup
	trimmer    sync.WaitGroup // The trimmer starts background work, so Close waits for it first.

	mu      sync.Mutex
	mirrors map[string]*gitDir // by folder
	idle    []*Checkout        // least recently used first

	keptUsers map[string]int // by folder, under mu
	filling   locks

	sizes map[sizeKey]int64 // Only the trimmer uses this.
}

// Options are a Store's settings. The zero value will do.
type Options struct {
	// Size bounds the bytes that are kept for later jobs.
	Size int64
	// Owner returns the user who must own a workspace's files, or -1 for Sluice's own.
	Owner func(workspace string) (int, error)
	// Program is git's LFS filter. The default is this executable.
	Program string
}

// Open takes over what an earlier process left in dir. Processes that share a dir each get a slot
// of their own in it.
func Open(dir string, options Options) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if options.Program == "" {
		if options.Program, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	s := &Store{options: options, mirrors: map[string]*gitDir{}, keptUsers: map[string]int{}}
	if err := s.claimSlot(dir); err != nil {
		return nil, fmt.Errorf("open the git cache: %w", err)
	}
	s.closing, s.stop = context.WithCancel(context.Background())
	leftovers, err := os.ReadDir(s.scratchDir())
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for _, entry := range leftovers {
		s.deleteLater(filepath.Join(s.scratchDir(), entry.Name()))
	}
	s.trimmer.Go(s.trimPeriodically)
	return s, nil
}

func (s *Store) claimSlot(dir string) (err error) {
	if err := makeDirs(private, dir); err != nil {
		return err
	}
	for slot := 0; ; slot++ {
		s.dir = filepath.Join(dir, strconv.Itoa(slot))
		if err := s.makeFolders(); err != nil {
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
	s.trimmer.Wait()
	s.background.Wait()
	// Closing alone leaves the lock held while a child that is just starting shares the descriptor.
	return errors.Join(syscall.Flock(int(s.lock.Fd()), syscall.LOCK_UN), s.lock.Close())
}

func (s *Store) mirrorsDir() string { return filepath.Join(s.dir, "mirrors") }
func (s *Store) scratchDir() string { return filepath.Join(s.dir, "scratch") }

// makeFolders also restores a cache that somebody has deleted.
func (s *Store) makeFolders() error {
	if exist(s.mirrorsDir(), s.scratchDir()) {
		return nil
	}
	return errors.Join(makeDirs(private, filepath.Dir(s.dir)), makeDirs(readable, s.dir, s.mirrorsDir(), s.scratchDir()))
}

func (s *Store) newScratch() (string, error) {
	if err := s.makeFolders(); err != nil {
		return "", err
	}
	dir := filepath.Join(s.scratchDir(), rand.Text())
	return dir, makeDirs(readable, dir)
}

// deleteLater deletes in the background, since a large checkout takes seconds.
func (s *Store) deleteLater(dir string) { s.background.Go(func() { deleteCached(dir) }) }

// ownUser is the owner of a checkout that stays Sluice's own.
const ownUser = -1

func (s *Store) owner(workspace string) (int, error) {
	if s.options.Owner == nil {
		return ownUser, nil
	}
	return s.options.Owner(workspace)
}
