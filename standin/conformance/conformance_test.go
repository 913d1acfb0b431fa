package conformance

import (
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// expect wants no error if mention is empty, and otherwise one that mentions it.
func expect(t *testing.T, err error, mention string) {
	t.Helper()
	switch {
	case mention == "" && err != nil:
		t.Errorf("refused: %v", err)
	case mention != "" && (err == nil || !strings.Contains(err.Error(), mention)):
		t.Errorf("got %v, want an error that mentions %q", err, mention)
	}
}

func TestRequest(t *testing.T) {
	t.Parallel()
	const check = `{"name": "n", "head_sha": "abc", `
	for _, c := range []struct{ name, call, body, mention string }{
		{"comment", "POST /repos/o/r/issues/1/comments", `{"body": "hi"}`, ""},
		{"list", "GET /repos/o/r/pulls?state=all&per_page=100&head=123", "", ""},
		{"ref with slashes", "DELETE /repos/o/r/git/refs/heads/a/b", "", ""},
		{"file in a folder", "GET /repos/o/r/contents/.github/a.yml?ref=main", "", ""},
		{"root folder", "GET /repos/o/r/contents/", "", ""},
		{"suffix after a ref", "GET /repos/o/r/commits/a/b/check-runs?filter=all", "", ""},
		{"fixed segment before parameter", "GET /repos/o/r/issues/comments?sort=updated", "", ""},
		{"escaped slash", "DELETE /repos/o/r/issues/1/labels/a%2Fb", "", ""},
		{"repository by id", "GET /repositories/5000000000/issues/1", "", ""},
		{"labels as an array", "POST /repos/o/r/issues/1/labels", `["a"]`, ""},
		{"null where allowed", "PATCH /repos/o/r/issues/1", `{"state_reason": null}`, ""},
		{"free-form object", "POST /repos/o/r/dispatches", `{"event_type": "e", "client_payload": {"a": 1}}`, ""},

		{"unknown path", "GET /repos/o/r/isues", "", "no such method and path"},
		{"unknown method", "DELETE /repos/o/r/issues/1", "", "no such method and path"},
		{"unescaped slash", "DELETE /repos/o/r/issues/1/labels/a/b", "", "no such method and path"},
		{"empty segment", "GET /repos//r", "", "no such method and path"},
		{"path type", "GET /repos/o/r/issues/one", "", `"issue_number"`},
		{"query value", "GET /repos/o/r/pulls?state=merged", "", `"state"`},
		{"query name", "GET /repos/o/r/pulls?status=open", "", `"status" is undeclared`},
		{"query missing", "GET /search/issues", "", `"q" is missing`},
		{"no body", "POST /repos/o/r/issues/1/comments", "", "body is missing"},
		{"needless body", "GET /repos/o/r", `{"a": 1}`, "no JSON body"},
		{"broken body", "POST /repos/o/r/issues/1/comments", `{"body"`, "not JSON"},
		{"field missing", "POST /repos/o/r/pulls", `{"title": "t", "head": "h"}`, "'base'"},
		{"field type", "POST /repos/o/r/issues/1/comments", `{"body": null}`, "'/body'"},
		{"field format", "POST /repos/o/r/check-runs", check + `"started_at": "today"}`, "'/started_at'"},
		{"field too long", "POST /repos/o/r/check-runs",
			check + `"actions": [{"label": "123456789012345678901", "identifier": "i", "description": "d"}]}`, "'/actions/0/label'"},
		{"undeclared field", "PATCH /repos/o/r/pulls/1", `{"draft": false}`, "'/draft': undeclared"},
		{"undeclared in a list", "POST /repos/o/r/pulls/1/reviews", `{"comments": [{"path": "p", "body": "b", "row": 1}]}`, "'/comments/0/row': undeclared"},
		{"undeclared beside alternatives", "PATCH /repos/o/r/check-runs/1", `{"head_sha": "abc"}`, "'/head_sha': undeclared"},
		{"completed without conclusion", "PATCH /repos/o/r/check-runs/1", `{"status": "completed"}`, "'conclusion'"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			method, target, _ := strings.Cut(c.call, " ")
			u, err := url.Parse(target)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, Request(method, u.EscapedPath(), u.Query(), []byte(c.body)), c.mention)
		})
	}
}

func TestReply(t *testing.T) {
	t.Parallel()
	d, err := restDescription()
	if err != nil {
		t.Fatal(err)
	}
	example := func(name string) string { return d.components["#/components/examples/"+name].Get("value").Raw }
	comment := example("issue-comment")
	for _, c := range []struct {
		name, call    string
		status        int
		body, mention string
	}{
		{"GitHub's comment", "POST /repos/o/r/issues/1/comments", 201, comment, ""},
		{"GitHub's check run", "GET /repos/o/r/check-runs/1", 200, example("check-run"), ""},
		{"no content", "DELETE /repos/o/r/git/refs/heads/a", 204, "", ""},
		{"rate limit", "GET /repos/o/r/pulls/1", 429, `{"message": "slow down"}`, ""},

		{"wrong status", "POST /repos/o/r/issues/1/comments", 200, comment, "undeclared status"},
		{"field missing", "POST /repos/o/r/issues/1/comments", 201, strings.Replace(comment, `"node_id"`, `"node"`, 1), "'node_id'"},
		{"nested type", "POST /repos/o/r/issues/1/comments", 201, strings.Replace(comment, `"octocat"`, "7", 1), "'/user/login'"},
		{"null for a list", "GET /repos/o/r/pulls", 200, "null", "want array"},
		{"content in no content", "DELETE /repos/o/r/git/refs/heads/a", 204, "{}", "no body"},
		{"refusal without a message", "GET /repos/o/r/pulls/1", 429, "{}", "'message'"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			method, path, _ := strings.Cut(c.call, " ")
			expect(t, Reply(method, path, c.status, []byte(c.body)), c.mention)
		})
	}
}

func TestWebhook(t *testing.T) {
	t.Parallel()
	examples, err := readPublished("webhooks-examples/api.github.com/index.json")
	if err != nil {
		t.Fatal(err)
	}
	payload := gjson.Get(examples, `#(name=="github_app_authorization").examples.0`).Raw
	for _, c := range []struct{ name, event, payload, mention string }{
		{"GitHub's example", "github_app_authorization", payload, ""},
		{"field missing", "github_app_authorization", strings.Replace(payload, `"login"`, `"name"`, 1), "at '/sender': missing property 'login'"},
		{"unknown action", "issue_comment", `{"action": "opened"}`, "no such event and action"},
		{"action missing", "issues", `{}`, "no such event and action"},
		{"schema of the action", "check_run", `{"action": "requested_action"}`, "'check_run'"},
		{"event without actions", "push", `{"ref": 1}`, "'/ref'"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			expect(t, Webhook(c.event, []byte(c.payload)), c.mention)
		})
	}
}

func TestGraphQL(t *testing.T) {
	t.Parallel()
	const (
		ready = `{"query": "mutation($in: MarkPullRequestReadyForReviewInput!) { markPullRequestReadyForReview(input: $in) { clientMutationId } }", "variables": `
		issue = `{"query": "query($n: Int!) { repository(owner: \"o\", name: \"r\") { issue(number: $n) { title } } }", "variables": `
	)
	for _, c := range []struct{ name, body, mention string }{
		{"mutation", ready + `{"in": {"pullRequestId": "PR_1"}}}`, ""},
		{"query", issue + `{"n": 1}}`, ""},
		{"unknown field", `{"query": "{ viewer { logn } }"}`, `"logn"`},
		{"argument missing", `{"query": "{ repository(owner: \"o\") { id } }"}`, `"name"`},
		{"variable missing", issue + `{}}`, "variable.n"},
		{"variable type", issue + `{"n": true}}`, "variable.n"},
		{"input field missing", ready + `{"in": {}}}`, "pullRequestId"},
		{"input field unknown", ready + `{"in": {"pullRequestId": "PR_1", "draft": false}}}`, "draft"},
		{"no query", `{}`, "query"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			expect(t, GraphQL([]byte(c.body)), c.mention)
		})
	}
}
