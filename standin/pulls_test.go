package standin_test

import (
	"strings"
	"testing"

	"sluice/standin"
)

const closerQuery = `query($n: Int!) { repository(owner: "demo", name: "calc") { issue(number: $n) {
	timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) { nodes { ... on ClosedEvent { closer { __typename } } } } } } }`

func TestOpeningAndEditingAPull(t *testing.T) {
	f := start(t, standin.Options{})
	f.git("branch", "work")
	f.push(app, "work", "work:other")
	request := object{"title": "Sub", "head": "work", "base": "main", "draft": true}
	f.call(app, "POST ~/pulls", request, 422).has("errors.0.message", "No commits between main and work")
	head := f.commit("work", "main", "Empty")
	f.push(app, "work")
	f.drain()
	f.call("outsider", "POST ~/pulls", request, 422)
	pull := f.call(app, "POST ~/pulls", request, 201).has("head.sha", head, "mergeable", "", "commits", "1", "html_url", f.URL+"/demo/calc/pull/1")
	f.call(app, "POST ~/pulls", request, 422).says("A pull request already exists")
	f.call(app, "POST ~/pulls", object{"title": "x", "head": "none", "base": "main"}, 422).has("errors.0.field", "head")
	f.get("~/pulls?head=demo:work&base=main").has("#", "1")
	f.get("~/pulls?head=demo:other").has("#", "0")
	f.get("~/commits/"+head+"/pulls").has("#.number", "[1]")
	f.get("~/issues/1").has("pull_request.url", pull.text("url"))
	f.call("writer", "PUT ~/pulls/1/merge", nil, 405).says("draft")

	ready := `mutation($input: MarkPullRequestReadyForReviewInput!) { markPullRequestReadyForReview(input: $input) { pullRequest { isDraft } } }`
	input := object{"input": object{"pullRequestId": pull.text("node_id")}}
	f.graphQL("reader", ready, input).has("errors.0.type", "FORBIDDEN")
	f.graphQL(app, ready, input).has("data.markPullRequestReadyForReview.pullRequest.isDraft", "false")
	f.graphQL("writer", `mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }`, object{"id": pull.text("node_id")})
	f.call(app, "PATCH ~/pulls/1", object{"body": "Card", "base": "other"}, 200).has("draft", "true")
	f.call(app, "POST ~/issues/1/labels", []string{"x"}, 200)
	f.call("writer", "POST ~/issues/1/comments", object{"body": "/accept"}, 201)
	f.heard("pull_request.opened", "pull_request.ready_for_review", "pull_request.converted_to_draft", "pull_request.edited",
		"pull_request.labeled", "issue_comment.created")[3].has("changes.base.ref.from", "main")

	f.call("writer", "PATCH ~/pulls/1", object{"state": "closed"}, 200)
	f.call(app, "PATCH ~/pulls/1", object{"base": "main"}, 422)
	later := f.commit("work", "work", "Later")
	f.push(app, "work")
	f.get("~/pulls/1").has("head.sha", head)
	f.call("writer", "PATCH ~/pulls/1", object{"state": "open"}, 200).has("head.sha", later)
	f.heard("pull_request.closed", "push", "check_suite.requested", "pull_request.reopened")
}

func TestPullsFollowPushes(t *testing.T) {
	f := start(t, standin.Options{})
	f.git("branch", "base")
	f.push(app, "base")
	first := f.propose("work", "base").text("head.sha")
	head := f.commit("work", "base", "Result", "a.txt", "a\n")
	f.push(app, "+work")
	f.get("~/pulls/1").has("state", "open", "head.sha", head, "additions", "1", "mergeable", "true")
	events := f.heard("push", "check_suite.requested", "pull_request.synchronize")
	events[0].has("forced", "true", "commits.0.added", `["a.txt"]`)
	events[2].has("before", first, "after", head)
	answer{t: t, body: f.git("ls-remote", "origin", "refs/pull/1/head")}.says(head)

	f.git("checkout", "base")
	f.git("merge", "--no-ff", "work")
	f.push("writer", "base")
	f.heard("push", "check_suite.requested", "pull_request.closed")[2].
		has("pull_request.merged", "true", "pull_request.merged_by.login", "writer", "pull_request.merge_commit_sha", f.git("rev-parse", "base"))
	f.get("~/pulls/1/files").has("#.filename", `["a.txt"]`)
	f.call("writer", "PATCH ~/pulls/1", object{"state": "open"}, 422)

	f.propose("reset", "base")
	f.push(app, "+base:reset")
	f.get("~/pulls/2").has("state", "closed", "merged", "false")

	f.propose("both", "base")
	f.commit("both", "both", "More", "b.txt", "b\n")
	f.push(app, "--atomic", "both", "both:base")
	f.get("~/pulls/3").has("merged", "true", "changed_files", "1")

	f.propose("lower", "main")
	f.propose("upper", "lower")
	f.push(app, ":lower")
	f.heard("push", "pull_request.closed", "pull_request.closed")
	f.get("~/pulls").has("#", "0")
	f.get("~/pulls?state=all").has("0.number", "5")
	f.get("~/pulls?state=all&sort=updated").has("0.number", "1")
	f.commit("lower", "main", "Another")
	f.push(app, "lower")
	f.call("writer", "PATCH ~/pulls/4", object{"state": "open"}, 422).says("force-pushed or recreated")
}

func TestMergeMethods(t *testing.T) {
	for method, want := range map[string]string{"merge": "Merge pull request #1 from demo/work", "squash": "Work on work (#1)", "rebase": "Work on work"} {
		t.Run(method, func(t *testing.T) {
			f := start(t, standin.Options{})
			pull := f.propose("work", "main", "a.txt", "a\n")
			f.commit("main", "main", "Meanwhile", "b.txt", "b\n")
			f.push("writer", "main")
			f.get("~/pulls/1").has("base.sha", pull.text("base.sha"), "changed_files", "1")
			f.call("reader", "PUT ~/pulls/1/merge", object{"merge_method": method}, 403)
			f.call("writer", "PUT ~/pulls/1/merge", object{"sha": pull.text("base.sha")}, 409)
			f.drain()
			sha := f.call("writer", "PUT ~/pulls/1/merge", object{"merge_method": method}, 200).text("sha")
			f.heard("push", "check_suite.requested", "pull_request.closed")[2].has("pull_request.merge_commit_sha", sha)
			f.call("writer", "GET ~/pulls/1/merge", nil, 204)
			f.call("writer", "PUT ~/pulls/1/merge", nil, 405)
			f.get("~/commits/"+sha+"/pulls").has("#", "1")
			f.get("~/contents/").has("#.name", `["README.md","a.txt","b.txt"]`)
			f.get("~/activity?ref=main").has("#.activity_type", `["pr_merge","push"]`, "0.after", sha, "0.actor.login", "writer")
			if subject, _, _ := strings.Cut(f.get("~/commits/main").text("commit.message"), "\n"); subject != want {
				t.Errorf("subject is %q, want %q", subject, want)
			}
		})
	}
}

func TestConflictsAndDeletingMergedBranches(t *testing.T) {
	f := start(t, standin.Options{})
	f.call("admin", "PATCH ~", object{"delete_branch_on_merge": true}, 200)
	f.propose("one", "main", "README.md", "one\n")
	f.propose("two", "main", "README.md", "two\n")
	f.propose("stacked", "one")
	f.call("writer", "PUT ~/pulls/1/merge", nil, 200)
	f.call("writer", "GET ~/branches/one", nil, 404)
	f.get("~/pulls/3").has("state", "open", "base.ref", "main")
	f.get("~/pulls/2").has("mergeable", "false", "mergeable_state", "dirty")
	f.call("writer", "PUT ~/pulls/2/merge", nil, 405)
}

func TestAHeadMergedByAPushIsDeletedToo(t *testing.T) {
	f := start(t, standin.Options{})
	f.call("admin", "PATCH ~", object{"delete_branch_on_merge": true}, 200)
	f.propose("work", "main")
	f.propose("stacked", "work")
	f.push(app, "work:main")
	f.heard("push", "pull_request.closed", "pull_request.edited", "push")[3].has("ref", "refs/heads/work", "deleted", "true")
	f.get("~/pulls/2").has("state", "open", "base.ref", "main")

	// The pusher may have deleted it already, and a head that was only reset stays.
	f.push(app, "--atomic", "stacked:main", ":stacked")
	f.heard("push", "push", "pull_request.closed")[2].has("pull_request.merged", "true")
	f.git("branch", "--force", "main", "stacked")
	f.propose("reset", "main")
	f.push(app, "+main:reset")
	f.get("~/branches").has("#.name", `["main","reset"]`)
}

func TestClosingKeywordsActOnTheDefaultBranchOnly(t *testing.T) {
	f := start(t, standin.Options{})
	for range 3 {
		f.call("writer", "POST ~/issues", object{"title": "x"}, 201)
	}
	f.commit("side", "main", "FIXES #1")
	f.push("writer", "side")
	f.propose("work", "side")
	f.call(app, "PATCH ~/pulls/4", object{"body": "Closes #3"}, 200)
	f.call("writer", "PUT ~/pulls/4/merge", nil, 200)
	f.get("~/issues").has("#", "3")

	f.call(app, "POST ~/pulls", object{"title": "x", "head": "side", "base": "main", "body": "Resolves: demo/calc#2, `closes #3`, closes a/b#3"}, 201)
	f.call("writer", "PUT ~/pulls/5/merge", nil, 200)
	f.get("~/issues").has("#.number", "[3]")
	f.call("writer", "PATCH ~/issues/3", object{"state": "closed"}, 200)
	for i, closer := range []string{`{"__typename":"Commit"}`, `{"__typename":"PullRequest"}`, "null"} {
		f.graphQL(app, closerQuery, object{"n": i + 1}).has("data.repository.issue.timelineItems.nodes", `[{"closer":`+closer+`}]`)
	}
	f.graphQL(app, closerQuery, object{"n": 5}).has("errors.0.type", "NOT_FOUND")
	f.call(app, "POST "+f.GraphQLURL, object{"query": "{ viewer { height } }"}, 200).has("data", "").says("height")
	f.call(anonymous, "POST "+f.GraphQLURL, object{"query": "{ viewer { login } }"}, 401)
}

func TestReviews(t *testing.T) {
	f := start(t, standin.Options{Files: map[string]string{"a.txt": "1\n2\n3\n"}})
	old := f.propose("work", "main", "a.txt", "1\ntwo\n3\n").text("head.sha")
	f.call(app, "POST ~/pulls/1/requested_reviewers", object{"reviewers": []string{"outsider"}}, 422)
	f.call(app, "POST ~/pulls/1/requested_reviewers", object{"reviewers": []string{"writer"}}, 201)
	f.call(app, "POST ~/pulls/1/reviews", object{"event": "APPROVE"}, 422)
	f.call("writer", "POST ~/pulls/1/reviews", object{"event": "REQUEST_CHANGES"}, 422)
	for _, place := range []object{{"path": "b.txt", "line": 1}, {"path": "a.txt", "line": 9}, {"path": "a.txt"}, {"path": "a.txt", "start_line": 3, "line": 2}} {
		place["body"] = "x"
		f.call("writer", "POST ~/pulls/1/reviews", object{"event": "COMMENT", "comments": []object{place}}, 422)
	}
	review := f.call("writer", "POST ~/pulls/1/reviews", object{"event": "REQUEST_CHANGES", "comments": []object{
		{"path": "a.txt", "start_line": 1, "line": 2, "body": "Digits"}, {"path": "a.txt", "position": 2, "body": "Keep"},
	}}, 200).has("state", "CHANGES_REQUESTED", "body", "")
	f.heard("pull_request.review_requested", "pull_request_review.submitted", "pull_request_review_comment.created", "pull_request_review_comment.created")[1].
		has("review.state", "changes_requested", "review.commit_id", old)
	f.get("~/pulls/1/requested_reviewers").has("users.#", "0")
	at := "~/pulls/1/reviews/" + review.text("id")
	thread := f.get("~/pulls/1/comments").has("0.diff_hunk", "@@ -1,3 +1,3 @@\n 1\n-2\n+two", "0.start_line", "1", "1.side", "LEFT", "1.line", "2").text("0.id")
	f.get(at+"/comments").has("#.position", "[3,2]", "#.line", "[]", "#.original_line", "[]", "#.side", "[]")
	f.get(at).has("state", "CHANGES_REQUESTED")
	f.get("~/pulls/comments/"+thread).has("line", "2")

	f.call(app, "POST ~/pulls/1/comments/"+thread+"/replies", object{"body": "Done"}, 201).has("in_reply_to_id", thread, "line", "2")
	f.call("writer", "PATCH ~/pulls/comments/"+thread, object{"body": "Digits, please"}, 200)
	f.call("reader", "PUT "+at+"/dismissals", object{"message": "x"}, 403)
	f.call(app, "PUT "+at+"/dismissals", object{"message": "x"}, 200).has("state", "DISMISSED")
	f.heard("pull_request_review.submitted", "pull_request_review_comment.created", "pull_request_review_comment.edited", "pull_request_review.dismissed")[0].
		has("review.state", "commented", "review.body", "")
	f.get("~/pulls/1/comments?direction=desc").has("#.body", `["Digits, please","Keep","Done"]`) // ignored without sort

	id := object{"id": review.text("node_id")}
	f.graphQL(app, `mutation($id: ID!) { addReaction(input: {subjectId: $id, content: THUMBS_UP}) { reaction { content } } }`, id)
	f.graphQL("reader", `query($id: ID!) { node(id: $id) { ...R } } fragment R on Reactable { reactions(first: 5) { nodes { content user { login } } } }`, id).
		has("data.node.reactions.nodes.0.content", "THUMBS_UP", "data.node.reactions.nodes.0.user.login", standin.BotLogin)

	f.commit("work", "main", "Again", "a.txt", "4\n")
	f.push(app, "+work")
	pending := "~/pulls/1/reviews/" + f.call("outsider", "POST ~/pulls/1/reviews", object{"commit_id": old}, 200).text("id")
	f.call("writer", "GET "+pending, nil, 404)
	f.call("outsider", "POST "+pending+"/events", object{"event": "APPROVE"}, 200)
	f.get("~/pulls/1/reviews").has("#.state", `["DISMISSED","COMMENTED","APPROVED"]`, "2.commit_id", old)
}

func TestReviewThreads(t *testing.T) {
	f := start(t, standin.Options{Files: map[string]string{"a.txt": "1\n2\n3\n"}})
	f.propose("work", "main", "a.txt", "one\ntwo\n3\n")
	f.call("writer", "POST ~/pulls/1/reviews", object{"event": "COMMENT", "comments": []object{
		{"path": "a.txt", "line": 1, "body": "First"}, {"path": "a.txt", "line": 2, "body": "Second"},
	}}, 200)
	f.call("outsider", "POST ~/pulls/1/comments/"+f.get("~/pulls/1/comments").text("0.id")+"/replies", object{"body": "Reply"}, 201)
	f.commit("work", "main", "Again", "a.txt", "one\n2\n3\n")
	f.push(app, "+work")

	const list = "data.repository.issueOrPullRequest.reviewThreads."
	page := func(after any) answer {
		return f.graphQL(app, `query($after: String) { repository(owner: "demo", name: "calc") { issueOrPullRequest(number: 1) { ... on PullRequest {
			reviewThreads(first: 1, after: $after) { pageInfo { hasNextPage endCursor }
				nodes { id isResolved isOutdated originalLine comments(first: 9) { nodes { body } } } } } } } }`, object{"after": after})
	}
	first := page(nil).has(list+"pageInfo.hasNextPage", "true", list+"nodes.0.isOutdated", "false", list+"nodes.0.comments.nodes.#.body", `["First","Reply"]`)
	page(first.text(list+"pageInfo.endCursor")).has(list+"pageInfo.hasNextPage", "false", list+"nodes.0.isOutdated", "true", list+"nodes.0.originalLine", "2")

	id := object{"id": first.text(list + "nodes.0.id")}
	const resolve = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { resolvedBy { login } } } }`
	f.graphQL("reader", resolve, id).has("errors.0.type", "FORBIDDEN")
	f.graphQL("writer", resolve, id).has("data.resolveReviewThread.thread.resolvedBy.login", "writer")
	page(nil).has(list+"nodes.0.isResolved", "true")
	f.graphQL("writer", strings.Replace(resolve, "resolveReview", "unresolveReview", 1), id)
	page(nil).has(list+"nodes.0.isResolved", "false")
}

func TestProtectedBranch(t *testing.T) {
	f := start(t, standin.Options{})
	f.propose("work", "main")
	f.call("admin", "PUT ~/branches/main/protection", object{"required_pull_request_reviews": object{"required_approving_review_count": 1}}, 200)
	f.get("~/branches/main").has("protected", "true")
	f.refusesPush("protected branch", app, "work:main")
	f.call("reader", "POST ~/pulls/1/reviews", object{"event": "APPROVE"}, 200)
	f.graphQL(app, `{ repository(owner: "demo", name: "calc") { pullRequest(number: 1) { reviewDecision } } }`, nil).
		has("data.repository.pullRequest.reviewDecision", "REVIEW_REQUIRED")
	f.call("writer", "PUT ~/pulls/1/merge", nil, 405)
	f.call("writer", "POST ~/pulls/1/reviews", object{"event": "APPROVE"}, 200)
	f.call("writer", "PUT ~/pulls/1/merge", nil, 200)
	f.call("admin", "DELETE ~/branches/main/protection", nil, 204)
}
