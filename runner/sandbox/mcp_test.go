package sandbox

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

// privateMCPServer returns a sandbox in which handler is the service "tracker", and a channel of its failures.
func privateMCPServer(t *testing.T, handler http.HandlerFunc) (*Sandbox, chan error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.URL.String()+" "+r.Header.Get("Authorization"), "/mcp/?scope=read Bearer canary")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	endpoint, err := url.Parse(server.URL + "/mcp/?scope=read")
	check(t, err)
	failures := make(chan error, 10)
	service := MCPServer(endpoint, "Bearer canary", func(err error) { failures <- err })
	return open(t, Options{}, Spec{Services: map[string]http.Handler{"tracker": service}}), failures
}

func TestMCPServerIsOneEndpoint(t *testing.T) {
	sb, _ := privateMCPServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=canary")
		w.Header().Set("Mcp-Session-Id", "next")
		fmt.Fprint(w, r.Method, " ", r.Header.Get("Mcp-Session-Id"), r.Header.Get("X-Mcp-Toolsets"), ".")
	})
	reply := sh(t, sb, `curl -sSi -d {} -H Authorization:mine -H Mcp-Session-Id:first -H X-MCP-Toolsets:all "$1?scope=write"`, sb.URL("tracker"))
	if !strings.HasSuffix(reply, "POST first.") || !strings.Contains(reply, "Mcp-Session-Id: next") || strings.Contains(reply, "canary") {
		t.Errorf("the task got:\n%s", reply)
	}
	for _, request := range []string{"$1/admin", "$1/../admin", "$1 -X PUT"} {
		denied(t, sb, "curl -fsS --path-as-is "+request, sb.URL("tracker"))
	}
}

func TestMCPServerStreams(t *testing.T) {
	answered := make(chan struct{})
	sb, _ := privateMCPServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			close(answered)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintln(w, "data: first")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-answered:
			fmt.Fprintln(w, "data: second")
		case <-r.Context().Done():
		}
	})
	equal(t, sh(t, sb, `curl -sSN -m 60 "$1" | { read -r first; curl -sS -d {} "$1"; echo "$first, $(cat)"; }`, sb.URL("tracker")), "data: first, data: second")
}

func TestMCPServerExplainsARefusalAndARedirect(t *testing.T) {
	elsewhere, reached := canaryServer(t)
	for status, cause := range map[int]string{http.StatusUnauthorized: "credentials", http.StatusTemporaryRedirect: "final address", http.StatusNotFound: "its `url`"} {
		sb, failures := privateMCPServer(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "http://"+elsewhere)
			http.Error(w, r.Header.Get("Authorization"), status)
		})
		reply := sh(t, sb, `curl -sSiL -d {} "$1"`, sb.URL("tracker"))
		if !strings.Contains(reply, cause) || strings.Contains(reply, "canary") || len(failures) != 1 {
			t.Errorf("after %d failures, the task got:\n%s", len(failures), reply)
		}
	}
	equal(t, reached.Load(), 0)
}
