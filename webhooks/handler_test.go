package webhooks_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"sluice/queue"
	"sluice/queue/queuetest"
	"sluice/webhooks"
)

// This is the secret of the example in GitHub's guide to validating deliveries.
const secret = "It's a Secret to Everybody"

var command = payload("created", person, plainIssue+","+said("/accept 100% & more"))

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decode(t *testing.T, text []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	must(t, decoder.Decode(&value))
	return value
}

func app(secret string, q *queue.Queue) http.Handler {
	e := echo.New()
	e.POST("/", webhooks.Handler(secret, botLogin, q))
	return e
}

type delivery struct {
	name, id, signature string
	body                []byte
	chunked             bool
}

func sign(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

func signed(name, id string, body []byte) delivery {
	return delivery{name: name, id: id, signature: sign(secret, body), body: body}
}

func (d delivery) to(app http.Handler) int {
	var body io.Reader = bytes.NewReader(d.body)
	if d.chunked {
		body = io.MultiReader(body)
	}
	r := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/", body)
	r.Header.Set("X-GitHub-Event", d.name)
	r.Header.Set("X-GitHub-Delivery", d.id)
	r.Header.Set("X-Hub-Signature-256", d.signature)
	w := httptest.NewRecorder()
	app.ServeHTTP(w, r)
	return w.Code
}

// stored returns the events that wait in the mailbox of issue 7, which must have some.
func stored(t *testing.T, q *queue.Queue) (events []webhooks.Event) {
	t.Helper()
	ctx, done := context.WithTimeout(t.Context(), time.Minute)
	defer done()
	var messages [][]byte
	must(t, q.Serve(ctx, 1, func(_ context.Context, l *queue.Lease) error {
		if l.Mailbox == webhooks.Mailbox(42, 7) {
			messages = l.Messages
			done()
		}
		return nil
	}))
	for _, body := range messages {
		var message struct{ Webhook webhooks.Event }
		must(t, json.Unmarshal(body, &message))
		events = append(events, message.Webhook)
	}
	return events
}

func TestAnswers(t *testing.T) {
	t.Parallel()
	const vector = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	padded := func(size int) []byte { return append(bytes.Repeat([]byte(" "), size-len(command)), command...) }
	comment := func(id string, body []byte) delivery { return signed("issue_comment", id, body) }
	chunked := func(d delivery) delivery { d.chunked = true; return d }
	tooLarge := comment("x", padded(25<<20+1))

	q := queuetest.Open(t)
	handler := app(secret, q)
	for _, c := range []struct {
		what string
		delivery
		want int
	}{
		{"a command", comment("json", command), 202},
		{"the same delivery again", comment("json", command), 202},
		{"a form", comment("form", []byte("payload="+url.QueryEscape(string(command)))), 202},
		{"a large body", chunked(comment("large", padded(1<<20+1))), 202},
		{"a plain comment", comment("x", payload("created", person, plainIssue+","+said("Hello"))), 204},
		{"an unknown event", signed("novelty", "x", command), 204},
		{"GitHub's example, which is signed but not JSON", delivery{name: "ping", id: "x", signature: vector, body: []byte("Hello, World!")}, 400},
		{"that signature on other text", delivery{name: "ping", id: "x", signature: vector, body: []byte("Hello, World?")}, 401},
		{"no signature", delivery{name: "issue_comment", id: "x", body: command}, 401},
		{"half a signature", delivery{name: "issue_comment", id: "x", signature: sign(secret, command)[:39], body: command}, 401},
		{"another secret", delivery{name: "issue_comment", id: "x", signature: sign("other", command), body: command}, 401},
		{"half a payload", comment("x", command[:len(command)-1]), 400},
		{"an empty body", comment("x", nil), 400},
		{"a field of the wrong type", comment("x", payload("created", person, `"issue":{"number":"7"}`)), 400},
		{"an unknown event with such a field", signed("novelty", "x", payload("created", person, `"issue":7`)), 204},
		{"a list", comment("x", []byte("[]")), 400},
		{"a broken form", comment("x", []byte("payload=%zz")), 400},
		{"endless nesting", comment("x", []byte(`{"a":`+strings.Repeat("[", 2<<20))), 400},
		{"no delivery id", comment("", command), 400},
		{"no event name", signed("", "x", command), 400},
		{"too much", tooLarge, 413},
		{"too much, chunked", chunked(tooLarge), 413},
	} {
		if got := c.to(handler); got != c.want {
			t.Errorf("%s: got %d, want %d", c.what, got, c.want)
		}
	}

	var ids []string
	for _, event := range stored(t, q) {
		ids = append(ids, event.Delivery)
		if event.Comment.Body != "/accept 100% & more" {
			t.Errorf("%s holds %q", event.Delivery, event.Comment.Body)
		}
	}
	if !slices.Equal(ids, []string{"json", "form", "large"}) {
		t.Errorf("stored %q", ids)
	}
}

func TestAnEmptySecretLetsNobodyIn(t *testing.T) {
	t.Parallel()
	d := delivery{name: "issue_comment", id: "x", signature: sign("", command), body: command}
	if got := d.to(app("", queuetest.Open(t))); got != http.StatusUnauthorized {
		t.Errorf("got %d", got)
	}
}

func TestWithoutRedisNothingIsAcknowledged(t *testing.T) {
	t.Parallel()
	server := queuetest.Start(t)
	q := queuetest.OpenWith(t, queue.Options{URL: server.URL})
	handler := app(secret, q)
	expect := func(d delivery, want int) {
		t.Helper()
		if got := d.to(handler); got != want {
			t.Fatalf("%s: got %d, want %d", d.id, got, want)
		}
	}
	before, during := signed("issue_comment", "before", command), signed("issue_comment", "during", command)
	expect(before, 202)
	server.Kill()
	expect(during, 503)
	expect(signed("ping", "needs no Redis", command), 204)

	server.Restart()
	for deadline := time.Now().Add(time.Minute); q.Ping(t.Context()) != nil && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	expect(during, 202)
	expect(before, 202)
	if events := stored(t, q); len(events) != 2 || events[0].Delivery != "before" || events[1].Delivery != "during" {
		t.Errorf("stored %+v", events)
	}
}

// examples returns GitHub's example payloads by the name of their event.
func examples(t testing.TB) map[string][]gjson.Result {
	t.Helper()
	index, err := os.ReadFile("../.tools/github/node_modules/@octokit/webhooks-examples/api.github.com/index.json")
	if err != nil {
		t.Fatalf("%v: run make tools", err)
	}
	byName := map[string][]gjson.Result{}
	for _, event := range gjson.ParseBytes(index).Array() {
		byName[event.Get("name").Str] = event.Get("examples").Array()
	}
	return byName
}

// relevant makes an example matter as much as it can: the App opened it, and it holds a command.
func relevant(t *testing.T, example string) []byte {
	t.Helper()
	fields := decode(t, []byte(strings.ReplaceAll(example, `"name": "bug"`, `"name": "sluice"`))).(map[string]any)
	if pull, ok := fields["pull_request"].(map[string]any); ok {
		pull["user"] = json.RawMessage(us)
	}
	if comment, ok := fields["comment"].(map[string]any); ok {
		comment["body"] = "/help"
	}
	body, err := json.Marshal(fields)
	must(t, err)
	return body
}

func TestGitHubsExamples(t *testing.T) {
	t.Parallel()
	q := queuetest.Open(t)
	kinds := map[webhooks.Kind]int{}
	for name, payloads := range examples(t) {
		for i, example := range payloads {
			body := relevant(t, example.Raw)
			id := name + " " + strconv.Itoa(i)
			for _, body := range [][]byte{[]byte(example.Raw), body} {
				if got := signed(name, id, body).to(app(secret, q)); got != http.StatusAccepted && got != http.StatusNoContent {
					t.Errorf("%s: got %d", id, got)
				}
			}
			if event, matters := webhooks.Reduce(name, body, botLogin); matters {
				if kinds[event.Kind]++; event.Branches.Commit != "" ||
					slices.Contains([]webhooks.Kind{webhooks.RepoChanged, webhooks.Unsuspended, webhooks.ReposAdded, webhooks.SuiteRerun}, event.Kind) {
					continue // They are about no thread.
				} else if event.Kind == webhooks.PullQueued && event.Thread.Number == 104 {
					continue // Its payload has no more of the pull request than that.
				}
				if event.At.IsZero() || event.Repo.Owner == "" || event.Sender.Login == "" || (event.Thread.NodeID == "") == (event.Deployment.Commit == "") {
					t.Errorf("%s lacks something: %+v", id, event)
				}
			}
		}
	}
	for _, kind := range []webhooks.Kind{
		webhooks.IssueOpened, webhooks.IssueLabeled, webhooks.IssueAssigned, webhooks.IssueReopened, webhooks.Commented,
		webhooks.ReviewCommented, webhooks.PullClosed, webhooks.PullReopened, webhooks.PullPushed, webhooks.Deployed,
		webhooks.RepoChanged, webhooks.Unsuspended, webhooks.ReposAdded, webhooks.CIFailed, webhooks.CIPassed, webhooks.BranchPushed, webhooks.SuiteRerun,
	} {
		if kinds[kind] == 0 {
			t.Errorf("no example became %s", kind)
		}
	}
}

// BenchmarkHandler sends one of GitHub's comment examples, 32 at a time, to a Redis that syncs every write.
func BenchmarkHandler(b *testing.B) {
	plain := examples(b)["issue_comment"][3].Get("@ugly").Raw
	for name, c := range map[string]struct {
		body string
		want int
	}{
		"ignored": {plain, http.StatusNoContent},
		"stored":  {strings.Replace(plain, gjson.Get(plain, "comment.body").Raw, `"/accept"`, 1), http.StatusAccepted},
	} {
		b.Run(name, func(b *testing.B) {
			handler, template := app(secret, queuetest.Open(b)), signed("issue_comment", "", []byte(c.body))
			var count atomic.Int64
			b.SetParallelism(max(32/runtime.GOMAXPROCS(0), 1))
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for d := template; pb.Next(); {
					if d.id = strconv.FormatInt(count.Add(1), 10); d.to(handler) != c.want {
						b.Error("wrong answer")
					}
				}
			})
		})
	}
}
