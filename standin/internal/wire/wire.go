// Package wire renders the model as the JSON of GitHub's REST replies and webhooks. Call it under
// the hub's lock; what it returns shares nothing that changes, and can be encoded afterwards.
package wire

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"sluice/standin/internal/model"
)

// Where the APIs are, as on GitHub Enterprise Server.
const (
	RESTPath    = "/api/v3"
	GraphQLPath = "/api/graphql"
)

// Object is a JSON object.
type Object map[string]any

// With adds more's fields to o, and returns o.
func (o Object) With(more Object) Object {
	maps.Copy(o, more)
	return o
}

// WithOptional is With for the fields that GitHub leaves out where they have no value.
func (o Object) WithOptional(more Object) Object {
	maps.DeleteFunc(more, func(_ string, value any) bool { return value == nil || reflect.ValueOf(value).IsZero() })
	return o.With(more)
}

// Renderer renders one hub, whose pages are at Base. What belongs to a repository needs Repo.
type Renderer struct {
	Hub  *model.Hub
	Base string
	Repo *model.Repository
}

// In returns the renderer for what belongs to repo.
func (r Renderer) In(repo *model.Repository) Renderer {
	r.Repo = repo
	return r
}

// List renders each item. The result is never null.
func List[T, R any](items []T, render func(T) R) []R {
	list := make([]R, len(items))
	for i, item := range items {
		list[i] = render(item)
	}
	return list
}

// NodeID is the GraphQL id of the thing with this number. The prefix tells its type.
func NodeID(prefix string, id int64) string {
	return prefix + "_" + base64.RawURLEncoding.EncodeToString(strconv.AppendInt(nil, id, 10))
}

// ParseNodeID returns the number in a GraphQL id, or 0.
func ParseNodeID(nodeID string) int64 {
	_, encoded, _ := strings.Cut(nodeID, "_")
	digits, _ := base64.RawURLEncoding.DecodeString(encoded)
	id, _ := strconv.ParseInt(string(digits), 10, 64)
	return id
}

func identity(prefix string, id int64) Object { return Object{"id": id, "node_id": NodeID(prefix, id)} }

func dated(prefix string, node model.Node) Object {
	return identity(prefix, node.ID).With(Object{"created_at": Time(node.Created), "updated_at": Time(node.Updated)})
}

// Time renders a time to the second, and the zero time as null.
func Time(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

// OrNull renders a zero value as null.
func OrNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// API is a REST address inside the repository.
func (r Renderer) API(format string, args ...any) string {
	return r.Base + RESTPath + "/repos/" + r.Repo.FullName() + fmt.Sprintf(format, args...)
}

// Page is the address of one of the repository's pages.
func (r Renderer) Page(format string, args ...any) string {
	return r.Base + "/" + r.Repo.FullName() + fmt.Sprintf(format, args...)
}

func escapePath(path string) string { return (&url.URL{Path: path}).EscapedPath() }

func links(targets map[string]string) Object {
	object := Object{}
	for name, href := range targets {
		object[name] = Object{"href": href}
	}
	return object
}

func itoa(id int64) string { return strconv.FormatInt(id, 10) }
