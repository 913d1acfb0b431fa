package web

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"sluice/gh"
	"sluice/workflow"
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
	known map[string]dated[[]workflow.Repo] // by token
}

// of returns the repositories in which a person is a writer. It never falls back on an answer that has expired.
func (r *rights) of(ctx context.Context, github *gh.SignIn, person gh.Person) ([]workflow.Repo, error) {
	repos, err, _ := r.asking.Do(person.Token, func() (any, error) {
		if repos, ok := r.recall(person, time.Now()); ok {
			return repos, nil
		}
		access, err := github.Access(context.WithoutCancel(ctx), person) // Other requests may wait for it too.
		if err == nil {
			r.keep(person, access.Writes, time.Now().Add(min(time.Duration(access.Requests)*rightsLastPerRequest, rightsLastAtMost)))
		}
		return access.Writes, err
	})
	return repos.([]workflow.Repo), err
}

func (r *rights) recall(person gh.Person, now time.Time) ([]workflow.Repo, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.known, func(_ string, answer dated[[]workflow.Repo]) bool { return !now.Before(answer.Expires) })
	answer, ok := r.known[person.Token]
	return answer.Value, ok
}

func (r *rights) keep(person gh.Person, repos []workflow.Repo, until time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil {
		r.known = map[string]dated[[]workflow.Repo]{}
	}
	r.known[person.Token] = dated[[]workflow.Repo]{repos, until}
}
