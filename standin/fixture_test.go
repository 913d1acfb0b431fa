package standin_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/tidwall/gjson"

	"sluice/standin"
	"sluice/standin/conformance"
)

// Actors besides the four people.
const (
	app       = "app"
	appItself = "jwt"
	ci        = "ci"
	anonymous = ""
)

type object = map[string]any

// fixture is a stand-in whose every reply and webhook is checked against GitHub's descriptions.
type fixture struct {
	*standin.Server
	t      *testing.T
	tokens map[string]string
	work   string // a clone, made on first use

	mu       sync.Mutex
	webhooks []standin.Webhook
}

func start(t *testing.T, options standin.Options) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t}
	options.Dir, options.OnExchange = t.TempDir(), f.checkReply
	options.OnWebhook = func(hook standin.Webhook) {
		if err := conformance.Webhook(hook.Event, hook.Payload); err != nil {
			t.Error(err)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.webhooks = append(f.webhooks, hook)
	}
	var err error
	f.Server, err = standin.Start(options)
	f.must(err)
	t.Cleanup(func() { f.must(f.Close()) })
	f.tokens = map[string]string{ci: f.CIToken, appItself: f.jwt(f.AppID, 5*time.Minute)}
	if !options.NoApp && !options.NotInstalled {
		f.renewToken(nil)
	}
	return f
}

func (f *fixture) checkReply(x standin.Exchange) {
	path, rest := strings.CutPrefix(x.Request.URL.EscapedPath(), "/api/v3")
	isJSON := len(x.ResponseBody) == 0 || strings.HasPrefix(x.Header.Get("Content-Type"), "application/json")
	if rest && isJSON && !strings.HasPrefix(path, "/_standin/") {
		if err := conformance.Reply(x.Request.Method, path, x.Status, x.ResponseBody); err != nil {
			f.t.Error(err)
		}
	}
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) jwt(issuer int64, life time.Duration) string {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(f.PrivateKey)
	f.must(err)
	claims := jwt.MapClaims{"iss": issuer, "iat": time.Now().Unix() - 60, "exp": time.Now().Add(life).Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	f.must(err)
	return token
}

func (f *fixture) renewToken(request any) {
	f.tokens[app] = f.call(appItself, fmt.Sprintf("POST /app/installations/%d/access_tokens", f.InstallationID), request, 201).text("token")
}

func (f *fixture) token(actor string) string { return cmp.Or(f.tokens[actor], f.Tokens[actor], actor) }

// answer is a reply or a webhook's payload.
type answer struct {
	t      *testing.T
	body   string
	status int
	header http.Header
}

func (a answer) text(path string) string { return gjson.Get(a.body, path).String() }

// has takes pairs of a gjson path and the text that must be there.
func (a answer) has(pairs ...string) answer {
	a.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := a.text(pairs[i]); got != pairs[i+1] {
			a.t.Errorf("%s is %q, want %q", pairs[i], got, pairs[i+1])
		}
	}
	return a
}

func (a answer) says(words string) {
	a.t.Helper()
	if !strings.Contains(a.body, words) {
		a.t.Errorf("got %.500s, want it to say %q", a.body, words)
	}
}

// send makes a request such as "GET ~/issues", where ~ is the repository.
func (f *fixture) send(actor, line string, body any, headers ...string) answer {
	f.t.Helper()
	method, address, _ := strings.Cut(strings.Replace(line, "~", "/repos/"+standin.Repo, 1), " ")
	if strings.HasPrefix(address, "/") {
		address = f.APIURL + address
	}
	encoded, raw := body.([]byte)
	if body != nil && !raw {
		encoded, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(f.t.Context(), method, address, bytes.NewReader(encoded))
	f.must(err)
	if actor != anonymous {
		request.Header.Set("Authorization", "Bearer "+f.token(actor))
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	f.must(err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	f.must(err)
	return answer{f.t, string(reply), response.StatusCode, response.Header}
}

func (f *fixture) call(actor, line string, body any, status int, headers ...string) answer {
	f.t.Helper()
	reply := f.send(actor, line, body, headers...)
	if reply.status != status {
		f.t.Fatalf("%s as %.20q: status %d, want %d: %.500s", line, actor, reply.status, status, reply.body)
	}
	return reply
}

func (f *fixture) get(path string) answer {
	f.t.Helper()
	return f.call("writer", "GET "+path, nil, 200)
}

func (f *fixture) graphQL(actor, query string, variables object) answer {
	f.t.Helper()
	body, _ := json.Marshal(object{"query": query, "variables": variables})
	f.must(conformance.GraphQL(body))
	return f.call(actor, "POST "+f.GraphQLURL, body, 200)
}

// drain returns the webhooks since it was last called.
func (f *fixture) drain() []standin.Webhook {
	f.must(f.AwaitWebhooks(f.t.Context()))
	f.mu.Lock()
	defer f.mu.Unlock()
	webhooks := f.webhooks
	f.webhooks = nil
	return webhooks
}

// heard drains the webhooks, which must be these, in order.
func (f *fixture) heard(want ...string) (payloads []answer) {
	f.t.Helper()
	var got []string
	for _, hook := range f.drain() {
		got = append(got, strings.TrimSuffix(hook.Event+"."+hook.Action, "."))
		payloads = append(payloads, answer{t: f.t, body: string(hook.Payload)})
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.t.Fatalf("webhooks are %v, want %v", got, want)
	}
	return payloads
}

func runGit(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=writer", "-c", "user.email=writer@users.noreply.github.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0")
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %s", args[0], output)
	}
	return strings.TrimSpace(string(output)), nil
}

func (f *fixture) git(args ...string) string {
	f.t.Helper()
	if f.work == "" {
		f.work = f.t.TempDir()
		f.git("clone", f.CloneURL, ".")
	}
	output, err := runGit(f.work, args...)
	f.must(err)
	return output
}

// commit makes a local branch at start, and commits pairs of a path and its content on it.
func (f *fixture) commit(branch, start, message string, files ...string) string {
	f.t.Helper()
	f.git("checkout", "-B", branch, start)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(f.work, files[i])
		f.must(os.MkdirAll(filepath.Dir(path), 0o755))
		f.must(os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
	f.git("add", ".")
	f.git("commit", "--allow-empty", "-m", message)
	return f.git("rev-parse", "HEAD")
}

func (f *fixture) tryPush(actor string, args ...string) error {
	remote := strings.Replace(f.CloneURL, "://", "://x-access-token:"+f.token(actor)+"@", 1)
	_, err := runGit(f.work, append([]string{"push", remote}, args...)...)
	return err
}

func (f *fixture) push(actor string, args ...string) {
	f.t.Helper()
	f.must(f.tryPush(actor, args...))
}

func (f *fixture) refusesPush(words, actor string, args ...string) {
	f.t.Helper()
	answer{t: f.t, body: fmt.Sprint(f.tryPush(actor, args...))}.says(words)
}

// propose pushes a branch with one commit, and has the App open a pull request from it.
func (f *fixture) propose(branch, base string, files ...string) answer {
	f.t.Helper()
	f.commit(branch, base, "Work on "+branch, files...)
	f.push(app, branch)
	pull := f.call(app, "POST ~/pulls", object{"title": "Change", "head": branch, "base": base}, 201)
	f.drain()
	return pull
}
