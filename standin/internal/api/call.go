package api

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"sluice/standin/internal/git"
	"sluice/standin/internal/hooks"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

var errBadJSON = model.Refuse(http.StatusBadRequest, "Problems parsing JSON")

// call is one API request.
type call struct {
	*Server
	wire.Renderer // in the repository that the path names
	credential
	request *http.Request
	path    string
	query   url.Values
	body    []byte

	status int         // of the reply; 200 if unset
	header http.Header // of the reply

	// What the path names.
	name          string
	id            int64
	named         *model.Installation
	delivery      *hooks.Delivery
	issue         *model.Issue
	pull          *model.Pull
	comment       *model.Comment
	review        *model.Review
	reviewComment *model.ReviewComment
	subject       model.HasPost // the last of those above
	checkRun      *model.CheckRun
	suite         *model.CheckSuite
	deployment    *model.Deployment
	ruleset       *model.Ruleset
	commit        *git.Commit
	user          *model.User
	org           *model.User
	team          *model.Team
	label         *model.Label
}

// handler runs under the hub's lock. Its result is encoded as JSON; nil gives 204.
type handler func(*call) (any, error)

// with gives a handler the request's body. Like GitHub, it ignores unknown fields.
func with[Body any](handle func(*call, Body) (any, error)) handler {
	return func(c *call) (any, error) {
		var body Body
		if len(c.body) == 0 {
			return handle(c, body)
		}
		err := json.Unmarshal(c.body, &body)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, model.Unprocessable("Invalid request.\n\nFor 'properties/%s', a value of type %s is not allowed.", mismatch.Field, mismatch.Value)
		} else if err != nil {
			return nil, errBadJSON
		}
		return handle(c, body)
	}
}

// created renders a new thing with status 201, unless making it failed.
func created[T any](c *call, render func(T) wire.Object) func(T, error) (any, error) {
	return func(thing T, err error) (any, error) {
		if err != nil {
			return nil, err
		}
		c.status = http.StatusCreated
		return render(thing), nil
	}
}

func (c *call) reads() bool {
	return c.request.Method == http.MethodGet || c.request.Method == http.MethodHead
}

// accepts reports whether the client asked for one of GitHub's media types, such as "diff".
func (c *call) accepts(format string) bool {
	return strings.Contains(c.request.Header.Get("Accept"), "."+format)
}
