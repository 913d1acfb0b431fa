package pages

import (
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"
	"github.com/tidwall/gjson"

	"sluice/standin"
	"sluice/standin/conformance"
)

const (
	testKey = "s3cret"
	root    = "/" + standin.Repo
)

// A fixture is a stand-in with its pages, the App's client, and a visitor who has the key.
type fixture struct {
	*testing.T
	server  *standin.Server
	app     *github.Client
	visitor *http.Client
	clone   string

	mu       sync.Mutex
	webhooks []standin.Webhook
}

func newFixture(t *testing.T) *fixture { return startFixture(t, false) }

func startFixture(t *testing.T, private bool) *fixture {
	t.Parallel()
	f := &fixture{T: t}
	var err error
	f.server, err = standin.Start(standin.Options{
		Files:      map[string]string{"calc.go": "package calc\n\nfunc Add() {}\n", "docs/a b.md": "Spaced\n"},
		Pages:      func(s *standin.Server) http.Handler { return New(s, testKey) },
		Private:    private,
		OnExchange: f.checkExchange,
		OnWebhook: func(hook standin.Webhook) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.webhooks = append(f.webhooks, hook)
		},
	})
	f.must(err)
	t.Cleanup(func() { f.must(f.server.Close()) })

	transport, err := ghinstallation.New(http.DefaultTransport, f.server.AppID, f.server.InstallationID, f.server.PrivateKey)
	f.must(err)
	transport.BaseURL = f.server.APIURL
	f.app, err = github.NewClient(&http.Client{Transport: transport}).WithEnterpriseURLs(f.server.URL, f.server.URL)
	f.must(err)

	jar, err := cookiejar.New(nil)
	f.must(err)
	f.visitor = &http.Client{Jar: jar}
	f.page("/?key=" + testKey)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// checkExchange holds the pages, and what they are told, to GitHub's API.
func (f *fixture) checkExchange(x standin.Exchange) {
	if !slices.Contains(people, x.Actor) {
		return
	}
	path, isREST := strings.CutPrefix(x.Request.URL.EscapedPath(), "/api/v3")
	var err error
	if isREST {
		err = errors.Join(conformance.Request(x.Request.Method, path, x.Request.URL.Query(), x.RequestBody),
			conformance.Reply(x.Request.Method, path, x.Status, x.ResponseBody))
	} else {
		err = conformance.GraphQL(x.RequestBody)
	}
	if err != nil {
		f.Error(err)
	}
}

func (f *fixture) send(client *http.Client, method, path string, form url.Values, header ...string) (int, string) {
	f.Helper()
	request, err := http.NewRequest(method, f.server.URL+path, strings.NewReader(form.Encode()))
	f.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	reply, err := client.Do(request)
	f.must(err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	f.must(err)
	return reply.StatusCode, string(body)
}

// page reads a page that must exist and must show each of the texts.
func (f *fixture) page(path string, texts ...string) string {
	f.Helper()
	status, body := f.send(f.visitor, http.MethodGet, path, nil)
	for _, text := range append(texts, "local stand-in") {
		if status != http.StatusOK || !strings.Contains(body, text) {
			f.Fatalf("%s gave %d without %q:\n%s", path, status, text, body)
		}
	}
	return body
}

// post sends a form of names and values, which must get the status.
func (f *fixture) post(want int, path string, fields ...string) string {
	f.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	status, body := f.send(f.visitor, http.MethodPost, path, form)
	if status != want {
		f.Fatalf("%s gave %d, want %d:\n%s", path, status, want, body)
	}
	return body
}

// heard returns some fields of the App's last webhook of a kind such as "issues.opened".
func (f *fixture) heard(kind string, fields ...string) string {
	f.Helper()
	f.must(f.server.AwaitWebhooks(f.Context()))
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, hook := range slices.Backward(f.webhooks) {
		if hook.Event+"."+hook.Action == kind {
			var values []string
			for _, value := range gjson.GetManyBytes(hook.Payload, fields...) {
				values = append(values, value.String())
			}
			return strings.Join(values, " | ")
		}
	}
	return "nothing"
}

func (f *fixture) expectWebhook(want, kind string, fields ...string) {
	f.Helper()
	if got := f.heard(kind, fields...); got != want {
		f.Errorf("%s %v: got %q, want %q", kind, fields, got, want)
	}
}

func (f *fixture) git(args ...string) string {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Writer", "-c", "user.email=writer@example.com"}, args...)...)
	cmd.Dir, cmd.Env = f.clone, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// push commits one file to a branch, on top of what was last pushed, and returns the commit.
func (f *fixture) push(branch, message, file, text string) string {
	f.Helper()
	if f.clone == "" {
		f.clone = f.TempDir()
		f.git("clone", strings.Replace(f.server.CloneURL, "://", "://writer:"+f.server.Tokens["writer"]+"@", 1), ".")
	}
	f.must(os.WriteFile(filepath.Join(f.clone, file), []byte(text), 0o600))
	f.git("add", ".")
	f.git("commit", "-m", message)
	f.git("push", "origin", "HEAD:refs/heads/"+branch)
	return f.git("rev-parse", "HEAD")
}

// openPull has the App open a draft from the branch work/sub, with a check that has a button.
func (f *fixture) openPull(title string) (head string, checkID int64) {
	f.Helper()
	head = f.push("work/sub", "Replace Add", "calc.go", "package calc\n\nfunc Sub() {}\n")
	_, _, err := f.app.PullRequests.Create(f.Context(), "demo", "calc",
		&github.NewPullRequest{Title: &title, Head: new("work/sub"), Base: new("main"), Body: new("**Card**"), Draft: new(true)})
	f.must(err)
	run, _, err := f.app.Checks.CreateCheckRun(f.Context(), "demo", "calc", github.CreateCheckRunOptions{
		Name: "review", HeadSHA: head, Conclusion: new("action_required"), DetailsURL: new(f.server.URL + "/log"),
		Output:  &github.CheckRunOutput{Title: &title, Summary: new("Look *closely*")},
		Actions: []*github.CheckRunAction{{Label: "Accept", Description: "Accept it", Identifier: "accept"}},
	})
	f.must(err)
	return head, run.GetID()
}

// say has the App comment on the first thread.
func (f *fixture) say(text string) int64 {
	f.Helper()
	comment, _, err := f.app.Issues.CreateComment(f.Context(), "demo", "calc", 1, &github.IssueComment{Body: &text})
	f.must(err)
	return comment.GetID()
}
