package live

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/tidwall/gjson"

	"sluice/gh"
)

const (
	// asApp stands in for a token where the App signs as itself.
	asApp = "the App"

	stepTimeout = time.Minute
	maxReply    = 32 << 20
)

// fields is the body of a request.
type fields map[string]any

// reply is GitHub's answer, whatever its status.
type reply struct {
	gjson.Result
	status int
	header http.Header
}

func (r reply) ok() bool { return r.status/100 == 2 }

func (r reply) String() string {
	words := []string{fmt.Sprint(r.status), r.Get("message").Str}
	for _, cause := range r.Get("errors").Array() {
		words = append(words, cause.Get("message").Str, cause.Get("field").Str, cause.Get("code").Str)
	}
	return quote(strings.Join(words, " "))
}

// api sends each request once, and follows no redirect.
type api struct {
	gh.Options
	repo   string
	signer http.RoundTripper
}

func newAPI(o gh.Options, repo string) (*api, error) {
	signer, err := ghinstallation.NewAppsTransport(http.DefaultTransport, o.AppID, o.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("the App's private key: %w", err)
	}
	return &api{o, repo, signer}, nil
}

// send makes a request such as "GET ~/pulls", where ~ is the repository.
func (a *api) send(ctx context.Context, token, line string, body fields) (reply, error) {
	method, address, _ := strings.Cut(line, " ")
	if path, inRepo := strings.CutPrefix(address, "~"); inRepo {
		address = "/repos/" + a.repo + path
	}
	if strings.HasPrefix(address, "/") {
		address = a.APIURL + address
	}
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return reply{}, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, &payload)
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("Content-Type", "application/json")
	transport := a.signer
	if token != asApp {
		transport = http.DefaultTransport
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	return reply{gjson.ParseBytes(text), response.StatusCode, response.Header}, err
}
