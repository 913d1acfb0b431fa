package store

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"sluice/lists"
	"sluice/workflow/state"
)

const (
	cacheSize    = 16
	worthKeeping = 16 // fields, of which each task is one
)

// IssueCache keeps large issues between leases, since decoding one costs more than most events do.
// The zero value is ready, and safe for concurrent use.
type IssueCache struct {
	mu     sync.Mutex
	issues []cached // oldest first
}

type cached struct {
	issue *state.Issue
	state map[string][]byte
}

// Take is LoadIssue. It uses a cached issue only once, and only for the very same state.
func (c *IssueCache) Take(state map[string][]byte) (*state.Issue, error) {
	c.mu.Lock()
	var found cached
	if n := slices.IndexFunc(c.issues, func(kept cached) bool { return bytes.Equal(kept.state[issueField], state[issueField]) }); n >= 0 {
		found = c.issues[n]
		c.issues = slices.Delete(c.issues, n, n+1)
	}
	c.mu.Unlock()
	if found.issue != nil && maps.EqualFunc(found.state, state, bytes.Equal) {
		return found.issue, nil
	}
	return LoadIssue(state)
}

// Put keeps an issue that is wholly saved in the state. The caller must let go of both.
func (c *IssueCache) Put(issue *state.Issue, state map[string][]byte) {
	if len(state) < worthKeeping || !HasIssue(state) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.issues = lists.AppendLast(c.issues, cached{issue, state}, cacheSize)
}
