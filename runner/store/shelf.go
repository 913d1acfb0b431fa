package store

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"sluice/workflow"
)

const (
	shelfSize    = 16
	worthKeeping = 16 // fields, of which each task is one
)

// Shelf keeps large issues between leases, since decoding one costs more than most events do.
// The zero value is ready, and safe for concurrent use.
type Shelf struct {
	mu     sync.Mutex
	issues []shelved // oldest first
}

type shelved struct {
	issue *workflow.Issue
	state map[string][]byte
}

// Take is LoadIssue. It uses a shelved issue only once, and only for the very same state.
func (s *Shelf) Take(state map[string][]byte) (*workflow.Issue, error) {
	s.mu.Lock()
	var found shelved
	if n := slices.IndexFunc(s.issues, func(kept shelved) bool { return bytes.Equal(kept.state[issueField], state[issueField]) }); n >= 0 {
		found = s.issues[n]
		s.issues = slices.Delete(s.issues, n, n+1)
	}
	s.mu.Unlock()
	if found.issue != nil && maps.EqualFunc(found.state, state, bytes.Equal) {
		return found.issue, nil
	}
	return LoadIssue(state)
}

// Put shelves an issue that is wholly saved in the state. The caller must let go of both.
func (s *Shelf) Put(issue *workflow.Issue, state map[string][]byte) {
	if len(state) < worthKeeping || !HasIssue(state) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.issues = append(s.issues, shelved{issue, state}); len(s.issues) > shelfSize {
		s.issues = slices.Delete(s.issues, 0, 1)
	}
}
