package pages

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"
)

const (
	done    = http.StatusNoContent
	refused = http.StatusUnprocessableEntity
)

func TestPagesNeedTheKey(t *testing.T) {
	f := newFixture(t)
	form := url.Values{"title": {"Sneaked in"}}
	for _, c := range []struct {
		client       *http.Client
		method, path string
		header       []string
	}{
		{http.DefaultClient, "GET", "/", nil},
		{http.DefaultClient, "GET", root + "/tree/main?key=wrong", nil},
		{http.DefaultClient, "GET", "/?key=", nil},
		{http.DefaultClient, "POST", root + "/issues", nil},
		{f.visitor, "POST", root + "/issues", []string{"Sec-Fetch-Site", "same-site"}},
		{f.visitor, "POST", root + "/issues", []string{"Origin", "http://elsewhere.example"}},
	} {
		if status, _ := f.send(c.client, c.method, c.path, form, c.header...); status != http.StatusForbidden {
			t.Errorf("%s %s %v gave %d, want 403", c.method, c.path, c.header, status)
		}
	}
	f.expectWebhook("nothing", "issues.opened")

	keyless := httptest.NewRecorder()
	New(f.server, "").ServeHTTP(keyless, httptest.NewRequest("GET", "/?key=", nil))
	if keyless.Code != http.StatusForbidden {
		t.Errorf("pages with no key gave %d, want 403", keyless.Code)
	}
}

func TestIssue(t *testing.T) {
	f := newFixture(t)
	f.page(root+"/issues/new", `name="labels" value="sluice"`)
	f.post(http.StatusOK, root+"/issues", "title", "Add sub", "body", "*Please*", "labels", "sluice, a/b,")
	f.expectWebhook(`writer | ["sluice","a/b"]`, "issues.opened", "sender.login", "issue.labels.#.name")
	f.page("/", "Add sub", root+"/issues/1")

	_, _, err := f.app.Reactions.CreateIssueCommentReaction(t.Context(), "demo", "calc", f.say("Started"), "+1")
	f.must(err)
	f.page(root+"/issues/1", "<em>Please</em>", "Started", "👍 1", ">a/b<")

	f.post(done, root+"/issues/1/edit", "title", "Add mul", "body", "")
	f.post(done, root+"/issues/1/label", "remove", "a/b")
	f.post(done, root+"/issues/1/label", "add", "bug")
	f.expectWebhook(`Add mul | ["sluice","bug"]`, "issues.labeled", "issue.title", "issue.labels.#.name")

	f.post(refused, root+"/issues/1/comment", "body", " ")
	f.post(done, root+"/issues/1/comment", "body", "Enough", "state", "closed")
	f.page(root+"/issues/1", "Enough", `id="reopen"`)
	f.post(done, root+"/issues/1/comment", "body", "", "state", "open")
	f.page(root+"/issues/1", `id="close"`)
}

func TestEachPersonHasTheirOwnRights(t *testing.T) {
	f := newFixture(t)
	f.openPull("Sub")
	f.post(http.StatusBadRequest, "/who", "who", "sluice[bot]")
	f.post(done, "/who", "who", "outsider")
	f.post(done, root+"/issues/1/comment", "body", "/accept")
	f.expectWebhook("outsider", "issue_comment.created", "sender.login")
	if reason := f.post(refused, root+"/pull/1/ready"); !strings.Contains(reason, "as outsider") {
		t.Errorf("the refusal %q does not say who was refused", reason)
	}
	f.page(root+"/pull/1", `class="badge draft"`)
}

func TestLongThreadIsShownWhole(t *testing.T) {
	f := newFixture(t)
	f.post(http.StatusOK, root+"/issues", "title", "Long")
	for i := range 101 {
		f.say(fmt.Sprint("Remark ", i))
	}
	f.page(root+"/issues/1", "Remark 0", "Remark 100")
}

func TestTick(t *testing.T) {
	f := newFixture(t)
	f.post(http.StatusOK, root+"/issues", "title", "Ask")
	const question = "- [ ] Yes\r\n- [ ] No"
	tick, version := fmt.Sprintf("%s/comments/%d/tick", root, f.say(question)), textVersion(question)
	f.page(root+"/issues/1", fmt.Sprintf(`data-tick="%s" data-version="%s"`, tick, version))

	f.post(done, tick, "version", version, "offset", "13", "checked", "true")
	f.post(http.StatusConflict, tick, "version", textVersion("- [ ] Another question"), "offset", "2", "checked", "true")
	for _, offset := range []string{"3", "-1", "999", "x"} {
		f.post(http.StatusConflict, tick, "version", version, "offset", offset, "checked", "true")
	}
	f.post(done, "/who", "who", "reader")
	f.post(http.StatusForbidden, tick, "version", version, "offset", "2", "checked", "true")
	f.expectWebhook("writer | - [ ] Yes\r\n- [x] No", "issue_comment.edited", "sender.login", "comment.body")
}

func TestPullRequest(t *testing.T) {
	f := newFixture(t)
	head, checkID := f.openPull("Sub")
	run := fmt.Sprintf("%s/runs/%d", root, checkID)
	f.page(root+"/issues/1", "<strong>Card</strong>", "<em>closely</em>", f.server.URL+"/log", "Replace Add", "-func Add", "func Sub")
	f.page(run, ">Accept<")

	f.post(done, run+"/press", "button", "accept")
	f.expectWebhook("writer | accept", "check_run.requested_action", "sender.login", "requested_action.identifier")
	f.post(done, run+"/rerun")
	f.expectWebhook("writer", "check_run.rerequested", "sender.login")
	f.post(refused, run+"/press", "button", "gone")

	f.post(http.StatusBadRequest, root+"/pull/1/review", "commit", head, "inline", "Where?")
	f.post(done, root+"/pull/1/review", "commit", head, "event", "REQUEST_CHANGES", "body", "",
		"path", "calc.go", "side", "LEFT", "line", "3", "inline", "Keep Add")
	f.expectWebhook("calc.go | LEFT | 3", "pull_request_review_comment.created", "comment.path", "comment.side", "comment.line")
	f.page(root+"/pull/1/files", "changes requested", "Keep Add")

	f.post(http.StatusMethodNotAllowed, root+"/pull/1/merge", "commit", head, "method", "squash")
	f.post(done, root+"/pull/1/ready")
	f.post(done, root+"/issues/1/comment", "state", "closed")
	f.page(root+"/pull/1", `class="badge closed"`)
	f.post(done, root+"/issues/1/comment", "state", "open")

	newer := f.push("work/sub", "Add a note", "note", "Note\n")
	f.post(http.StatusConflict, root+"/pull/1/merge", "commit", head, "method", "squash")
	f.post(done, root+"/pull/1/merge", "commit", newer, "method", "merge")
	f.page(root+"/pull/1", `class="badge merged"`, "func Sub")
	f.page("/", `class="badge merged"`)
}

func TestCode(t *testing.T) {
	f := newFixture(t)
	first := f.push("a/one", "First\n\nWhy so", "one.txt", "uno\n")
	f.git("checkout", "HEAD~")
	f.push("a/two", "Second", "two.bin", "\x00")

	f.page(root+"/branches", root+"/tree/a/one", "Second")
	f.page(root+"/tree/a/one", "one.txt", "docs/", "First")
	f.page(root+"/tree/main/docs", root+"/tree/main/docs/a%20b.md")
	f.page(root+"/blob/"+first+"/docs/a%20b.md", "Spaced")
	f.page(root+"/tree/a/two/two.bin", "binary")
	f.page(root+"/commit/"+short(first), "Why so", "uno")
	f.page(root+"/compare/a/one..a/two", "Second", "two.bin", "-uno")
	if strings.Contains(f.page(root+"/compare/a/one...a/two", "two.bin"), "uno") {
		t.Error("three dots show the base's own changes")
	}
	f.push("a/two", "Long", "long.txt", strings.Repeat("line\n", maxDiffLines))
	f.page(root+"/commit/a/two", "too long")

	for _, path := range []string{"/tree/gone", "/tree/main/gone", "/tree/", "/commit/0000", "/compare/main", "/issues/9", "/pull/x", "/runs/1", "/wiki"} {
		if status, body := f.send(f.visitor, "GET", root+path, nil); status != http.StatusNotFound || !strings.Contains(body, "<h1>Not Found") {
			t.Errorf("%s gave %d:\n%s", path, status, body)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `"'><xmp>&amp;#%2F` // as much as a branch's name can hold
	f := newFixture(t)
	f.openPull(text)
	f.push("work/sub", text, text+" a?b", "Odd file")
	f.git("push", "origin", "HEAD:refs/heads/"+text)
	f.post(done, root+"/issues/1/label", "add", text)
	f.post(done, root+"/issues/1/edit", "title", text, "body", "`</textarea>"+text+"`")
	f.post(http.StatusOK, root+"/issues", "title", text, "labels", text)

	// Every page that can be reached from the first, until no link is new.
	link := regexp.MustCompile(`href="(` + root + `[^"]*)"`)
	seen, showing, reached := map[string]bool{}, 0, false
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		page := f.page(queue[0])
		if strings.Contains(page, "<xmp") {
			t.Fatalf("%s holds the text as markup:\n%s", queue[0], page)
		}
		reached = reached || strings.Contains(page, "<pre>\nOdd file")
		if strings.Contains(html.UnescapeString(page), text) {
			showing++
		}
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			if target := html.UnescapeString(match[1]); !seen[target] {
				seen[target], queue = true, append(queue, target)
			}
		}
	}
	if showing < 8 {
		t.Errorf("only %d pages show the text", showing)
	}
	if !reached {
		t.Error("no link leads to the file")
	}
}

func TestAChecksLinkLeadsOnlyToTheWeb(t *testing.T) {
	f := newFixture(t)
	_, checkID := f.openPull("Sub")
	logLink := regexp.MustCompile(`<a class="log".*?>`)
	for address, want := range map[string]string{
		`https://ci.example/a b?c="d"&e#f`: `<a class="log" href="https://ci.example/a%20b?c=%22d%22&amp;e#f">`,
		"javascript:alert(1)":              "",
		" java\tscript:alert(1)":           "",
	} {
		_, _, err := f.app.Checks.UpdateCheckRun(t.Context(), "demo", "calc", checkID,
			github.UpdateCheckRunOptions{Name: "review", DetailsURL: &address})
		f.must(err)
		if got := logLink.FindString(f.page(root + "/pull/1")); got != want {
			t.Errorf("%q gave %q, want %q", address, got, want)
		}
	}
}

func TestPrivateRepositoryIsHiddenFromOutsiders(t *testing.T) {
	f := startFixture(t, true)
	head, checkID := f.openPull("Sub")
	paths := []string{"", "/pull/1", "/branches", "/tree/main/calc.go", "/commit/" + head, "/compare/main..work/sub"}
	for who, want := range map[string]int{"reader": http.StatusOK, "outsider": http.StatusNotFound} {
		f.post(done, "/who", "who", who)
		for _, path := range paths {
			if status, _ := f.send(f.visitor, "GET", root+path, nil); status != want {
				t.Errorf("%s gave %s %d, want %d", path, who, status, want)
			}
		}
	}
	f.post(done, "/who", "who", "outsider")
	f.post(http.StatusNotFound, fmt.Sprintf("%s/runs/%d/press", root, checkID), "button", "accept")
}

func TestEachRepositoryHasItsPages(t *testing.T) {
	f := newFixture(t)
	admin, err := github.NewClient(nil).WithAuthToken(f.server.Tokens["admin"]).WithEnterpriseURLs(f.server.URL, f.server.URL)
	f.must(err)
	_, _, err = admin.Repositories.Create(t.Context(), "demo", &github.Repository{Name: new("lib"), AutoInit: new(true)})
	f.must(err)
	f.page("/Demo/LIB/tree/main", "/demo/lib/", "README.md")
	for _, path := range []string{"/demo/lib/tree/main/calc.go", "/demo/missing"} {
		if status, _ := f.send(f.visitor, "GET", path, nil); status != http.StatusNotFound {
			t.Errorf("%s gave %d", path, status)
		}
	}
}
