package gh

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v62/github"
)

// pages collects every page of a list.
func pages[T any](list func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for options := (github.ListOptions{PerPage: 100}); ; {
		page, response, err := list(options)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		if response.NextPage == 0 {
			return all, nil
		}
		options.Page = response.NextPage
	}
}

// fields is the body of a request.
type fields map[string]any

// call sends a request to a path under the repository, and decodes the reply.
func call[T any](ctx context.Context, c *Client, method, path string, body fields) (reply T, err error) {
	var payload any
	if body != nil {
		payload = body
	}
	if path != "" {
		path = "/" + path
	}
	reply, _, err = send[T](ctx, c.rest, method, fmt.Sprintf("repos/%s/%s%s", c.repo.Owner, c.repo.Name, path), payload)
	return reply, err
}

// readAsApp reads a path for which the App signs as itself, and decodes the reply.
func readAsApp[T any](ctx context.Context, a *App, path string) (T, *github.Response, error) {
	return send[T](ctx, a.rest(a.own), http.MethodGet, path, nil)
}

func send[T any](ctx context.Context, rest *github.Client, method, address string, body any) (reply T, response *github.Response, err error) {
	request, err := rest.NewRequest(method, address, body)
	if err == nil {
		response, err = rest.Do(ctx, request, &reply)
	}
	return reply, response, err
}
