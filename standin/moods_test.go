package standin_test

import (
	"fmt"
	"testing"

	"sluice/standin"
)

func TestSuspension(t *testing.T) {
	f := start(t, standin.Options{})
	installation := fmt.Sprintf("/app/installations/%d", f.InstallationID)
	f.git("branch", "work")
	f.must(f.SetSuspended(true))
	f.call(appItself, "GET /app/installations", nil, 200).has("0.suspended_by.login", "admin", "0.permissions.issues", "write")
	f.call(appItself, "POST "+installation+"/access_tokens", nil, 403).says("suspended")
	f.call(app, "GET ~", nil, 403)
	f.call(app, "POST "+f.GraphQLURL, object{"query": "{viewer{login}}"}, 403)
	f.refusesPush("suspended", app, "work")
	f.call("writer", "POST ~/issues", object{"title": "unheard"}, 201)
	f.call(appItself, "DELETE "+installation+"/suspended", nil, 204)
	f.heard("installation.suspend", "installation.unsuspend")[1].has("installation.suspended_at", "")
	f.call(app, "GET ~/issues/1", nil, 200)
}

func TestTransfer(t *testing.T) {
	f := start(t, standin.Options{})
	f.git("branch", "work")
	if _, err := f.Transfer("demo"); err == nil {
		t.Error("the repository went to its own owner")
	}
	id, err := f.Transfer("acme")
	f.must(err)
	f.heard("installation.created", "repository.transferred")[1].has("installation.id", fmt.Sprint(id),
		"repository.full_name", "acme/calc", "repository.id", fmt.Sprint(f.RepoID), "changes.owner.from.organization.login", "demo")
	f.call(app, "GET /repos/acme/calc", nil, 404)
	f.call(app, "GET /installation/repositories", nil, 200).has("total_count", "0")
	f.graphQL(app, `{repository(owner: "acme", name: "calc") {id}}`, nil).has("errors.0.type", "NOT_FOUND")
	f.refusesPush("not found", app, "work")

	moved := f.call(appItself, "GET ~/installation", nil, 301).header.Get("Location")
	f.call(appItself, "GET "+moved, nil, 200).has("id", fmt.Sprint(id), "account.login", "acme")
	f.InstallationID = id
	f.renewToken(nil)
	f.call(app, "POST ~/issues", object{"title": "x"}, 307)
	f.push(app, "work")
}

// restrict adds a ruleset, and returns its address.
func (f *fixture) restrict(pattern string, rule object, bypass ...object) string {
	f.t.Helper()
	return "~/rulesets/" + f.call("admin", "POST ~/rulesets", object{
		"name": fmt.Sprint(pattern, rule), "enforcement": "active", "rules": []object{rule}, "bypass_actors": bypass,
		"conditions": object{"ref_name": object{"include": []string{pattern}, "exclude": []string{"refs/heads/bot/free"}}},
	}, 201).text("id")
}

func TestRulesetsRefusePushes(t *testing.T) {
	f := start(t, standin.Options{})
	f.commit("next", f.commit("bot/1/a", "main", "One"), "Two")
	f.push(app, "bot/1/a")
	for rule, c := range map[string]struct{ refspec, words string }{
		"creation":            {"next:bot/2", "Cannot create ref due to creations being restricted."},
		"update":              {"next:bot/1/a", "Cannot update this protected ref."},
		"deletion":            {":bot/1/a", "Cannot delete this branch"},
		"non_fast_forward":    {"+main:bot/1/a", "Cannot force-push to this branch"},
		"required_signatures": {"next:bot/2", "Commits must have verified signatures."},
		"pull_request":        {"next:bot/1/a", "Changes must be made through a pull request."},
	} {
		at := f.restrict("refs/heads/bot/**/*", object{"type": rule})
		f.call(app, "GET ~/rules/branches/bot%2F9", nil, 200).has("#.type", `["`+rule+`"]`)
		refusal := answer{t: t, body: fmt.Sprint(f.tryPush(app, c.refspec))}
		refusal.says("remote: error: GH013: Repository rule violations found for refs/heads/bot/")
		refusal.says("remote: - " + c.words)
		refusal.says("(push declined due to repository rule violations)")
		f.call("admin", "DELETE "+at, nil, 204)
	}
	f.call("writer", "POST ~/rulesets", object{}, 403)
	f.call("admin", "POST ~/rulesets", object{"name": "x", "enforcement": "active", "rules": []object{{"type": "code_scanning"}}}, 422)

	f.restrict("refs/heads/bot/*", object{"type": "creation"}, object{"actor_type": "Integration", "actor_id": f.AppID})
	f.push("writer", "next:bot/free", "next:bot/too/deep")
	f.call("admin", "POST ~/git/refs", object{"ref": "refs/heads/bot/3", "sha": f.git("rev-parse", "next")}, 422).says("rule violations")
	f.push(app, "next:bot/3")

	f.LimitPushes(2)
	f.refusesPush("Pushes can not update more than 2 branches or tags.", app, "--atomic", "next:a", "next:b", "next:c")
	f.push(app, "--atomic", "next:a", "next:b")
}

func TestRulesetRequiresApprovals(t *testing.T) {
	f := start(t, standin.Options{})
	f.propose("work", "main", "a.txt", "a")
	f.restrict("~DEFAULT_BRANCH", object{"type": "pull_request", "parameters": object{
		"required_approving_review_count": 1, "dismiss_stale_reviews_on_push": false, "require_code_owner_review": false,
		"require_last_push_approval": false, "required_review_thread_resolution": false,
	}})
	f.get("~/rules/branches/main").has("0.parameters.required_approving_review_count", "1")
	f.get("~/pulls/1").has("mergeable_state", "blocked")
	f.call("admin", "PUT ~/pulls/1/merge", nil, 405).says("At least 1 approving review")
	f.call("writer", "POST ~/pulls/1/reviews", object{"event": "APPROVE"}, 200)
	merge := f.call("writer", "PUT ~/pulls/1/merge", nil, 200).text("sha")
	f.get("~/issues/1/events").has("#.event", `["merged","closed"]`, "0.commit_id", merge, "0.actor.login", "writer")
}

func TestHistoryLocksAndDeletion(t *testing.T) {
	f := start(t, standin.Options{})
	f.call("reader", "POST ~/issues", object{"title": "x"}, 201)
	comment := f.call("reader", "POST ~/issues/1/comments", object{"body": "x"}, 201)
	at := "~/issues/comments/" + comment.text("id")
	edits := func() answer {
		return f.graphQL(app, `query($id: ID!) {
			node(id: $id) {... on Comment {lastEditedAt editor {login}}}
			repository(owner: "demo", name: "calc") {issue(number: 1) {lastEditedAt editor {login}}}
		}`, object{"id": comment.text("node_id")})
	}
	edits().has("data.node", `{"editor":null,"lastEditedAt":null}`)
	updated := f.call("writer", "PATCH "+at, object{"body": "y"}, 200).text("updated_at")
	f.call("admin", "PATCH ~/issues/1", object{"body": "y", "labels": []string{"bug"}, "state": "closed"}, 200)
	edits().has("data.node.editor.login", "writer", "data.node.lastEditedAt", updated, "data.repository.issue.editor.login", "admin")
	f.call(app, "PATCH ~/issues/1", object{"state": "open"}, 200)
	f.get("~/issues/comments?sort=updated&direction=desc&since="+updated).has("#.body", `["y"]`)
	f.get("~/issues?sort=updated&since="+updated).has("#", "1")
	f.drain()

	f.call("reader", "PUT ~/issues/1/lock", nil, 403)
	f.call("writer", "PUT ~/issues/1/lock", object{"lock_reason": "spam"}, 204)
	for actor, status := range map[string]int{"reader": 403, app: 403, "writer": 201} {
		f.call(actor, "POST ~/issues/1/comments", object{"body": "x"}, status)
	}
	f.call("writer", "DELETE ~/issues/1/lock", nil, 204)
	f.get("~/issues/1/events").has("#.event", `["labeled","closed","reopened","locked","unlocked"]`,
		"0.label.name", "bug", "1.actor.login", "admin", "2.actor.login", standin.BotLogin)

	f.must(f.DeleteIssue(1))
	f.heard("issues.locked", "issue_comment.created", "issues.unlocked", "issues.deleted")
	f.call(app, "GET ~/issues/1", nil, 410)
	f.call(app, "POST ~/issues/1/comments", object{"body": "x"}, 410)
	f.call(app, "GET "+at, nil, 404)
	f.get("~/issues?state=all").has("#", "0")
	f.get("~/issues/comments").has("#", "0")
}

func TestEditedReview(t *testing.T) {
	f := start(t, standin.Options{})
	f.propose("work", "main")
	review := f.call("reader", "POST ~/pulls/1/reviews", object{"event": "COMMENT", "body": "x"}, 200)
	query, id := `query($id: ID!) {node(id: $id) {... on Comment {lastEditedAt editor {login}}}}`, object{"id": review.text("node_id")}
	f.graphQL(app, query, id).has("data.node", `{"editor":null,"lastEditedAt":null}`)
	f.call("writer", "PUT ~/pulls/1/reviews/"+review.text("id"), object{"body": "y"}, 200).has("user.login", "reader")
	f.graphQL(app, query, id).has("data.node.editor.login", "writer")
	f.heard("pull_request_review.submitted", "pull_request_review.edited")[1].has("changes.body.from", "x")
}
