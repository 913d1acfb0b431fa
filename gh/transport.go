package gh

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	maxRedirects   = 5
	maxRereads     = 5
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: rereading(transport), Timeout: requestTimeout, CheckRedirect: followRename}
}

// rereading repeats a read that GitHub's server failed. A pass of many reads, such as the
// sweep's, is all or nothing: on a bad day it would never get through them all.
func rereading(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		for rereads := 0; ; rereads++ {
			response, err := next.RoundTrip(request)
			if err != nil || request.Method != http.MethodGet || response.StatusCode < http.StatusInternalServerError || rereads == maxRereads {
				return response, err
			}
			response.Body.Close()
			time.Sleep(50 * time.Millisecond << rereads)
		}
	})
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
