package rig

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/tidwall/gjson"

	"sluice/standin"
)

// Person uses GitHub's API with one person's token.
type Person struct {
	T     testing.TB
	Login string
	w     *World
	token string // if it is not one of the stand-in's people
}

// As returns another of the stand-in's people: admin, writer, reader or outsider.
func (w *World) As(login string) Person { return Person{T: w.T, w: w, Login: login} }

// CI acts as the repository's own CI.
func (w *World) CI() Person {
	return Person{T: w.T, w: w, Login: "github-actions[bot]", token: w.GitHub.CIToken}
}

// AsApp acts with a token of the App's own, as a second worker would.
func (w *World) AsApp() Person {
	w.T.Helper()
	tokens, err := ghinstallation.New(http.DefaultTransport, w.GitHub.AppID, w.GitHub.InstallationID, w.GitHub.PrivateKey)
	if err != nil {
		w.T.Fatal(err)
	}
	tokens.BaseURL = w.GitHub.APIURL
	token, err := tokens.Token(w.T.Context())
	if err != nil {
		w.T.Fatal(err)
	}
	return Person{T: w.T, w: w, Login: standin.BotLogin, token: token}
}

// Token is the person's token, for a request that the rig cannot make.
func (p Person) Token() string { return cmp.Or(p.token, p.w.GitHub.Tokens[p.Login]) }

// Try sends a request to a path under the repository, and returns the status and the reply.
func (p Person) Try(method, path string, body Object) (int, gjson.Result) {
	return p.send(method, p.w.GitHub.APIURL+"/repos/"+p.w.GitHub.FullName()+path, body)
}

func (p Person) send(method, address string, body Object) (int, gjson.Result) {
	var payload []byte
	if body != nil {
		payload = p.w.encode(body)
	}
	request := httptest.NewRequest(method, address, bytes.NewReader(payload))
	request.Header.Set("Authorization", "Bearer "+p.Token())
	reply := httptest.NewRecorder()
	p.w.GitHub.ServeHTTP(reply, request)
	return reply.Code, gjson.ParseBytes(reply.Body.Bytes())
}

// Do is Try for a request that must succeed.
func (p Person) Do(method, path string, body Object) gjson.Result {
	p.T.Helper()
	status, reply := p.Try(method, path, body)
	if status >= http.StatusMultipleChoices {
		p.T.Fatalf("%s %s as %s: %d %s", method, path, p.Login, status, reply.Raw)
	}
	return reply
}

// Get reads a path under the repository. The arguments fill it as in fmt.
func (p Person) Get(format string, args ...any) gjson.Result {
	p.T.Helper()
	return p.Do(http.MethodGet, fmt.Sprintf(format, args...), nil)
}

// List is Get for every page of a list.
func (p Person) List(format string, args ...any) (all []gjson.Result) {
	p.T.Helper()
	path, separator := fmt.Sprintf(format, args...), "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	for page := 1; len(all) == 100*(page-1); page++ {
		all = append(all, p.Get("%s%sper_page=100&page=%d", path, separator, page).Array()...)
	}
	return all
}

// Open opens an issue and returns its number.
func (p Person) Open(title, body string, labels ...string) int {
	p.T.Helper()
	return int(p.Do(http.MethodPost, "/issues", Object{"title": title, "body": body, "labels": append([]string{}, labels...)}).Get("number").Int())
}

// Submit opens a labelled issue that holds the workflow.
func (p Person) Submit(workflow string) int {
	p.T.Helper()
	return p.Open("A workflow", "Some prose.\n\n"+YAMLBlock(workflow), "sluice")
}

// Comment comments on an issue or a pull request, and returns the comment's id.
func (p Person) Comment(thread int, body string) int64 {
	p.T.Helper()
	return p.Do(http.MethodPost, fmt.Sprint("/issues/", thread, "/comments"), Object{"body": body}).Get("id").Int()
}

// Command comments, and waits for the thumbs-up that says that the command took effect.
func (p Person) Command(thread int, body string) {
	p.T.Helper()
	id := p.Comment(thread, body)
	Eventually(p.T, "a thumbs-up for "+body, func() bool { return p.ThumbedUp(id) })
}

// ThumbedUp reports whether a comment has its thumbs-up.
func (p Person) ThumbedUp(comment int64) bool {
	return p.Get("/issues/comments/%d/reactions", comment).Get(`#(content=="+1")`).Exists()
}

// Refused comments, and waits for a reply that has all the words. It returns that reply.
func (p Person) Refused(thread int, body string, words ...string) string {
	p.T.Helper()
	id := p.Comment(thread, body)
	reply := p.w.AwaitCommentAfter(thread, id, append(words, "@"+p.Login)...)
	if p.ThumbedUp(id) {
		p.T.Errorf("%q was refused, and yet has a thumbs-up", body)
	}
	return reply.Body
}

// Review submits a review of the pull request's head. verdict is APPROVE, REQUEST_CHANGES or COMMENT.
func (p Person) Review(pull int, verdict, body string, inline ...Object) {
	p.T.Helper()
	p.Do(http.MethodPost, fmt.Sprint("/pulls/", pull, "/reviews"), Object{"event": verdict, "body": body, "comments": append([]Object{}, inline...)})
}

// Press presses the button with that label on a check.
func (p Person) Press(check Check, label string) {
	p.T.Helper()
	for _, button := range p.w.GitHub.Buttons(check.ID) {
		if button.Label == label {
			if err := p.w.GitHub.Press(p.Login, check.ID, button.Identifier); err != nil {
				p.T.Fatal(err)
			}
			return
		}
	}
	p.T.Fatalf("the check %q has no button %q", check.Title, label)
}

// Close closes an issue or a pull request.
func (p Person) Close(thread int) {
	p.T.Helper()
	p.SetState(thread, "closed")
}

// SetState makes an issue or a pull request "open" or "closed".
func (p Person) SetState(thread int, state string) {
	p.T.Helper()
	p.Do(http.MethodPatch, fmt.Sprint("/issues/", thread), Object{"state": state})
}

// Rewrite replaces an issue's body.
func (p Person) Rewrite(issue int, body string) {
	p.T.Helper()
	p.Do(http.MethodPatch, fmt.Sprint("/issues/", issue), Object{"body": body})
}

// Merge marks a pull request ready if it is a draft, and merges it by merge, squash or rebase.
func (p Person) Merge(pull int, method string) {
	p.T.Helper()
	if found := p.Get("/pulls/%d", pull); found.Get("draft").Bool() {
		query := fmt.Sprintf(`mutation{markPullRequestReadyForReview(input:{pullRequestId:%q}){clientMutationId}}`, found.Get("node_id").Str)
		p.send(http.MethodPost, p.w.GitHub.GraphQLURL, Object{"query": query})
	}
	p.Do(http.MethodPut, fmt.Sprint("/pulls/", pull, "/merge"), Object{"merge_method": method})
}

// Tick ticks the checkboxes whose labels start as given, in one edit of the comment.
func (p Person) Tick(comment int64, labels ...string) {
	p.T.Helper()
	body := p.w.Body(comment)
	for _, label := range labels {
		if !strings.Contains(body, "- [ ] "+label) {
			p.T.Fatalf("there is no empty checkbox %q in:\n%s", label, body)
		}
		body = strings.Replace(body, "- [ ] "+label, "- [x] "+label, 1)
	}
	p.Do(http.MethodPatch, fmt.Sprint("/issues/comments/", comment), Object{"body": body})
}

// FailStatus sets a commit status to failure.
func (w *World) FailStatus(commit, context, description string) {
	w.T.Helper()
	w.CI().Do(http.MethodPost, "/statuses/"+commit, Object{"state": "failure", "context": context, "description": description})
}
