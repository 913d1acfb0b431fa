package repo

import "sync"

// recent remembers answers, to save asking git. Now and then it forgets them all.
type recent[K comparable, V any] struct {
	most   int
	mu     sync.Mutex
	values map[K]V
}

func (r *recent[K, V]) set(key K, value V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.values == nil || len(r.values) >= r.most {
		r.values = map[K]V{}
	}
	r.values[key] = value
}

// get returns the zero value for what it does not remember.
func (r *recent[K, V]) get(key K) V {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.values[key]
}
