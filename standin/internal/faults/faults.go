// Package faults holds the ways in which the stand-in can be told to misbehave, as GitHub does.
package faults

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"
)

// Faults is the body of PUT /_standin/faults. The zero value turns them all off.
type Faults struct {
	DuplicateWebhooks bool    `json:"duplicateWebhooks"`
	ShuffleWebhooks   bool    `json:"shuffleWebhooks"`
	DropWebhooks      bool    `json:"dropWebhooks"`
	RateLimits        bool    `json:"rateLimits"`
	HourSeconds       float64 `json:"hourSeconds"`
	LatencyMs         float64 `json:"latencyMs"`
	LagMs             float64 `json:"lagMs"`
	MissMerges        bool    `json:"missMerges"`
	ErrorRate         float64 `json:"errorRate"`
	PushTimeouts      bool    `json:"pushTimeouts"`
	PushProtection    bool    `json:"pushProtection"`
	OldRefLimit       bool    `json:"oldRefLimit"`
	FreePlan          bool    `json:"freePlan"`
	AppLimitReached   bool    `json:"appLimitReached"`
	Forbidden         bool    `json:"forbidden"`
	TokenSeconds      float64 `json:"tokenSeconds"`
	LinkSeconds       float64 `json:"linkSeconds"`
}

// Hour is the length of the rate limits' hour.
func (f Faults) Hour() time.Duration { return cmp.Or(seconds(f.HourSeconds), time.Hour) }

// Latency is added to each API, git and LFS request.
func (f Faults) Latency() time.Duration { return seconds(f.LatencyMs / 1000) }

// Lag is how long new refs, tokens and list entries, and a merge by push, take to show.
func (f Faults) Lag() time.Duration { return seconds(f.LagMs / 1000) }

// TokenLife is how long a new installation token lasts.
func (f Faults) TokenLife() time.Duration { return cmp.Or(seconds(f.TokenSeconds), time.Hour) }

// LinkLife is how long a new address of an LFS object lasts, where GitHub's would last as usual says.
func (f Faults) LinkLife(usual time.Duration) time.Duration {
	return cmp.Or(seconds(f.LinkSeconds), usual)
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// Switch holds the present faults. It is safe for concurrent use.
type Switch struct{ present atomic.Pointer[Faults] }

// Get returns the present faults.
func (s *Switch) Get() Faults { return *cmp.Or(s.present.Load(), &Faults{}) }

// Set replaces the present faults.
func (s *Switch) Set(f Faults) error {
	const most = 1e9
	switch {
	case f.ErrorRate < 0 || f.ErrorRate > 1:
		return errors.New("errorRate must be between 0 and 1")
	case min(f.HourSeconds, f.LatencyMs, f.LagMs, f.TokenSeconds, f.LinkSeconds) < 0 || max(f.HourSeconds, f.LatencyMs, f.LagMs, f.TokenSeconds, f.LinkSeconds) > most:
		return errors.New("hourSeconds, latencyMs, lagMs, tokenSeconds and linkSeconds must be between 0 and 1000000000")
	}
	s.present.Store(&f)
	return nil
}
