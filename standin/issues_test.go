package standin_test

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"sluice/standin"
)

func TestIssueLifeCycle(t *testing.T) {
	f := start(t, standin.Options{})
	issue := f.call("writer", "POST ~/issues", object{"title": "Add sub", "body": "one\r\n", "labels": []string{"sluice"}, "assignees": []string{"admin", "outsider"}}, 201).
		has("number", "1", "body", "one\r\n", "assignees.#.login", `["admin"]`, "html_url", f.URL+"/demo/calc/issues/1")
	if id, _ := strconv.ParseInt(issue.text("id"), 10, 64); id <= math.MaxUint32 {
		t.Errorf("id %d fits in 32 bits", id)
	}
	if _, err := http.ParseTime(issue.header.Get("Date")); err != nil {
		t.Error(err)
	}
	f.heard("issues.opened", "issues.labeled", "issues.assigned")[0].
		has("issue.labels.0.name", "sluice", "sender.login", "writer", "installation.id", strconv.FormatInt(f.InstallationID, 10))

	f.call("writer", "PATCH ~/issues/1", object{"body": nil, "labels": []object{{"name": "bug"}}, "state": "closed"}, 200).has("body", "", "state_reason", "completed")
	f.heard("issues.edited", "issues.unlabeled", "issues.labeled", "issues.closed")[0].has("changes.body.from", "one\r\n")
	f.get("~/issues").has("#", "0")
	f.get("~/issues?state=all&labels=BUG&assignee=admin").has("#", "1")
	f.call(app, "PATCH ~/issues/1", object{"state": "open"}, 200)
	f.call(app, "DELETE ~/issues/1/assignees", object{"assignees": []string{"admin"}}, 200)
	f.call(app, "POST ~/issues/1/assignees", object{"assignees": []string{"reader"}}, 201).has("assignee.login", "reader")
	f.heard("issues.reopened", "issues.unassigned", "issues.assigned")[0].has("sender.login", standin.BotLogin, "sender.type", "Bot")
}

func TestFaultyIssuesChangeNothing(t *testing.T) {
	f := start(t, standin.Options{})
	f.call(anonymous, "POST ~/issues", object{"title": "x"}, 401)
	f.call("wrong", "GET ~/issues", nil, 401)
	f.call("writer", "POST ~/issues", []byte("{"), 400)
	for _, body := range []object{{}, {"title": " "}, {"title": true}, {"title": strings.Repeat("x", 257)}, {"title": "x", "body": strings.Repeat("é", 65537)}} {
		f.call("writer", "POST ~/issues", body, 422)
	}
	f.call("writer", "GET ~/issues/1", nil, 404)
	f.heard()
	f.call("writer", "POST ~/issues", object{"title": "x", "body": strings.Repeat("é", 65536)}, 201).has("number", "1")
}

func TestLabels(t *testing.T) {
	f := start(t, standin.Options{FormLabels: []string{"form"}})
	f.call("outsider", "POST ~/issues", object{"title": "x", "labels": []string{"sluice", "form"}}, 201).has("labels.#.name", `["form"]`)
	f.call("outsider", "PATCH ~/issues/1", object{"labels": []string{"sluice"}}, 200).has("labels.#.name", `["form"]`)
	f.call("reader", "POST ~/issues/1/labels", []string{"sluice"}, 403)
	f.call("reader", "PATCH ~/issues/1", object{"state": "closed"}, 403)
	f.call("admin", "PUT ~/collaborators/reader", object{"permission": "triage"}, 204)
	f.call("reader", "POST ~/issues/1/labels", object{"labels": []string{"sluice: queued"}}, 200).has("#", "2")

	f.call(app, "POST ~/labels", object{"name": "SLUICE: Queued"}, 422).has("errors.0.code", "already_exists")
	f.call(app, "POST ~/labels", object{"name": "new", "color": "#fff"}, 422)
	f.call(app, "POST ~/labels", object{"name": "new", "color": "00ff00"}, 201)
	f.call(app, "PATCH ~/labels/new", object{"new_name": "newer"}, 200)
	f.get("~/labels/newer").has("color", "00ff00")
	f.call(app, "DELETE ~/issues/1/labels/sluice:%20queued", nil, 200).has("#", "1")
	f.call(app, "DELETE ~/issues/1/labels/newer", nil, 404)
	f.call(app, "PUT ~/issues/1/labels", []string{"newer", "Newer", "form"}, 200).has("#", "2")
	f.call(app, "DELETE ~/labels/form", nil, 204)
	f.get("~/issues/1/labels").has("#.name", `["newer"]`)
	f.call(app, "DELETE ~/issues/1/labels", nil, 204)
	f.get("~/labels").has("#", "2")
}

func TestComments(t *testing.T) {
	f := start(t, standin.Options{})
	f.call("writer", "POST ~/issues", object{"title": "x"}, 201)
	comment := f.call(app, "POST ~/issues/1/comments", object{"body": "- [ ] Submit"}, 201).has("performed_via_github_app.slug", standin.AppSlug)
	at := "~/issues/comments/" + comment.text("id")
	f.call("reader", "PATCH "+at, object{"body": "- [x] Submit"}, 403)
	f.call("reader", "DELETE "+at, nil, 403)
	f.call("writer", "PATCH "+at, object{"body": "- [x] Submit"}, 200)
	f.heard("issues.opened", "issue_comment.created", "issue_comment.edited")[2].
		has("changes.body.from", "- [ ] Submit", "sender.login", "writer", "comment.user.login", standin.BotLogin)
	f.call(app, "POST ~/issues/1/comments", object{"body": strings.Repeat("x", 262145)}, 422)
	f.get("~/issues/1/comments?since="+comment.text("created_at")).has("#", "1")
	f.get("~/issues/comments?since=2999-01-01T00:00:00Z").has("#", "0")

	reaction := f.call(app, "POST "+at+"/reactions", object{"content": "+1"}, 201)
	f.call(app, "POST "+at+"/reactions", object{"content": "+1"}, 200).has("id", reaction.text("id"))
	f.call(app, "POST ~/issues/1/reactions", object{"content": "wave"}, 422)
	f.get(at+"/reactions?content=%2B1").has("0.user.login", standin.BotLogin)
	f.get(at).has("reactions.+1", "1")
	f.call("admin", "DELETE "+at+"/reactions/"+reaction.text("id"), nil, 404)
	f.call(app, "DELETE "+at+"/reactions/"+reaction.text("id"), nil, 204)
	f.call("admin", "DELETE "+at, nil, 204)
	f.call("admin", "GET "+at, nil, 404)
	f.heard("issue_comment.deleted")
}

// next follows a reply's Link header.
func (f *fixture) next(actor string, reply answer) answer {
	f.t.Helper()
	for link := range strings.SplitSeq(reply.header.Get("Link"), ", ") {
		if address, ok := strings.CutSuffix(link, `>; rel="next"`); ok {
			return f.call(actor, "GET "+address[1:], nil, 200)
		}
	}
	f.t.Fatalf("no next page in %q", reply.header.Get("Link"))
	return answer{}
}

func TestPagesAndETags(t *testing.T) {
	f := start(t, standin.Options{})
	for range 3 {
		f.call("writer", "POST ~/issues", object{"title": "x"}, 201)
	}
	first := f.get("~/issues?per_page=2").has("#.number", "[3,2]")
	if last := f.next(anonymous, first).has("#.number", "[1]"); strings.Contains(last.header.Get("Link"), "next") {
		t.Error("the last page links to a next one")
	}
	f.get("~/issues?page=9").has("#", "0")
	f.call("writer", "GET ~/issues?per_page=2", nil, 304, "If-None-Match", first.header.Get("ETag"))
}

func TestPermissions(t *testing.T) {
	f := start(t, standin.Options{})
	for login, permission := range map[string]string{"admin": "admin", "writer": "write", "reader": "read", "outsider": "read"} {
		f.call(app, "GET ~/collaborators/"+login+"/permission", nil, 200).has("permission", permission)
		f.call(login, "GET /user", nil, 200).has("login", login)
	}
	f.call(app, "GET ~/collaborators/nobody/permission", nil, 404)
	f.call("admin", "PUT ~/collaborators/reader", object{"permission": "maintain"}, 204)
	f.call(app, "GET ~/collaborators/reader/permission", nil, 200).has("permission", "write", "role_name", "maintain")
	f.call("admin", "DELETE ~/collaborators/reader", nil, 204)
	f.get("~/collaborators").has("#.login", `["admin","writer"]`)
	f.get("/users/sluice%5Bbot%5D").has("type", "Bot")
}

func TestRenamedRepositoryRedirects(t *testing.T) {
	f := start(t, standin.Options{})
	f.call("writer", "PATCH ~", object{"name": "sums"}, 403)
	f.call("admin", "PATCH ~", object{"default_branch": "none"}, 422)
	f.call("admin", "POST ~/git/refs", object{"ref": "refs/heads/trunk", "sha": f.get("~/branches/main").text("commit.sha")}, 201)
	f.drain()
	f.call("admin", "PATCH ~", object{"name": "sums", "default_branch": "trunk"}, 200).has("full_name", "demo/sums")
	events := f.heard("repository.renamed", "repository.edited")
	events[0].has("changes.repository.name.from", "calc")
	events[1].has("changes.default_branch.from", "main")

	f.get(f.call("writer", "GET ~", nil, 301).header.Get("Location")).has("full_name", f.FullName())
	moved := f.call("writer", "POST ~/issues", object{"title": "x"}, 307)
	f.call("writer", "POST "+moved.header.Get("Location"), object{"title": "x"}, 201).has("number", "1")
	f.call("writer", "GET /repos/demo/other", nil, 404)
	if branch := f.git("branch", "--show-current"); branch != "trunk" {
		t.Errorf("a clone by the old name is on %q, want trunk", branch)
	}
}
