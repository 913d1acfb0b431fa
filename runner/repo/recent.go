package repo

import (
	"sync"
	"time"
)

// recent remembers when things last happened, to save asking git. Now and then it forgets them all.
type recent[T comparable] struct {
	mu sync.Mutex
	at map[T]time.Time
}

const maxRecent = 4096

func (r *recent[T]) note(thing T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.at == nil || len(r.at) >= maxRecent {
		r.at = map[T]time.Time{}
	}
	r.at[thing] = time.Now()
}

// when returns the zero time for what it does not remember.
func (r *recent[T]) when(thing T) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.at[thing]
}
