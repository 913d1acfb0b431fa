package repo

import (
	"cmp"
	"sync"
)

// memo remembers git's answers. When it is full, it forgets them all.
type memo[K comparable, V any] struct {
	limit  int // The default is 4,096 entries.
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) set(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || len(m.values) >= cmp.Or(m.limit, 4096) {
		m.values = map[K]V{}
	}
	m.values[key] = value
}

// get returns the zero value for what it does not remember.
func (m *memo[K, V]) get(key K) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key]
}
