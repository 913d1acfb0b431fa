package gh

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v62/github"
	"github.com/tidwall/gjson"

	"sluice/queue"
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

var errLimited = errors.New("GitHub's rate limit is reached")

// limiter turns every form of GitHub's rate limits into an error that tells the queue when to
// try again, and sends nothing of that kind until then.
type limiter struct {
	next http.RoundTripper

	mu            sync.Mutex
	reads, writes time.Time // not before
}

func (l *limiter) RoundTrip(request *http.Request) (*http.Response, error) {
	until := &l.writes // a limit on writes often leaves reads free
	if request.Method == http.MethodGet {
		until = &l.reads
	}
	l.mu.Lock()
	wait := time.Until(*until)
	l.mu.Unlock()
	if wait > 0 {
		return nil, queue.RetryAfter(errLimited, wait)
	}
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if wait, err = limitIn(response); err == nil && wait == 0 {
		return response, nil
	}
	if response.Body.Close(); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	*until = time.Now().Add(wait)
	return nil, queue.RetryAfter(errLimited, wait)
}

// limitIn returns how long a reply says to wait, or zero if it reports no limit.
func limitIn(response *http.Response) (time.Duration, error) {
	status, header := response.StatusCode, response.Header
	graphQL := strings.HasSuffix(response.Request.URL.Path, "/graphql")
	if !graphQL && status != http.StatusForbidden && status != http.StatusTooManyRequests && status != http.StatusUnprocessableEntity {
		return 0, nil
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	said := strings.ToLower(gjson.GetBytes(body, "[message,errors.#.message]").Raw)
	if status != http.StatusTooManyRequests && !strings.Contains(said, "rate limit") && !strings.Contains(said, "submitted too quickly") {
		return 0, nil
	}
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second, nil
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	date, dateErr := http.ParseTime(header.Get("Date"))
	if err == nil && dateErr == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(date), 0) + time.Second, nil
	}
	return time.Minute, nil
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
		errors.Is(err, errGraphQL)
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
