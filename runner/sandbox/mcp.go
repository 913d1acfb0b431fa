package sandbox

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
)

// MCPServer is a service that lets an agent speak MCP's streamable HTTP with one endpoint, and with nothing else on
// its host. The credentials are added here. failed hears each time that the endpoint can't be used.
func MCPServer(endpoint *url.URL, authorization string, failed func(error)) http.Handler {
	forward := withCredentials(endpoint, authorization, isMCPHeader, func(r *httputil.ProxyRequest) {
		r.Out.URL, r.Out.Host = new(*endpoint), ""
	})
	forward.ModifyResponse = func(reply *http.Response) error {
		keepHeaders(reply.Header, isMCPHeader)
		switch code := reply.StatusCode; {
		case code == http.StatusUnauthorized, code == http.StatusForbidden: // An agent would try to sign in, and the body may quote them.
			return fmt.Errorf("it refuses the operator's credentials with status %d", code)
		case code == http.StatusNotFound && reply.Request.Method == http.MethodPost && reply.Request.Header.Get("Mcp-Session-Id") == "": // With one, it has expired.
			return errors.New("it has nothing at that address (404): the operator must check its `url`")
		case code >= http.StatusMultipleChoices && code < http.StatusBadRequest:
			return errors.New("it redirects, and Sluice follows no redirect: the operator must give its final address")
		}
		return nil
	}
	forward.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		if r.Context().Err() == nil {
			failed(err)
		}
		explainFailure(w, r, err)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "" && r.URL.Path != "/":
			http.NotFound(w, r)
		case !slices.Contains([]string{http.MethodPost, http.MethodGet, http.MethodDelete}, r.Method):
			http.Error(w, "Sluice: MCP has no such method", http.StatusMethodNotAllowed)
		default:
			forward.ServeHTTP(w, r)
		}
	})
}

// isMCPHeader leaves out those that could override the method or the path, or widen what the server offers.
func isMCPHeader(name string) bool {
	return strings.HasPrefix(name, "Mcp-") || slices.Contains([]string{"Accept", "Allow", "Content-Type", "Last-Event-Id", "Retry-After", "User-Agent"}, name)
}
