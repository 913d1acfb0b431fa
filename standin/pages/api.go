package pages

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"

	"sluice/standin"
)

// inProcess hands a person's API requests straight to the stand-in.
type inProcess struct {
	server *standin.Server
	token  string
}

func (t inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+t.token)
	if r.Body == nil {
		r.Body = http.NoBody
	}
	defer r.Body.Close()
	recorder := httptest.NewRecorder()
	t.server.ServeHTTP(recorder, r)
	reply := recorder.Result()
	reply.Request = r
	return reply, nil
}

func (v *visit) ctx() context.Context { return v.r.Context() }

// get reads one thing from a path below the repository's.
func get[T any](v *visit, path string) (T, error) {
	var value T
	_, err := v.call(http.MethodGet, path, nil, &value)
	return value, err
}

// list reads every page of a list at a path below the repository's.
func list[T any](v *visit, path string) ([]T, error) {
	var all []T
	for page := 1; page != 0; {
		var items []T
		reply, err := v.call(http.MethodGet, withPage(path, page), nil, &items)
		if err != nil {
			return nil, err
		}
		all, page = append(all, items...), reply.NextPage
	}
	return all, nil
}

func withPage(path string, page int) string {
	path, query, _ := strings.Cut(path, "?")
	return fmt.Sprintf("%s?per_page=100&page=%d&%s", path, page, query)
}

func (v *visit) call(method, path string, body, into any) (*github.Response, error) {
	request, err := v.api.NewRequest(method, "repos/"+url.PathEscape(v.owner)+"/"+url.PathEscape(v.repo)+path, body)
	if err != nil {
		return nil, err
	}
	return v.api.Do(v.ctx(), request, into)
}

// explain puts the API's refusal into one line.
func explain(reply *github.ErrorResponse) string {
	parts := []string{reply.Message}
	for _, detail := range reply.Errors {
		parts = append(parts, cmp.Or(detail.Message, detail.Field+" "+detail.Code))
	}
	return strings.Join(parts, ": ")
}
