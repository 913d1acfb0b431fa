package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

var graphQLSchema = sync.OnceValues(func() (*ast.Schema, error) {
	text, err := readPublished("graphql-schema/schema.graphql")
	if err != nil {
		return nil, err
	}
	return gqlparser.LoadSchema(&ast.Source{Name: "schema.graphql", Input: text})
})

// GraphQL checks the body of a GraphQL request: {"query": ..., "variables": ...}.
func GraphQL(body []byte) error {
	return about(checkGraphQL(body), "GraphQL request")
}

func checkGraphQL(body []byte) error {
	schema, err := graphQLSchema()
	if err != nil {
		return err
	}
	var request struct {
		Query         string
		OperationName string
		Variables     map[string]any
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&request); err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	document, problems := gqlparser.LoadQueryWithRules(schema, request.Query, nil)
	if len(problems) > 0 {
		return problems
	}
	operation := document.Operations.ForName(request.OperationName)
	if operation == nil {
		return errors.New("operationName names none of the query's operations")
	}
	_, err = validator.VariableValues(schema, operation, request.Variables)
	return err
}
