package gateway

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

const (
	firstPause   = 500 * time.Millisecond
	longestPause = time.Minute
)

// outage lasts from a lane's first failure to its next whole reply, also if the agent asks anew in between.
type outage struct {
	since time.Time
	pause time.Duration
}

// WaitOut is for a failure with which the agent has ended its turn. A reply that has begun can't be
// asked for again in the agent's place. So if a rate limit or an overload broke it off, WaitOut
// pauses as for any other, and reports that the agent should be prompted to go on.
func (g *Gateway) WaitOut(ctx context.Context, failure error) bool {
	var refused *refusal
	return errors.As(failure, &refused) && g.waitOut(ctx, &g.work, refused)
}

// waitOut pauses before the next try, or reports that there will be none.
func (g *Gateway) waitOut(ctx context.Context, l *lane, refused *refusal) (again bool) {
	if !refused.transient() {
		if refused.hopeless() {
			g.giveUp(l, refused)
		}
		return false
	}
	pause := g.nextPause(l, refused.retryAfter)
	if pause <= 0 {
		g.giveUp(l, refused)
		return false
	}
	g.config.Notify(fmt.Sprintf("Trying again in %v: %v", pause.Round(100*time.Millisecond), refused))
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// nextPause grows with each try, and ends where patience does.
func (g *Gateway) nextPause(l *lane, atLeast time.Duration) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	o := &l.outage
	if o.since.IsZero() {
		o.since = time.Now()
	}
	o.pause = min(max(2*o.pause, firstPause), longestPause)
	return min(max(o.pause+rand.N(o.pause/2), atLeast), g.config.Patience-time.Since(o.since))
}

// giveUp ends the run, unless the lane is one that the run can do without.
func (g *Gateway) giveUp(l *lane, failure *refusal) {
	if l == &g.work || failure.status == http.StatusUnauthorized {
		g.config.GiveUp(failure)
	}
}
