package sandbox

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
)

// registryHeaders are all that a task can say to a registry. Others could
// override the method or the path, or choose an encoding that hides links.
var registryHeaders = []string{
	"Accept", "Content-Type", "Content-Encoding", "Git-Protocol", "If-Modified-Since", "If-None-Match", "Range", "User-Agent",
}

// Registry is a service that lets a task download from under upstream, a
// package registry or a git host. The credentials are added here.
// Links and redirects into upstream are rewritten to lead back to the service.
// A redirect elsewhere is left to the task, which follows it without credentials.
func Registry(upstream *url.URL, authorization string) http.Handler {
	base := &url.URL{
		Scheme: upstream.Scheme, Host: upstream.Host,
		Path: strings.TrimRight(upstream.Path, "/"), RawPath: strings.TrimRight(upstream.RawPath, "/"),
	}
	passes := func(header string) bool { return slices.Contains(registryHeaders, header) }
	forward := withCredentials(upstream, authorization, passes, func(r *httputil.ProxyRequest) { r.SetURL(base) })
	forward.ModifyResponse = func(reply *http.Response) error {
		service, _ := reply.Request.Context().Value(serviceURLKey{}).(string)
		rewriteLinks(reply, base.String()+"/", service+"/")
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !isDownload(r):
			http.Error(w, "Sluice: this registry is for downloads only", http.StatusForbidden)
		case hasDotDot(r.URL.Path):
			http.Error(w, "Sluice: the path leaves the registry", http.StatusBadRequest)
		default:
			forward.ServeHTTP(w, r)
		}
	})
}

func isDownload(r *http.Request) bool {
	if r.Method == http.MethodPost {
		return strings.HasSuffix(r.URL.EscapedPath(), "/git-upload-pack") && r.URL.RawQuery == "" &&
			!strings.Contains(r.URL.Path, ";") && r.Header.Get("Content-Type") == "application/x-git-upload-pack-request"
	}
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) &&
		r.ContentLength == 0 && !slices.Contains(r.URL.Query()["service"], "git-receive-pack")
}

// hasDotDot reports whether some server could read a segment of the decoded path as "..".
func hasDotDot(path string) bool {
	segments := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`/\;`, r) })
	return slices.Contains(segments, "..") || strings.Contains(strings.ToLower(path), "%2e")
}

// rewriteLinks changes a reply's links from the prefix outside to the prefix inside.
func rewriteLinks(reply *http.Response, outside, inside string) {
	for _, name := range []string{"Set-Cookie", "Authorization", "Www-Authenticate"} {
		reply.Header.Del(name)
	}
	if location, err := reply.Location(); err == nil {
		target := location.String()
		if rest, ok := strings.CutPrefix(target, outside); ok {
			target = inside + rest
		}
		reply.Header.Set("Location", target)
	}
	// Indexes are JSON or HTML. Anything else has a checksum, and must not change.
	kind, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	if reply.StatusCode != http.StatusOK || !strings.HasSuffix(kind, "json") && !strings.HasSuffix(kind, "html") {
		return
	}
	escape := strings.NewReplacer("/", `\/`).Replace // as some JSON encoders write it
	reply.Body = &replacer{ReadCloser: reply.Body, from: []byte(outside), to: []byte(inside)}
	reply.Body = &replacer{ReadCloser: reply.Body, from: []byte(escape(outside)), to: []byte(escape(inside))}
	reply.ContentLength = -1
	reply.Header.Del("Content-Length")
}

// replacer replaces text in a stream, as an index can run to hundreds of megabytes.
type replacer struct {
	io.ReadCloser
	from, to []byte
	held     []byte // These bytes may be the start of from.
	ready    bytes.Buffer
	err      error
}

func (r *replacer) Read(p []byte) (int, error) {
	for r.ready.Len() == 0 && r.err == nil && len(p) > 0 {
		var n int
		n, r.err = r.ReadCloser.Read(p)
		r.held = append(r.held, p[:n]...)
		for {
			before, after, found := bytes.Cut(r.held, r.from)
			if !found {
				break
			}
			r.ready.Write(before)
			r.ready.Write(r.to)
			r.held = after
		}
		ready := len(r.held)
		if r.err == nil {
			ready = max(0, ready-len(r.from)+1)
		}
		r.ready.Write(r.held[:ready])
		r.held = r.held[ready:]
	}
	if r.ready.Len() == 0 {
		return 0, r.err
	}
	return r.ready.Read(p)
}
