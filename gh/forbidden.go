package gh

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/tidwall/gjson"
)

// forbiddenPause is the wait between attempts while GitHub forbids everything in a repository.
const forbiddenPause = 5 * time.Second

var repoAddress = regexp.MustCompile(`^.*?/repos/[^/]+/[^/?]+`)

// classifyForbidden tells a 403 for one request from a 403 for the whole repository, as from an IP
// allow list or an outage. The latter says nothing about the request, so it becomes ErrWait.
func classifyForbidden(next http.RoundTripper) http.RoundTripper {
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
		if err := probeRepo(next, request, repo[0]); err != nil {
			return nil, err
		}
		return repeat(next, request) // The repository may have been forbidden until just now.
	})
}

// probeRepo fails if the repository itself is forbidden. Reading it takes no permission.
func probeRepo(next http.RoundTripper, refused *http.Request, repo string) (err error) {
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
		return waitError{"it forbids the whole repository: " + gjson.GetBytes(body, "message").String(), forbiddenPause}
	case response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("GitHub answered 403, and then %s", response.Status)
	}
	return err
}
