package sandbox

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
)

// withCredentials forwards to a server of the operator's, at the address that aim sets. Of the task's headers it
// sends only those that pass. The Authorization header is added here, so the task never holds it; without
// one, the user and password in upstream serve.
func withCredentials(upstream *url.URL, authorization string, passes func(header string) bool, aim func(*httputil.ProxyRequest)) *httputil.ReverseProxy {
	if password, _ := upstream.User.Password(); authorization == "" && upstream.User != nil {
		authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(upstream.User.Username()+":"+password))
	}
	return reverseProxy(http.DefaultTransport, func(r *httputil.ProxyRequest) {
		aim(r)
		keepHeaders(r.Out.Header, passes)
		if authorization != "" {
			r.Out.Header.Set("Authorization", authorization)
		}
	})
}

func keepHeaders(header http.Header, passes func(name string) bool) {
	maps.DeleteFunc(header, func(name string, _ []string) bool { return !passes(name) })
}
