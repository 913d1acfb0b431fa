package faults

import (
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// GitHub's limits for one installation.
const (
	requestsPerHour  = 5000
	contentPerHour   = 500
	contentPerMinute = 80
	concurrent       = 100
	pointsPerWrite   = 5
)

// Resource is an API that has a budget of its own.
type Resource string

// The resources.
const (
	Core    Resource = "core"
	GraphQL Resource = "graphql"
)

var pointsPerMinute = map[Resource]int{Core: 900, GraphQL: 2000}

// Verdict is what the limits make of a request.
type Verdict int

// The verdicts.
const (
	Allowed Verdict = iota
	OverPrimary
	OverSecondary
)

// window counts within a span of time that starts at its first use.
type window struct {
	ends time.Time
	used int
}

// roll starts the window afresh if it has ended, or if the hour has been shortened under it.
func (w *window) roll(now time.Time, span time.Duration) {
	if !now.Before(w.ends) || w.ends.Sub(now) > span {
		*w = window{ends: now.Add(span)}
	}
}

type budget struct{ requests, points window }

// Limits enforces the rate limits. The zero value is ready, and safe for concurrent use.
type Limits struct {
	mu                         sync.Mutex
	core, graphQL              budget
	contentHour, contentMinute window
	running, blocked           int
}

// Request is what the limits need to know of a request. Every write counts as making content.
type Request struct {
	Resource Resource
	Write    bool
}

func (l *Limits) budget(resource Resource) *budget {
	if resource == GraphQL {
		return &l.graphQL
	}
	return &l.core
}

// Admit judges a request and sets its reply's headers. Call Done after one that was allowed.
func (l *Limits) Admit(r Request, now time.Time, hour time.Duration, header http.Header) Verdict {
	l.mu.Lock()
	defer l.mu.Unlock()
	b, cost := l.budget(r.Resource), 1
	b.requests.roll(now, hour)
	b.points.roll(now, hour/60)
	if r.Write {
		cost = pointsPerWrite
		l.contentHour.roll(now, hour)
		l.contentMinute.roll(now, hour/60)
	}
	defer describe(header, r.Resource, &b.requests)
	retryAt := func(t time.Time) Verdict {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(t.Sub(now).Seconds()))))
		return OverSecondary
	}
	switch {
	case b.requests.used >= requestsPerHour:
		return OverPrimary
	case r.Write && l.contentHour.used >= contentPerHour:
		// GitHub does not always say how long a content block lasts.
		l.blocked++
		if l.blocked%2 == 0 {
			return OverSecondary
		}
		return retryAt(l.contentHour.ends)
	case r.Write && l.contentMinute.used >= contentPerMinute:
		return retryAt(l.contentMinute.ends)
	case b.points.used+cost > pointsPerMinute[r.Resource], l.running >= concurrent:
		return retryAt(b.points.ends)
	}
	l.running++
	b.requests.used++
	b.points.used += cost
	if r.Write {
		l.contentHour.used++
		l.contentMinute.used++
	}
	return Allowed
}

// Done ends an allowed request. A 304 gets its share of the primary limit back.
func (l *Limits) Done(r Request, status int, header http.Header) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
	if requests := &l.budget(r.Resource).requests; status == http.StatusNotModified && requests.used > 0 {
		requests.used--
		describe(header, r.Resource, requests)
	}
}

// DescribeSpent sets the headers of a budget that is used up until a time.
func DescribeSpent(header http.Header, until time.Time) {
	describe(header, Core, &window{ends: until, used: requestsPerHour})
}

func describe(header http.Header, resource Resource, requests *window) {
	header.Set("X-Ratelimit-Resource", string(resource))
	header.Set("X-Ratelimit-Limit", strconv.Itoa(requestsPerHour))
	header.Set("X-Ratelimit-Used", strconv.Itoa(requests.used))
	header.Set("X-Ratelimit-Remaining", strconv.Itoa(requestsPerHour-requests.used))
	header.Set("X-Ratelimit-Reset", strconv.FormatInt(requests.ends.Add(time.Second-1).Unix(), 10))
}
