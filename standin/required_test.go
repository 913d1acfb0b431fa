package standin_test

import (
	"testing"

	"sluice/standin"
)

func TestRequiredChecksAndTheMergeQueue(t *testing.T) {
	f := start(t, standin.Options{})
	require := func(name string, rule object) {
		f.call("admin", "POST ~/rulesets", object{"name": name, "enforcement": "active", "rules": []object{rule},
			"conditions": object{"ref_name": object{"include": []string{"~DEFAULT_BRANCH"}}}}, 201)
	}
	report := func(actor, sha, conclusion string) {
		f.call(actor, "POST ~/check-runs", object{"name": "test", "head_sha": sha, "conclusion": conclusion}, 201)
	}
	first, second := f.propose("one", "main", "a", "a").text("head.sha"), f.propose("two", "main", "b", "b").text("head.sha")
	f.call("admin", "PUT ~/branches/main/protection", object{"required_status_checks": object{"strict": false, "contexts": []string{"build"}}}, 200)
	f.call("writer", "PUT ~/pulls/1/merge", nil, 405).says(`\"build\" is expected`)
	f.call("admin", "DELETE ~/branches/main/protection", nil, 204)

	require("checks", object{"type": "required_status_checks", "parameters": object{
		"strict_required_status_checks_policy": false, "required_status_checks": []object{{"context": "test", "integration_id": f.AppID}},
	}})
	report(ci, first, "success")
	f.call("admin", "PUT ~/pulls/1/merge", nil, 405).says(`\"test\" is expected`)
	f.refusesPush("is expected", "writer", "one:main")
	report(app, first, "action_required")
	f.get("~/pulls/1").has("mergeable_state", "blocked")
	f.call("writer", "PUT ~/pulls/1/merge", nil, 405).says("is failing")
	report(app, first, "neutral")
	f.call("writer", "PUT ~/pulls/1/merge", nil, 200)

	require("queue", object{"type": "merge_queue"})
	if _, err := f.Enqueue("writer", 2); err == nil {
		t.Error("the queue took a pull request that lacks its check")
	}
	report(app, second, "success")
	f.call("writer", "PUT ~/pulls/2/merge", nil, 405).says("merge queue")
	for _, c := range [][2]string{{"failure", "false"}, {"success", "true"}} {
		f.drain()
		group, err := f.Enqueue("writer", 2)
		f.must(err)
		hooks := f.drain()
		answer{t: t, body: string(hooks[len(hooks)-1].Payload)}.
			has("action", "checks_requested", "merge_group.head_sha", group, "merge_group.base_ref", "refs/heads/main")
		report(app, group, c[0])
		f.get("~/pulls/2").has("merged", c[1])
	}
	f.get("~/git/matching-refs/heads/gh-readonly-queue").has("#", "0")
}
