package gh

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/google/go-github/v62/github"
	"github.com/shurcooL/githubv4"
	"github.com/tidwall/gjson"
)

// graphQLErrors turns GraphQL's refusals, which come with the status 200, into the errors that REST
// gives. githubv4 keeps only their words, which don't tell a refusal from a failure that will pass.
func graphQLErrors(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		body, err := peek(response)
		if err != nil {
			return nil, err
		}
		first := gjson.GetBytes(body, "errors.0")
		// A query that does not fit the schema, as on an older server, has only a code.
		switch cmp.Or(first.Get("type").Str, first.Get("extensions.code").Str) {
		case "", "INTERNAL", "SERVICE_UNAVAILABLE":
			return response, nil
		case "NOT_FOUND":
			response.StatusCode = http.StatusNotFound
		default:
			response.StatusCode = http.StatusUnprocessableEntity
		}
		return nil, &github.ErrorResponse{Response: response, Message: first.Get("message").Str}
	})
}

// query runs a GraphQL query about one issue or pull request: $owner, $name and $number.
func (c *Client) query(ctx context.Context, query any, number int) error {
	return c.installation.graphQL.Query(ctx, query, map[string]any{
		"owner": githubv4.String(c.repo.Owner), "name": githubv4.String(c.repo.Name), "number": githubv4.Int(number),
	})
}

// ReachGraphQL fails unless the GraphQL API answers.
func (c *Client) ReachGraphQL(ctx context.Context) error {
	var query struct{ Viewer struct{ Login string } }
	err := c.installation.graphQL.Query(ctx, &query, nil)
	if err == nil && query.Viewer.Login == "" {
		return errors.New("the reply names nobody")
	}
	return err
}
