package gateway

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"sluice/runner/agent/gateway/credentials"
)

const maxRefusal = 64 << 10

// call is one request of the agent's, with all its tries.
type call struct {
	gateway *Gateway
	class   *requestClass
	body    []byte
}

// RoundTrip returns the model's reply or its last refusal.
func (c *call) RoundTrip(r *http.Request) (*http.Response, error) {
	for {
		response, refused := c.try(r)
		if refused == nil {
			return response, nil
		}
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		c.gateway.record(c.class, refused)
		if !c.gateway.backOff(r.Context(), c.class, refused) {
			return nil, refused
		}
	}
}

func (c *call) try(r *http.Request) (*http.Response, *refusal) {
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(c.body))
	if err := c.gateway.config.Provider.authorize(r, c.body); err != nil {
		return nil, &refusal{body: c.redactKey(err.Error()), misconfigured: errors.Is(err, credentials.ErrNeverWorked)}
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, &refusal{body: c.redactKey(err.Error())}
	}
	if why := notAnAPI(response); why != "" {
		response.Body.Close()
		return nil, &refusal{body: why, misconfigured: true}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return c.accept(r, response)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // The status is enough if the body breaks off.
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return nil, &refusal{status: response.StatusCode, body: c.redactKey(string(body)), retryAfter: time.Duration(seconds) * time.Second}
}

// accept meters a reply, unless it is a stream that opens with a refusal. An error that Sluice has no
// remedy for stays in its stream, where the agent looks for it, as for a prompt that is too long.
func (c *call) accept(r *http.Request, response *http.Response) (*http.Response, *refusal) {
	c.gateway.countServed(c.class, 1) // It counts now, since the model may think for long before its first word.
	m := newMeter(r.Context(), c, response)
	if m.stream {
		if refused := c.refusalIn(m.peek()); refused != nil && (refused.transient() || refused.fatal()) {
			c.gateway.countServed(c.class, -1)
			response.Body.Close()
			return nil, refused
		}
		response.Header.Del("Content-Length") // Otherwise the agent could see the end before the meter does.
	}
	maps.DeleteFunc(response.Header, func(name string, values []string) bool { // Some gateways return the request's headers.
		text := strings.Join(values, " ")
		return name != "Content-Type" && c.redactKey(text) != text
	})
	response.Body = m
	return response, nil
}

func (c *call) redactKey(text string) string { return c.gateway.config.Provider.redact(text) }
