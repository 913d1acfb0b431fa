package web

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"sluice/gh"
)

// An answer that took more requests is kept for longer, so that an open page leaves most of a person's rate limit.
const (
	rightsLastPerRequest = 5 * time.Second
	rightsLastAtMost     = time.Minute
)

// rights remembers for some seconds where people are writers. The zero value is ready.
type rights struct {
	asking singleflight.Group

	mu    sync.Mutex
	known map[string]dated[gh.Access] // by token
}

// of returns where a person is a writer, and their teams. It never falls back on an answer that has expired.
func (r *rights) of(ctx context.Context, github *gh.SignIn, person gh.Person) (gh.Access, error) {
	answer, err, _ := r.asking.Do(person.Token, func() (any, error) {
		if answer, ok := r.recall(person, time.Now()); ok {
			return answer, nil
		}
		access, err := github.Access(context.WithoutCancel(ctx), person) // Other requests may wait for it too.
		if err == nil {
			r.keep(person, access, time.Now().Add(min(time.Duration(access.Requests)*rightsLastPerRequest, rightsLastAtMost)))
		}
		return access, err
	})
	return answer.(gh.Access), err
}

func (r *rights) recall(person gh.Person, now time.Time) (gh.Access, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.known, func(_ string, answer dated[gh.Access]) bool { return !now.Before(answer.Expires) })
	answer, ok := r.known[person.Token]
	return answer.Value, ok
}

func (r *rights) keep(person gh.Person, answer gh.Access, until time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil {
		r.known = map[string]dated[gh.Access]{}
	}
	r.known[person.Token] = dated[gh.Access]{answer, until}
}
