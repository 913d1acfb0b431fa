package standin_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/standin"
)

func TestCheckRuns(t *testing.T) {
	f := start(t, standin.Options{})
	sha := f.propose("work", "main").text("head.sha")
	request := object{"name": "task", "head_sha": sha, "status": "in_progress", "external_id": "1/2"}
	f.call("admin", "POST ~/check-runs", request, 403)
	f.call(app, "POST ~/check-runs", object{"name": "task", "head_sha": strings.Repeat("a", 40)}, 422)
	run := f.call(app, "POST ~/check-runs", request, 201).has("pull_requests.0.number", "1")
	at := "~/check-runs/" + run.text("id")
	id, _ := strconv.ParseInt(run.text("id"), 10, 64)

	button := standin.Button{Label: "Accept", Description: "Accept it", Identifier: "accept"}
	for _, faulty := range []object{
		{"status": "waiting"}, {"status": "completed"}, {"conclusion": "stale"}, {"output": object{"title": "x"}},
		{"output": object{"title": "x", "summary": strings.Repeat("é", 32768)}},
		{"actions": slices.Repeat([]standin.Button{button}, 4)},
		{"actions": []standin.Button{{Label: strings.Repeat("x", 21), Description: "x", Identifier: "x"}}},
	} {
		f.call(app, "PATCH "+at, faulty, 422)
	}
	if f.Rerun("writer", id) == nil || f.Press("writer", id, "accept") == nil {
		t.Error("a running check with no buttons took a gesture")
	}
	f.call(ci, "PATCH "+at, object{"conclusion": "success"}, 403)
	f.call(app, "PATCH "+at, object{"conclusion": "action_required", "actions": []standin.Button{button}, "output": object{
		"title": "Review needed", "summary": "x",
		"annotations": []object{{"path": "a", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "Look"}},
	}}, 200)
	f.call(app, "PATCH "+at, object{"status": "in_progress"}, 200).has("status", "completed", "conclusion", "action_required")
	f.get(at+"/annotations").has("0.message", "Look")
	if got := f.Buttons(id); !slices.Equal(got, []standin.Button{button}) {
		t.Errorf("buttons are %v", got)
	}
	f.must(f.Press("writer", id, "accept"))
	suite := "~/check-suites/" + run.text("check_suite.id")
	f.get(suite).has("status", "completed")
	f.must(f.Rerun("writer", id))
	f.get(suite).has("status", "queued", "conclusion", "")
	f.get(at).has("status", "completed")
	f.call(app, "POST "+suite+"/rerequest", nil, 201)
	f.heard("check_run.created", "check_run.completed", "check_suite.completed", "check_run.requested_action", "check_run.rerequested", "check_suite.rerequested")[3].
		has("requested_action.identifier", "accept", "sender.login", "writer", "check_run.external_id", "1/2")

	f.call(app, "POST ~/check-runs", request, 201)
	f.get(suite).has("status", "in_progress")
	theirs := f.call(ci, "POST ~/check-runs", object{"name": "test", "head_sha": sha, "conclusion": "failure"}, 201)
	f.get("~/commits/work/check-runs").has("check_runs.#.app.slug", `["github-actions","sluice"]`, "check_runs.1.status", "in_progress")
	f.get("~/commits/"+sha+"/check-runs?filter=all&check_name=task").has("total_count", "2")
	f.get("~/commits/work/check-suites").has("check_suites.#.conclusion", `[null,"failure"]`)
	f.get(suite+"/check-runs").has("total_count", "1")
	f.drain()
	f.call(ci, "POST ~/check-runs/"+theirs.text("id")+"/rerequest", nil, 201)
	f.heard() // only the run's own App is asked
}

func TestDeployments(t *testing.T) {
	f := start(t, standin.Options{})
	f.call(app, "POST ~/deployments", object{"ref": "main"}, 403)
	f.call("writer", "POST ~/deployments", object{"ref": "none"}, 422)
	deployment := f.call("writer", "POST ~/deployments", object{"ref": "main", "environment": "preview"}, 201)
	statuses := "~/deployments/" + deployment.text("id") + "/statuses"
	f.call("writer", "POST "+statuses, object{"state": "done"}, 422)
	f.call("writer", "POST "+statuses, object{"state": "pending"}, 201)
	f.call(ci, "POST "+statuses, object{"state": "success", "environment_url": "https://preview.example/1"}, 201)
	f.heard("deployment_status.created", "deployment_status.created")[1].
		has("deployment.sha", deployment.text("sha"), "deployment_status.environment_url", "https://preview.example/1")
	f.call(app, "GET ~/deployments?sha="+deployment.text("sha"), nil, 200).has("#", "1")
	f.call(app, "GET "+statuses, nil, 200).has("#.state", `["success","pending"]`)
}
