package gh

import (
	"net/http"
	"sync"
	"time"
)

const (
	// A single server or proxy can have the wrong time, so the clock moves by more than maxStep
	// only when several replies in a row ask for that.
	maxStep       = 5 * time.Second
	repliesToJump = 3
)

// clock tells GitHub's time. Each reply's Date header, in whole seconds, bounds how far this
// machine's clock can be off, and the offset moves only as far as it must to fit.
type clock struct {
	mu      sync.Mutex
	offset  time.Duration
	set     bool
	ignored int // This many replies in a row were too far off.
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.offset).UTC()
}

func (c *clock) observe(sent, received, date time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	offset := min(max(c.offset, date.Sub(received)), date.Add(time.Second).Sub(sent))
	if c.ignored++; !c.set || (offset-c.offset).Abs() <= maxStep || c.ignored == repliesToJump {
		c.offset, c.set, c.ignored = offset, true, 0
	}
}

// watch returns a transport that sets the clock by its replies.
func (c *clock) watch(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		sent := time.Now()
		response, err := next.RoundTrip(request)
		if err == nil {
			if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
				c.observe(sent, time.Now(), date)
			}
		}
		return response, err
	})
}
