package sandbox

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"testing/iotest"
)

// privateRegistry serves handler under /private to those with the token, and
// returns a sandbox in which it is the service "deps".
func privateRegistry(t *testing.T, handler http.Handler) *Sandbox {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer canary" || !strings.HasPrefix(r.URL.Path, "/private/") {
			t.Errorf("the registry got %s %s with %q", r.Method, r.URL, r.Header.Get("Authorization"))
		}
		http.StripPrefix("/private", handler).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	upstream, err := url.Parse(server.URL + "/private/")
	check(t, err)
	return open(t, Options{}, Spec{Services: map[string]http.Handler{"deps": Registry(upstream, "Bearer canary")}})
}

func TestHostToolsInstallFromRegistry(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir+"/package/package.json", `{"name": "@team/lib", "version": "1.0.0"}`, 0o644)
	write(t, dir+"/package/index.js", "installed", 0o644)
	host(t, dir, "tar czf lib.tgz package")
	sb := privateRegistry(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.ToLower(r.URL.EscapedPath()) {
		case "/@team%2flib":
			w.Header().Set("Content-Type", "application/vnd.npm.install-v1+json")
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			defer zipped.Close()
			fmt.Fprintf(zipped, `{"name": "@team/lib", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
				{"name": "@team/lib", "version": "1.0.0", "dist": {"tarball": "http://%s/private/moved.tgz"}}}}`, r.Host)
		case "/moved.tgz":
			http.Redirect(w, r, "/private/lib.tgz", http.StatusFound)
		default:
			http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
		}
	}))
	sh(t, sb, `npm install --no-update-notifier --registry "$1" @team/lib`, sb.URL("deps"))
	equal(t, sh(t, sb, "cat node_modules/@team/lib/index.js"), "installed")
}

func TestRegistryClonesButNeverPushes(t *testing.T) {
	dir := t.TempDir()
	host(t, dir, `git init -q lib; cd lib; git config http.receivepack true
		git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first`)
	git, err := exec.LookPath("git")
	check(t, err)
	sb := privateRegistry(t, &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
	})
	equal(t, sh(t, sb, `git clone -q "$1/lib" .; git log --format=%s`, sb.URL("deps")), "first")
	denied(t, sb, "git push origin HEAD:refs/heads/new")
}

func TestRegistryRefusesAllButDownloads(t *testing.T) {
	sb := privateRegistry(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the registry got %s %s", r.Method, r.URL)
	}))
	const asGit = " -H Content-Type:application/x-git-upload-pack-request"
	for _, request := range []string{
		"$1/lib -X PUT", "$1/lib -X DELETE", "$1/lib -d x", "$1/lib -X GET -d x", "$1/lib/git-upload-pack -d x",
		"$1/lib/git-receive-pack -d x" + asGit, "$1/lib%2Fgit-upload-pack -d x" + asGit,
		"$1/lib/info/refs?service=git-receive-pack",
		"$1/../other", "$1/%2e%2e/other", "$1/%252e%252e/other", "$1/..%2Fother", `"$1/..;/other"`,
	} {
		denied(t, sb, "curl -fsS --path-as-is "+request, sb.URL("deps"))
	}
}

func TestRegistryKeepsCredentials(t *testing.T) {
	elsewhere, reached := canaryServer(t)
	sb := privateRegistry(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("X-Http-Method-Override"), "")
		w.Header().Set("Set-Cookie", "session=canary")
		http.Redirect(w, r, "http://"+elsewhere+"/blob", http.StatusFound)
	}))
	reply := sh(t, sb, `curl -sSi -H Authorization:mine -H X-HTTP-Method-Override:DELETE "$1/lib"`, sb.URL("deps"))
	if !strings.Contains(reply, "Location: http://"+elsewhere+"/blob") || strings.Contains(reply, "canary") {
		t.Errorf("the task got:\n%s", reply)
	}
	equal(t, reached.Load(), 0)
}

func TestReplacerAcrossReads(t *testing.T) {
	const text = "aab abab ab a-b a"
	for _, source := range []io.Reader{
		iotest.OneByteReader(strings.NewReader(text)), iotest.DataErrReader(strings.NewReader(text)),
	} {
		r := &replacer{ReadCloser: io.NopCloser(source), from: []byte("ab"), to: []byte("<ab>")}
		check(t, iotest.TestReader(r, []byte(strings.ReplaceAll(text, "ab", "<ab>"))))
	}
}
