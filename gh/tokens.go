package gh

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"
)

// tokenLag is how long a new token may be refused. GitHub advises retries after 3, 10 and 30 seconds.
const tokenLag = 45 * time.Second

var (
	errTokenUnknown = errors.New("GitHub does not know the new token yet")
	// otherCause matches the refusals that say why, and so are not about a token's being new.
	otherCause = regexp.MustCompile(`(?i)rate limit|suspended|allow list`)
)

// tokens signs an installation's requests. A new token can get 401, 403 or 404 for some seconds. Such
// an answer says nothing of the request, so it never reaches the caller: the same token is waited for.
type tokens struct {
	app          *App
	installation int64

	mu     sync.Mutex
	latest *token
}

type token struct {
	value           string
	minted, renewAt time.Time
	network         http.RoundTripper
	worked, revoked atomic.Bool
	awaiting        chan struct{} // Its holder asks GitHub about the token, for all who wait.
}

// current returns the installation's token, and mints one if that is due.
func (s *tokens) current(ctx context.Context) (*token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.latest; t != nil && !t.revoked.Load() && s.app.Now().Before(t.renewAt) {
		return t, nil
	}
	signer := *s.app.signer // ghinstallation writes to the one that it is given.
	mint := ghinstallation.NewFromAppsTransport(&signer, s.installation)
	value, err := mint.Token(ctx)
	if err != nil {
		return nil, err
	}
	expires, _, err := mint.Expiry()
	if err != nil {
		return nil, err
	}
	margin := min(time.Minute, expires.Sub(s.app.Now())*3/4)
	s.latest = &token{value: value, minted: time.Now(), renewAt: expires.Add(-margin), network: s.app.network, awaiting: make(chan struct{}, 1)}
	return s.latest, nil
}

func (s *tokens) RoundTrip(request *http.Request) (*http.Response, error) {
	t, err := s.current(request.Context())
	if err != nil {
		return nil, err
	}
	unproven := t.unproven()
	response, err := t.RoundTrip(request)
	if err != nil || !unproven || !mayNotKnowToken(request, response) {
		return response, err
	}
	response.Body.Close()
	readable := cmp.Or(repoAddress.FindString(request.URL.String()), s.app.options.APIURL+"/installation/repositories?per_page=1")
	if err := t.await(request.Context(), readable); err != nil {
		return nil, err
	}
	return repeat(t, request)
}

func (t *token) isNew() bool { return time.Since(t.minted) < tokenLag }

func (t *token) unproven() bool { return !t.worked.Load() && t.isNew() }

func (t *token) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "token "+t.value)
	request.Header.Set("Accept", cmp.Or(request.Header.Get("Accept"), "application/vnd.github.v3+json"))
	response, err := t.network.RoundTrip(request)
	switch {
	case err != nil:
	case response.StatusCode == http.StatusUnauthorized && !t.isNew():
		t.revoked.Store(true)
	case !t.worked.Load() && response.StatusCode < http.StatusBadRequest && !mayNotKnowToken(request, response):
		t.worked.Store(true)
	}
	return response, err
}

// await returns once GitHub knows the token, or has had its time. It asks for an address that takes no permission.
func (t *token) await(ctx context.Context, readable string) error {
	select {
	case t.awaiting <- struct{}{}:
		defer func() { <-t.awaiting }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, readable, nil)
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (none struct{}, err error) {
		if !t.unproven() {
			return none, nil
		}
		response, err := retryReads(t).RoundTrip(request)
		if err != nil {
			return none, backoff.Permanent(err)
		}
		defer response.Body.Close()
		if mayNotKnowToken(request, response) || response.StatusCode >= http.StatusInternalServerError {
			return none, errTokenUnknown
		}
		return none, nil
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: lagPause, Multiplier: 1.5, MaxInterval: 5 * time.Second}))
	return err
}

// mayNotKnowToken reports whether a reply is one that a token gets for being new.
func mayNotKnowToken(request *http.Request, response *http.Response) bool {
	switch status := response.StatusCode; {
	case status == http.StatusForbidden:
		body, _ := peek(response) // A body that breaks off names no other cause.
		return !otherCause.Match(body)
	case status == http.StatusOK && kindOf(request) == graphQL:
		body, err := peek(response)
		kind := gjson.GetBytes(body, "errors.0.type").Str
		return err != nil || kind == "NOT_FOUND" || kind == "FORBIDDEN"
	default:
		return status == http.StatusUnauthorized || status == http.StatusNotFound
	}
}
