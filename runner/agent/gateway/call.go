package gateway

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	firstPause   = 500 * time.Millisecond
	longestPause = time.Minute
	maxRefusal   = 64 << 10
)

// call is one request of the agent's, with all its tries.
type call struct {
	gateway *Gateway
	lane    *lane
	body    []byte
}

// RoundTrip returns the model's reply or its last refusal.
func (c *call) RoundTrip(r *http.Request) (*http.Response, error) {
	g := c.gateway
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		response, refused := c.try(r)
		if refused == nil {
			g.record(c.lane, nil)
			response.Body = newMeter(r.Context(), c, response)
			return response, nil
		}
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		g.record(c.lane, refused)
		if !refused.transient() {
			if refused.hopeless() {
				g.giveUp(c.lane, refused)
			}
			return nil, refused
		}
		wait := min(max(pause+rand.N(pause/2), refused.retryAfter), g.patienceLeft(c.lane))
		if wait <= 0 {
			g.giveUp(c.lane, refused)
			return nil, refused
		}
		g.config.Notify(fmt.Sprintf("Trying again in %v: %v", wait.Round(100*time.Millisecond), refused))
		select {
		case <-time.After(wait):
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
}

func (c *call) try(r *http.Request) (*http.Response, *refusal) {
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(c.body))
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, &refusal{body: c.scrub(err.Error())}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // the status says enough
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return nil, &refusal{status: response.StatusCode, body: c.scrub(string(body)), retryAfter: time.Duration(seconds) * time.Second}
}

// scrub hides the key, which a server may quote when it refuses it.
func (c *call) scrub(text string) string {
	return strings.ReplaceAll(text, c.gateway.config.Key, "[key]")
}

// refusal is a request that the model did not serve.
type refusal struct {
	status     int // zero if it could not be reached
	body       string
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	if r.status == 0 {
		return "the model can't be reached: " + r.body
	}
	status := strings.TrimSpace(fmt.Sprint(r.status, " ", http.StatusText(r.status)))
	return fmt.Sprintf("the model answered %s: %.1000s", status, cmp.Or(gjson.Get(r.body, "error.message").String(), strings.TrimSpace(r.body)))
}

// transient reports whether waiting may help.
func (r *refusal) transient() bool {
	busy := r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout
	return (r.status == 0 || r.status >= http.StatusInternalServerError || busy) && !r.hopeless()
}

// hopeless reports whether only the operator can help.
func (r *refusal) hopeless() bool {
	switch r.status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		return true
	default:
		return gjson.Get(r.body, "error.code").String() == "insufficient_quota" // OpenAI sends it as 429
	}
}
