package gh

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// Unavailable reports whether the failure is GitHub's or the network's, so that it may pass with no change of settings.
func Unavailable(err error) bool {
	_, unconnected := errors.AsType[*net.OpError](err)
	failure, ok := errors.AsType[net.Error](err)
	cutShort := ok && failure.Timeout() || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return unconnected || cutShort || status(err) >= http.StatusInternalServerError || errors.Is(err, ErrWait)
}

// contact is how the latest request to GitHub ended.
type contact struct {
	answered atomic.Bool
	at       atomic.Int64 // in Unix seconds
}

func (c *contact) watch(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if !errors.Is(request.Context().Err(), context.Canceled) { // A request that was called off says nothing of GitHub.
			c.answered.Store(err == nil && response.StatusCode < http.StatusInternalServerError)
			c.at.Store(time.Now().Unix())
		}
		return response, err
	})
}

// Reachable reports whether GitHub answered the latest request. If that is a minute old, it makes another.
func (a *App) Reachable(ctx context.Context) bool {
	if time.Since(time.Unix(a.contact.at.Load(), 0)) > time.Minute {
		_, _ = a.Registration(ctx) // The transport notes how it ends.
	}
	return a.contact.answered.Load()
}
