package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// outage lasts from a class's first failure to its next complete reply. The agent may send new requests in
// between, so the pauses and the deadline belong to the outage and not to one request.
type outage struct {
	deadline time.Time
	pauses   backoff.ExponentialBackOff
}

// BackOff handles a failure with which the agent has ended its turn. The gateway can't repeat a request whose
// reply has begun. So if a rate limit or an overload broke the reply off, BackOff pauses, and reports that the
// agent should be prompted to go on.
func (g *Gateway) BackOff(ctx context.Context, failure error) bool {
	var refused *refusal
	return errors.As(failure, &refused) && g.backOff(ctx, &g.work, refused)
}

// backOff pauses before the next try, or reports that there will be none.
func (g *Gateway) backOff(ctx context.Context, c *requestClass, refused *refusal) (again bool) {
	if !refused.transient() {
		if refused.fatal() {
			g.giveUp(c, refused)
		}
		return false
	}
	pause := g.nextPause(c, refused.retryAfter)
	if pause <= 0 {
		g.giveUp(c, refused)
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

// nextPause grows from half a second to about a minute, and never passes the outage's deadline.
func (g *Gateway) nextPause(c *requestClass, atLeast time.Duration) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.outage == nil {
		c.outage = &outage{time.Now().Add(g.config.Patience), backoff.ExponentialBackOff{
			InitialInterval: 625 * time.Millisecond, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: 75 * time.Second,
		}}
	}
	return min(max(c.outage.pauses.NextBackOff(), atLeast), time.Until(c.outage.deadline))
}

// giveUp ends the turn. The turn can do without a side request, unless the key itself was refused.
func (g *Gateway) giveUp(c *requestClass, failure *refusal) {
	if c == &g.work || failure.status == http.StatusUnauthorized || failure.misconfigured {
		g.config.GiveUp(failure)
	}
}
