package gh

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	requestTimeout = 30 * time.Second
	maxRedirects   = 5
	readAttempts   = 6
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: retryReads(transport), Timeout: requestTimeout, CheckRedirect: followRename}
}

// retryReads repeats a read that GitHub's server failed. A series of reads, such as the pages of the
// delivery log, fails as a whole, so without this it would never finish while many requests fail.
func retryReads(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		attempts := 0
		return backoff.Retry(request.Context(), func() (*http.Response, error) {
			attempts++
			response, err := next.RoundTrip(request)
			if err != nil || request.Method != http.MethodGet || response.StatusCode < http.StatusInternalServerError || attempts == readAttempts {
				return response, backoff.Permanent(err)
			}
			response.Body.Close()
			return nil, errors.New(response.Status)
		}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: time.Second}))
	})
}

// repeat sends a request once more.
func repeat(next http.RoundTripper, request *http.Request) (_ *http.Response, err error) {
	again := request.Clone(request.Context())
	if request.GetBody != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return next.RoundTrip(again)
}

// followRename follows a renamed repository. Left alone, net/http would turn a redirected write
// into a GET that succeeds, and the transport would take the token to any host.
func followRename(next *http.Request, via []*http.Request) (err error) {
	first := via[0]
	if len(via) > maxRedirects || next.URL.Host != first.URL.Host {
		return fmt.Errorf("refusing a redirect to %s", next.URL.Redacted())
	}
	if next.Method != first.Method && first.GetBody != nil {
		next.Header.Set("Content-Type", first.Header.Get("Content-Type"))
		next.ContentLength = first.ContentLength
		next.Body, err = first.GetBody()
	}
	next.Method = first.Method
	return err
}

// peek reads a reply's body, and leaves it to be read again.
func peek(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(response.Body)
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}
