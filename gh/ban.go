package gh

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/tidwall/gjson"

	"sluice/queue"
)

// banPause is how often a repository is tried while GitHub forbids everything in it.
const banPause = 5 * time.Second

var repoAddress = regexp.MustCompile(`^.*?/repos/[^/]+/[^/?]+`)

// outwaitingBans tells a 403 for one request from a 403 for the whole repository, as from an IP
// allow list or on a bad day. The latter says nothing about the request, so it becomes ErrWait.
func outwaitingBans(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusForbidden {
			return response, err
		}
		repo := repoAddress.FindStringSubmatch(request.URL.String())
		if repo == nil {
			return response, nil
		}
		response.Body.Close()
		if err := banOn(next, request, repo[0]); err != nil {
			return nil, err
		}
		again := request.Clone(request.Context()) // a ban may have ended just now
		if request.GetBody != nil {
			if again.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
		return next.RoundTrip(again)
	})
}

// banOn fails if the repository itself is forbidden, which takes no permission to read.
func banOn(next http.RoundTripper, refused *http.Request, repo string) (err error) {
	request := refused.Clone(refused.Context())
	request.Method, request.Body, request.GetBody, request.ContentLength = http.MethodGet, nil, nil, 0
	if request.URL, err = url.Parse(repo); err != nil {
		return err
	}
	response, err := next.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := peek(response)
	switch {
	case response.StatusCode == http.StatusForbidden:
		return queue.RetryAfter(fmt.Errorf("%w: it forbids the whole repository: %s", ErrWait, gjson.GetBytes(body, "message")), banPause)
	case response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("GitHub answered 403, and then %s", response.Status)
	}
	return err
}
