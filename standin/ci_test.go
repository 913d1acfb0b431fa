package standin_test

import (
	"strconv"
	"testing"

	"sluice/standin"
)

func TestCommitStatuses(t *testing.T) {
	f := start(t, standin.Options{})
	sha := f.propose("work", "main").text("head.sha")
	at := "POST ~/statuses/" + sha
	f.call(app, "GET ~/commits/work/status", nil, 200).has("state", "pending", "total_count", "0")
	f.call(app, at, object{"state": "success"}, 403)
	f.call(ci, at, object{"state": "red"}, 422)
	f.call(ci, "POST ~/statuses/work", object{"state": "success"}, 422)
	f.call(ci, at, object{"state": "error", "context": "build", "description": "Broke", "target_url": "https://ci.invalid/1"}, 201)
	f.heard("status")[0].has("sha", sha, "state", "error", "branches.#.name", `["work"]`)
	f.call("writer", at, object{"state": "success"}, 201).has("context", "default")
	f.get("~/commits/work/status").has("state", "failure")
	f.call(ci, at, object{"state": "success", "context": "Build"}, 201)
	f.get("~/commits/work/status").has("state", "success", "total_count", "2")
	f.get("~/commits/"+sha+"/statuses").has("#.context", `["Build","default","build"]`)
}

func TestActionsJob(t *testing.T) {
	f := start(t, standin.Options{})
	sha := f.propose("work", "main").text("head.sha")
	job := f.call(ci, "POST ~/check-runs", object{"name": "test", "head_sha": sha, "conclusion": "failure"}, 201).text("id")
	f.heard("check_run.created", "check_run.completed", "check_suite.completed")[1].
		has("check_run.pull_requests.0.number", "1", "check_run.app.slug", "github-actions")
	logs := "GET ~/actions/jobs/" + job + "/logs"
	f.call(app, logs, nil, 404)
	id, _ := strconv.ParseInt(job, 10, 64)
	f.must(f.SetJobLog(id, "FAIL: TestAdd\n"))
	f.call(anonymous, "GET "+f.call(app, logs, nil, 302).header.Get("Location"), nil, 200).says("FAIL: TestAdd\n")
	f.renewToken(object{"permissions": object{"checks": "read"}})
	f.call(app, logs, nil, 403)
}

func TestPullFromFork(t *testing.T) {
	f := start(t, standin.Options{})
	f.call("admin", "PATCH ~", object{"delete_branch_on_merge": true}, 200)
	f.commit("work", "main", "Ours")
	f.push(app, "work")
	f.drain()
	number, err := f.OpenForkPull("outsider", standin.ForkPull{Branch: "work", Title: "Theirs", Files: map[string]string{"a.txt": "a"}})
	f.must(err)
	opened := f.heard("pull_request.opened")[0].has("number", strconv.Itoa(number), "pull_request.head.label", "outsider:work",
		"pull_request.head.repo.full_name", "outsider/calc", "pull_request.head.repo.fork", "true", "pull_request.base.repo.fork", "false")
	sha := opened.text("pull_request.head.sha")
	f.git("fetch", "origin", "refs/pull/1/head")
	if got := f.git("rev-parse", "FETCH_HEAD"); got != sha {
		t.Errorf("fetched %s, want %s", got, sha)
	}
	f.call(ci, "POST ~/check-runs", object{"name": "test", "head_sha": sha}, 201).has("pull_requests", "[]")
	f.get("~/pulls?head=demo:work").has("#", "0")

	// The branch of the same name here has nothing to do with it.
	f.commit("work", "work", "More of ours")
	f.commit("main", "main", "Base moves")
	f.push("writer", "work", "main")
	f.get("~/pulls/1").has("head.sha", sha, "state", "open", "mergeable", "true")
	f.call("writer", "PUT ~/pulls/1/merge", nil, 200)
	f.get("~/branches/work")
}
