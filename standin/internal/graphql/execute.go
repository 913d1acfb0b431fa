// Package graphql answers the part of GitHub's GraphQL API that is in schema.graphql. A query that
// names anything else is refused whole.
package graphql

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"

	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

//go:embed schema.graphql
var schemaText string

// schema is parsed on first use, since the same executable starts for every command of every task.
var schema = sync.OnceValue(func() *ast.Schema {
	return gqlparser.MustLoadSchema(&ast.Source{Name: "schema.graphql", Input: schemaText})
})

// Operation is a request, parsed and validated. A faulty one still runs, and reports its fault.
type Operation struct {
	definition *ast.OperationDefinition
	variables  map[string]any
	err        error
}

// Parse reads the body of a GraphQL request.
func Parse(body []byte) Operation { return parse(schema(), body) }

// Validate returns the first fault of a GraphQL request's body, by any schema.
func Validate(schema *ast.Schema, body []byte) error { return parse(schema, body).err }

func parse(schema *ast.Schema, body []byte) Operation {
	var request struct {
		Query         string         `json:"query"`
		OperationName string         `json:"operationName"`
		Variables     map[string]any `json:"variables"`
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if decoder.Decode(&request) != nil || request.Query == "" {
		return Operation{err: errors.New("a query attribute must be specified and must be a string")}
	}
	document, faults := gqlparser.LoadQueryWithRules(schema, request.Query, nil)
	if len(faults) > 0 {
		return Operation{err: faults[0]}
	}
	definition := document.Operations.ForName(request.OperationName)
	if definition == nil {
		return Operation{err: errors.New("operationName names no operation of the query")}
	}
	variables, err := validator.VariableValues(schema, definition, request.Variables)
	return Operation{definition: definition, variables: variables, err: err}
}

// Mutates reports whether the operation is a mutation.
func (op Operation) Mutates() bool { return op.err == nil && op.definition.Operation == ast.Mutation }

// Viewer is who runs an operation.
type Viewer struct {
	User    *model.User
	Reaches func(*model.Repository) bool                            // if not, neither the repository nor its nodes are found
	Allowed func(repo *model.Repository, scope, level string) error // refuses what the token does not cover
}

// Run runs the operation. Call it under the hub's lock.
func (op Operation) Run(renderer wire.Renderer, viewer Viewer) wire.Object {
	if op.err != nil {
		return wire.Object{"errors": []wire.Object{{"message": op.err.Error()}}}
	}
	r := resolver{Renderer: renderer, viewer: viewer}
	root := r.query()
	if op.Mutates() {
		root = r.mutation()
	}
	run := execution{variables: op.variables}
	reply := wire.Object{"data": run.complete(root, op.definition.SelectionSet, nil)}
	if run.errors != nil {
		reply["errors"] = run.errors
	}
	return reply
}

// object maps field names, __typename among them, to scalars, objects, lists of objects or fields.
type object map[string]any

// field is a value that takes arguments or can fail.
type field func(arguments) (any, error)

type execution struct {
	variables map[string]any
	errors    []wire.Object
}

func (e *execution) complete(value any, selections ast.SelectionSet, path []any) any {
	switch value := value.(type) {
	case []object:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = e.complete(item, selections, append(slices.Clip(path), i))
		}
		return list
	case object:
		if value == nil {
			return nil
		}
		result := wire.Object{}
		for _, f := range e.collect(value["__typename"], selections, nil) {
			at := append(slices.Clip(path), f.Alias)
			result[f.Alias] = e.complete(e.resolve(value[f.Name], f, at), f.SelectionSet, at)
		}
		return result
	}
	return value
}

func (e *execution) resolve(value any, f *ast.Field, path []any) any {
	compute, ok := value.(field)
	if !ok {
		return value
	}
	value, err := compute(f.ArgumentMap(e.variables))
	if err == nil {
		return value
	}
	kind := "UNPROCESSABLE"
	if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Status == http.StatusNotFound {
		kind = "NOT_FOUND"
	} else if ok && refusal.Status == http.StatusForbidden {
		kind = "FORBIDDEN"
	}
	e.errors = append(e.errors, wire.Object{"type": kind, "path": path, "message": err.Error()})
	return nil
}

// collect adds the fields that apply to an object of this type, and merges those of one alias.
func (e *execution) collect(typeName any, selections ast.SelectionSet, fields []*ast.Field) []*ast.Field {
	fragment := func(condition string, directives ast.DirectiveList, inner ast.SelectionSet) {
		isType := func(d *ast.Definition) bool { return d.Name == typeName }
		if e.included(directives) && (condition == "" || slices.ContainsFunc(schema().PossibleTypes[condition], isType)) {
			fields = e.collect(typeName, inner, fields)
		}
	}
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.InlineFragment:
			fragment(s.TypeCondition, s.Directives, s.SelectionSet)
		case *ast.FragmentSpread:
			fragment(s.Definition.TypeCondition, s.Directives, s.Definition.SelectionSet)
		case *ast.Field:
			if !e.included(s.Directives) {
				continue
			}
			if at := slices.IndexFunc(fields, func(f *ast.Field) bool { return f.Alias == s.Alias }); at >= 0 {
				fields[at].SelectionSet = slices.Concat(fields[at].SelectionSet, s.SelectionSet)
			} else {
				fields = append(fields, new(*s))
			}
		}
	}
	return fields
}

func (e *execution) included(directives ast.DirectiveList) bool {
	return !slices.ContainsFunc(directives, func(d *ast.Directive) bool {
		return d.ArgumentMap(e.variables)["if"] == (d.Name == "skip")
	})
}
