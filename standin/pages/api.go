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
	"sluice/standin/internal/git"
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
func get[T any](v *visit, path string) *T {
	value := new(T)
	v.read(path, value)
	return value
}

// list reads every page of a list at a path below the repository's.
func list[T any](v *visit, path string) (all []T) {
	path, query, _ := strings.Cut(path, "?")
	for page := 1; page != 0; {
		var items []T
		page = v.read(fmt.Sprintf("%s?per_page=100&page=%d&%s", path, page, query), &items)
		all = append(all, items...)
	}
	return all
}

// read does nothing once a read has failed, so that the visit keeps its first error.
func (v *visit) read(path string, into any) (nextPage int) {
	if v.err != nil {
		return 0
	}
	var reply *github.Response
	if reply, v.err = v.call(http.MethodGet, path, nil, into); v.err != nil {
		return 0
	}
	return reply.NextPage
}

// readGit is read for the repository's git objects.
func (v *visit) readGit(read func(*git.Repo) error) {
	if v.err == nil {
		v.err = v.server.ReadGit(v.repoID, read)
	}
}

func (v *visit) call(method, path string, body, into any) (*github.Response, error) {
	request, err := v.api.NewRequest(method, "repos/"+url.PathEscape(v.owner)+"/"+url.PathEscape(v.repo)+path, body)
	if err != nil {
		return nil, err
	}
	return v.api.Do(v.ctx(), request, into)
}

// change sends a form's one request, and answers the form.
func (v *visit) change(method, path string, body any) error {
	_, err := v.call(method, path, body, nil)
	return v.done(err)
}

// explain puts the API's refusal into one line.
func explain(reply *github.ErrorResponse) string {
	parts := []string{reply.Message}
	for _, detail := range reply.Errors {
		parts = append(parts, cmp.Or(detail.Message, detail.Field+" "+detail.Code))
	}
	return strings.Join(parts, ": ")
}
