package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"sluice/standin/internal/graphql"
)

const jsonSchemaOfContent = "content.application/json.schema"

var restDescription = sync.OnceValues(func() (*description, error) { return loadDescription("openapi") })

// Request checks a REST request: its method and path, its parameters and its
// body, which may hold no undeclared field. The path is as it was sent
// (URL.EscapedPath), without a prefix such as /api/v3.
func Request(method, path string, query url.Values, body []byte) error {
	op, err := findOperation(method, path)
	if err == nil {
		err = errors.Join(op.checkParameters("path", op.pathValues), op.checkParameters("query", query), op.checkBody(body))
	}
	return about(err, "request %s %s", method, path)
}

// Reply checks the status and the JSON body of the reply to a REST request.
// The path is as for [Request].
func Reply(method, path string, status int, body []byte) error {
	op, err := findOperation(method, path)
	if err == nil {
		err = op.checkReply(status, body)
	}
	return about(err, "reply %d to %s %s", status, method, path)
}

// about says what err, if there is one, is about.
func about(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

func (op *operation) checkParameters(place string, given url.Values) error {
	var errs []error
	for key, parameter := range op.parameters {
		name, here := strings.CutPrefix(key, place+" ")
		if here && parameter.Get("required").Bool() && !given.Has(name) {
			errs = append(errs, fmt.Errorf("%s parameter %q is missing", place, name))
		}
	}
	for name, values := range given {
		parameter, ok := op.parameters[place+" "+name]
		if !ok {
			errs = append(errs, fmt.Errorf("%s parameter %q is undeclared", place, name))
			continue
		}
		for _, value := range values {
			errs = append(errs, about(op.checkParameter(parameter.Get("schema"), value), "%s parameter %q", place, name))
		}
	}
	return errors.Join(errs...)
}

// checkParameter tries the value as text and as a number or boolean, since a URL has no types.
func (op *operation) checkParameter(schema gjson.Result, value string) error {
	if items := schema.Get("items"); items.Exists() {
		schema = items
	}
	if json.Valid([]byte(value)) && op.validate(schema, []byte(value)) == nil {
		return nil
	}
	text, _ := json.Marshal(value) // a string always encodes
	return op.validate(schema, text)
}

func (op *operation) checkBody(body []byte) error {
	declared := op.resolve(op.Get("requestBody"))
	schema := declared.Get(jsonSchemaOfContent)
	body = bytes.TrimSpace(body)
	switch {
	case len(body) == 0 && declared.Get("required").Bool():
		return errors.New("the body is missing")
	case len(body) == 0, string(body) == "null" && !declared.Get("required").Bool():
		return nil
	case !schema.Exists():
		return errors.New("it takes no JSON body")
	}
	body = correctBody(op.template, body)
	return about(errors.Join(op.validate(schema, body), op.undeclared([]gjson.Result{schema}, gjson.ParseBytes(body), "")), "body")
}

func (op *operation) checkReply(status int, body []byte) error {
	declared := op.resolve(op.Get("responses." + strconv.Itoa(status)))
	schema := declared.Get(jsonSchemaOfContent)
	switch {
	case schema.Exists():
		return op.validate(schema, body)
	case !declared.Exists() && !possibleAnywhere(status):
		return errors.New("undeclared status")
	case status == http.StatusNoContent && len(body) > 0:
		return errors.New("it must have no body")
	case status/100 == 4 && len(body) > 0:
		return op.validate(gjson.Parse(`{"type": "object", "required": ["message"]}`), body)
	}
	return nil
}

var webhookDescription = sync.OnceValues(func() (*description, error) { return loadDescription("openapi-webhooks") })

// Webhook checks a payload against the schema of its event (the X-GitHub-Event
// header) and of the action that the payload names.
func Webhook(event string, payload []byte) error {
	d, err := webhookDescription()
	if err != nil {
		return err
	}
	name := event
	if action := gjson.GetBytes(payload, "action"); action.Exists() {
		name += "." + action.String()
	}
	entry, ok := d.entries[strings.NewReplacer("_", "-", ".", "-").Replace(name)]
	if !ok {
		return about(errors.New("GitHub has no such event and action"), "webhook %s", name)
	}
	return about(d.validate(entry.Get("post.requestBody."+jsonSchemaOfContent), payload), "webhook %s", name)
}

var graphQLSchema = sync.OnceValues(func() (*ast.Schema, error) {
	text, err := readPublished("graphql-schema/schema.graphql")
	if err != nil {
		return nil, err
	}
	return gqlparser.LoadSchema(&ast.Source{Name: "schema.graphql", Input: text})
})

// GraphQL checks the body of a GraphQL request: {"query": ..., "variables": ...}.
func GraphQL(body []byte) error {
	schema, err := graphQLSchema()
	if err == nil {
		err = graphql.Validate(schema, body)
	}
	return about(err, "GraphQL request")
}
