package gh

import (
	"fmt"
	"net/http"
)

const maxRedirects = 5

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: followRename}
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
