package gh

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/tidwall/gjson"
)

// suspensionPause is the wait between attempts on a suspended installation.
const suspensionPause = 10 * time.Second

var errSuspended = waitError{"the installation is suspended", suspensionPause}

func limitedFor(d time.Duration) error {
	return waitError{fmt.Sprint("a rate limit is reached, for ", d.Round(time.Second)), d}
}

// kind sorts requests by the limits that they meet. A limit on writes often leaves reads free, and
// GraphQL has a budget of its own.
type kind int

const (
	read kind = iota
	write
	graphQL
	kinds
)

func kindOf(request *http.Request) kind {
	switch {
	case request.Method == http.MethodGet:
		return read
	case strings.HasSuffix(request.URL.Path, "/graphql"):
		return graphQL
	}
	return write
}

// limiter tracks one installation's rate limits. It turns each reply that reports a limit into
// ErrWait, and sends no request of that kind until the wait is over.
type limiter struct {
	next      http.RoundTripper
	limited   atomic.Bool  // GitHub Enterprise Server may have no rate limits.
	remaining atomic.Int64 // This many REST requests are left this hour.

	mu        sync.Mutex
	notBefore [kinds]time.Time
}

// admit fails while requests of that kind have to wait.
func (l *limiter) admit(kind kind) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if left := time.Until(l.notBefore[kind]); left > 0 {
		return limitedFor(left)
	}
	return nil
}

func (l *limiter) RoundTrip(request *http.Request) (*http.Response, error) {
	kind := kindOf(request)
	if err := l.admit(kind); err != nil {
		return nil, err
	}
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, tokenError(err)
	}
	if kind != graphQL && response.StatusCode < http.StatusInternalServerError {
		remaining, err := strconv.ParseInt(response.Header.Get("X-Ratelimit-Remaining"), 10, 64)
		l.limited.Store(err == nil)
		l.remaining.Store(remaining)
	}
	said, err := errorMessages(response, kind)
	switch {
	case err != nil:
	case strings.Contains(said, "been suspended"): // "suspended" alone could be in a branch's name.
		err = errSuspended
	case response.StatusCode == http.StatusTooManyRequests || strings.Contains(said, "rate limit") || strings.Contains(said, "submitted too quickly"):
		pause := pauseFor(response.Header)
		l.mu.Lock()
		l.notBefore[kind] = time.Now().Add(pause)
		l.mu.Unlock()
		err = limitedFor(pause)
	default:
		return response, nil
	}
	response.Body.Close()
	return nil, err
}

// errorMessages returns, in lower case, the messages of a reply that could be about a limit.
// GraphQL reports those with the status 200.
func errorMessages(response *http.Response, kind kind) (string, error) {
	if kind != graphQL && response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusUnprocessableEntity {
		return "", nil
	}
	body, err := peek(response)
	return strings.ToLower(gjson.GetBytes(body, "[message,errors.#.message]").Raw), err
}

// pauseFor follows GitHub's advice: Retry-After, or else the reset of a spent budget, or else a minute.
func pauseFor(header http.Header) time.Duration {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	date, dateErr := http.ParseTime(header.Get("Date"))
	if err != nil || dateErr != nil {
		return time.Minute
	}
	untilReset := min(max(time.Unix(reset, 0).Sub(date), 0), time.Hour) + time.Second
	if header.Get("X-Ratelimit-Remaining") == "0" {
		return untilReset
	}
	return min(untilReset, time.Minute) // A new hour may lift an hourly limit on content too.
}

// tokenError says why GitHub mints no token for an installation.
func tokenError(err error) error {
	if refusal, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refusal.Response != nil {
		body, _ := peek(refusal.Response) // without it, the status decides
		said := gjson.GetBytes(body, "message").String()
		switch status := refusal.Response.StatusCode; {
		case status == http.StatusTooManyRequests || strings.Contains(said, "rate limit"): // the App's own, not the installation's
			return limitedFor(pauseFor(refusal.Response.Header))
		case status == http.StatusForbidden && strings.Contains(said, "suspended"):
			return errSuspended
		case status == http.StatusForbidden:
			return waitError{"it gives no token: " + said, suspensionPause}
		case status == http.StatusNotFound:
			return fmt.Errorf("installation %d: %w", refusal.InstallationID, errUninstalled)
		}
	}
	return err
}

// CanWrite fails, with no request, while a limit holds writes back.
func (c *Client) CanWrite() error { return c.installation.limits.admit(write) }

// HasRateLimits reports whether this GitHub limits requests, so that they are worth saving.
func (c *Client) HasRateLimits() bool { return c.installation.limits.limited.Load() }

// Budgets returns how many REST requests each installation had left this hour, where GitHub says.
func (a *App) Budgets() map[int64]int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	budgets := map[int64]int64{}
	for id, in := range a.installations {
		if in.limits.limited.Load() {
			budgets[id] = in.limits.remaining.Load()
		}
	}
	return budgets
}
