package gh

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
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

// status returns the HTTP status of GitHub's refusal, or zero for any other error.
func status(err error) int {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}

// Gone reports whether the error says that what was asked for does not exist.
func Gone(err error) bool {
	return status(err) == http.StatusNotFound || status(err) == http.StatusGone
}

// Refused reports whether GitHub understood the request and said no, so that sending it again
// as it is would not help.
func Refused(err error) bool {
	return Gone(err) || status(err) == http.StatusForbidden || status(err) == http.StatusUnprocessableEntity ||
		errors.Is(err, errGraphQL) || errors.Is(err, errUninstalled)
}

// Reason is GitHub's own words for a refusal.
func Reason(err error) string {
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	words := []string{refusal.Message}
	for _, detail := range refusal.Errors {
		words = append(words, detail.Message)
	}
	return strings.TrimSuffix(strings.Join(words, ": "), ": ")
}

// errGraphQL marks the errors that GraphQL reports in a reply's body.
var errGraphQL = errors.New("GitHub refused a GraphQL request")

// graphQLError tells those apart from failures of the network or the server, which githubv4
// gives no type of their own.
func graphQLError(err error) error {
	if err == nil || errors.Unwrap(err) != nil || strings.HasPrefix(err.Error(), "non-200") || strings.Contains(err.Error(), "Something went wrong") {
		return err
	}
	return fmt.Errorf("%w: %w", errGraphQL, err)
}
